// One visit to the dashboard, from signing in to losing the server. The steps build on each other.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { browser, button, focused, follow, misses, page, press, sees, step, visit } from "./browser.mjs";
import { branch, git, land, landEnding, landIn, repo, sandbox, serve } from "./support.mjs";

const MARKUP = "<img/src=x/onerror=window.ran=true>";

writeFileSync(`${sandbox}/browser.sh`, 'printf %s "$1" >"$SANDBOX/link.new" && mv "$SANDBOX/link.new" "$SANDBOX/link"');
let server = await serve(0, { flags: ["--open"], env: { BROWSER: `sh '${sandbox}/browser.sh'` } });
for (let tries = 0; tries < 600 && !existsSync(`${sandbox}/link`); tries++) await sleep(100);
const link = readFileSync(`${sandbox}/link`, "utf8");

const stateOf = (name) => land("show", name).entry.state;
const rows = () => page.locator("#history-page li");
const set = (name) => writeFileSync(`${sandbox}/${name}`, "");
const unset = (name) => rmSync(`${sandbox}/${name}`);

await visit(server.url, async () => {
  await step("the link of --open signs in, and an empty queue says so", async () => {
    assert.ok(!link.includes(server.token));
    await page.goto(link);
    await sees("#train", "the queue is empty");
    await sees("#radar", "No two worktrees");
    assert.equal(page.url(), `${server.url}/`);
  });

  await step("a used link is refused, and the token can be pasted instead", async () => {
    const other = await browser.newPage();
    await other.goto(link);
    await other.getByText("this link has been used").waitFor();
    await other.getByLabel("Token").fill("wrong ✗");
    await other.keyboard.press("Enter");
    await other.getByText("missing or wrong").waitFor();
    await other.getByLabel("Token").fill(server.token);
    await other.keyboard.press("Enter");
    await other.getByText("the queue is empty").waitFor();
    await other.close();
  });

  await step("a refusal is shown, and can be dismissed", async () => {
    await page.route("**/v1/pause", (route) => route.fulfill({ status: 502, body: "Bad gateway" }));
    await press("Pause");
    await sees(".banner", "Cannot pause: the answer was HTTP status 502");
    await page.unroute("**/v1/pause");
    await press("Dismiss");
    await misses(".banner");
  });

  await step("a double click on Pause pauses, and cars appear as they are enqueued", async () => {
    await press("Pause");
    await button("Resume").and(page.locator(":not([aria-disabled])")).waitFor();
    await button("Resume").evaluate((it) => it.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 2 })));
    assert.equal(await focused(), "Resume");
    await sees(".banner", "the queue is paused");
    assert.equal(land("status").paused.reason, "manual");
    set("hold");
    for (const [name, text] of [["good", "fine"], [MARKUP, "BAD"], ["unwanted", "fine"]]) {
      landIn(branch(name, `${name.length}.txt`, text), "enqueue", "--no-run", "-m", `<b>${name}</b>`);
    }
    landIn(branch("follower", "follower.txt", "fine"), "enqueue", "--no-run", "--after", "unwanted");
    await sees(".car[data-state=queued]", "unwanted");
    await sees(".car[data-state=queued]", `<b>${MARKUP}</b>`);
  });

  await step("Resume sets the train off, and its log streams", async () => {
    await press("Resume");
    await sees(".car[data-state=testing]", "good");
    await sees("#train", "a train of 4 cars");
    await page.locator(".car", { hasText: "unwanted" }).getByRole("link").focus();
    await page.keyboard.press("Enter");
    await sees("#story-log", "<script>window.ran = true</script>");
  });

  await step("Cancel names the entries that it would reject, and works by keyboard", async () => {
    await page.keyboard.press("Tab");
    assert.equal(await focused(), "Cancel entry");
    await page.keyboard.press("Enter");
    await sees("#story [role=alert]", "This also rejects 1 entry that depends on it: follower (#4)");
    assert.deepEqual([await focused(), stateOf("unwanted")], ["Keep it", "testing"]);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await sees("#story", "was cancelled");
    assert.equal(stateOf("unwanted"), "cancelled");
    assert.ok(await page.evaluate(() => document.activeElement.closest("#story") !== null));
    await page.keyboard.press("Escape");
    await misses("#story");
    await page.locator(".car", { hasText: "unwanted" }).waitFor({ state: "detached" });
  });

  await step("verdicts arrive, with the search and the evidence", async () => {
    unset("hold");
    await sees(".outcomes [data-state=landed]", "good");
    await sees(".outcomes [data-state=rejected]", MARKUP);
    await sees("#searches", `Found ${MARKUP} among 2 cars`);
    await sees("#searches tr[data-result=green]", "green");
    await sees("#figures", "1 entry");
    await page.locator("#charts rect[data-tone=good]").waitFor();
    await sees("#rejections", "Unanswered");
    await follow("#history a", MARKUP);
    await sees("#story-log", "error: expected <b>bold</b>");
    await sees("#story-facts pre", "error: expected <b>bold</b>");
  });

  await step("an entry has an address, which a reload and Back respect", async () => {
    assert.equal(page.url(), `${server.url}/#entry=2`);
    await page.evaluate(() => history.back());
    await misses("#story");
    assert.ok((await focused()).includes(MARKUP));
    await page.evaluate(() => history.forward());
    await sees("#story-title", MARKUP);
    await page.reload();
    await sees("#story-log", "error: expected <b>bold</b>");
    await page.evaluate(() => (window.firstLoad = true));
  });

  await step("claims and the radar", async () => {
    landIn(branch("left", "same.txt", "left"), "claim", "same.txt", "-i", "<i>tidy</i>");
    branch("right", "same.txt", "right");
    landIn(branch("elsewhere", "other.txt", "other"), "claim", "other.txt", "-i", "more");
    await sees("#claims", "<i>tidy</i>");
    land("claim", "symbol:Cart=remove", "-i", "drop it", "--agent", "ann");
    land("claim", "symbol:Cart=extend", "-i", "build on it", "--agent", "bob");
    await sees("#claims li", /ann.* and bob.*land resolve 1 --reason/);
    await sees("#radar li", /left and right\s*conflict\s*same.txt.*land sync --onto left/);
  });

  await step("markup stayed text", async () => {
    assert.equal(await page.locator(":is(main, dialog) :is(img, script, b, i)").count(), 0);
    assert.equal(await page.evaluate(() => window.ran), undefined);
    await press("Close");
    await page.locator("#story").waitFor({ state: "hidden" });
  });

  await step("every claim and every waiting car can be reached", async () => {
    land("claim", ...Array.from({ length: 9 }, (_, index) => `file-${index}`), "-i", "many");
    await press("Show 3 more");
    await sees("#claims code", "file-8");
    const names = Array.from({ length: 25 }, (_, index) => `batch-${index + 1}`);
    for (const name of names) git(repo, "branch", name, git(repo, "commit-tree", "left^{tree}", "-p", "main", "-m", name));
    land("enqueue", "--no-run", ...names);
    await press("Show 2 more");
    await sees(".car", "batch-25");
    land("cancel", ...names);
  });

  await step("the history has pages, a search and filters", async () => {
    await sees("#history li", /batch-25.*cancelled/);
    await follow("#history a", "Older");
    await sees("#history li", "batch-15");
    await follow("#history a", "Older");
    await sees("#history li", "good");
    assert.equal(await rows().count(), 9);
    await page.getByLabel("Search the history").fill("UNWANT");
    await misses("#history li", "good");
    await sees("#history li", "unwanted");
    await follow("#figures a", "1 entry");
    await sees("#history li", "good");
    assert.equal(await rows().count(), 1);
    await page.getByLabel("Show only").selectOption("superseded");
    await sees("#history", "No entry fits");
    await page.getByLabel("Show only").selectOption("");
  });

  await step("a request that hangs is shown", async () => {
    server.child.kill("SIGSTOP");
    await sees(".banner", "The server does not answer");
    server.child.kill("SIGCONT");
    await sees("#connection", /^live$/);
  });

  await step("a lost server is shown, in an open entry too, and found again without a reload", async () => {
    set("hold");
    land("enqueue", "elsewhere");
    await follow(".car a", "elsewhere");
    await sees("#story .runs", "running");
    await server.stop();
    const { port } = new URL(server.url);
    await sees("#story .banner", `land serve --port ${port}`);
    await misses("#story .runs", "running");
    assert.ok(await button("Cancel entry").isDisabled());
    server = await serve(port);
    unset("hold");
    await sees("#story", "landed as");
    await press("Close");
    assert.equal(await page.evaluate(() => window.firstLoad), true);
  });

  await step("a red promote is no all-clear, and its long log can be read whole", async () => {
    set("broken");
    set("loud");
    landEnding(3, repo, "promote");
    unset("loud");
    await sees("#figures", "the last promote was red");
    await misses("#train", "All clear");
    await follow(".banner a", "Open the log");
    await sees("#story-log", "line 20000 of the flood");
    await misses("#story-log", "line 1 of the flood");
    await follow("#story button", "Show all");
    await sees("#story-log", /line 1 of the flood[^]*line 20000 of the flood/);
    const { log } = (await (await fetch(`${server.url}/v1/runs`, { headers: { Authorization: `Bearer ${server.token}` } })).json()).runs.at(-1);
    assert.ok((await page.locator("#story-log").textContent()) === readFileSync(log, "utf8"));
    await press("Close");
    unset("broken");
  });

  await step("an entry names the one ahead that it conflicts with, and a dead runner is not taken for a live one", async () => {
    set("hold");
    land("enqueue", "--no-run", "left", "right");
    const runner = spawn("land", ["run"], { cwd: repo, stdio: "ignore" });
    process.on("exit", () => runner.kill());
    await follow(".car a", "conflict ahead");
    await sees("#story", /left \(#\d+\) also changes same.txt.*land sync --onto left/);
    await follow("#story dd a", "left");
    await sees("#story .runs", "running");
    runner.kill("SIGKILL");
    await sees("#story", "was being tested when its runner ended");
    await misses("#story .runs", "running");
    await press("Close");
  });

  await step("the log of a red staging can be opened", async () => {
    set("broken");
    unset("hold");
    landEnding(4, repo, "run");
    land("cancel", "left", "right");
    await sees(".banner", "base_red");
    await follow(".banner a", "Open the log");
    await sees("#story", "staging alone");
    await sees("#story-log", "out of order");
    await press("Close");
    unset("broken");
    land("resume", "--no-run");
  });

  await step("it fits a phone, and has a dark look", async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    // Firefox cannot be told to prefer the dark while it runs.
    if (process.env.ENGINE === "firefox") return;
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await background(), light);
  });
});
await server.stop();
