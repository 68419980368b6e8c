// One visit to the dashboard, from signing in to losing the server. The steps build on each other.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

import { branch, land, landIn, sandbox, serve } from "./support.mjs";

const MARKUP = "<img/src=x/onerror=window.ran=true>";

writeFileSync(`${sandbox}/browser.sh`, 'printf %s "$1" >"$SANDBOX/link.new" && mv "$SANDBOX/link.new" "$SANDBOX/link"');
let server = await serve(0, { flags: ["--open"], env: { BROWSER: `sh '${sandbox}/browser.sh'` } });
for (let tries = 0; tries < 600 && !existsSync(`${sandbox}/link`); tries++) await sleep(100);
const link = readFileSync(`${sandbox}/link`, "utf8");

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  chromiumSandbox: process.getuid() !== 0,
  args: ["--disable-gpu", "--disable-quic"],
});
const page = await browser.newPage();
page.setDefaultTimeout(60_000);
const [errors, requests] = [[], []];
page.on("pageerror", (error) => errors.push(error.message));
page.on("console", (message) => /Content.Security.Policy|Trusted/.test(message.text()) && errors.push(message.text()));
page.on("request", (request) => requests.push(request.url()));

const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const stateOf = (name) => land("show", name).entry.state;

async function step(name, work) {
  await work();
  console.log(`ok: ${name}`);
}

try {
  await step("the link of --open signs in, and an empty queue says so", async () => {
    assert.ok(!link.includes(server.token));
    await page.goto(link);
    await sees("#train", "the queue is empty");
    await sees("#radar", "No two worktrees");
    assert.equal(page.url(), `${server.url}/`);
    await page.evaluate(() => (window.firstLoad = true));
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

  await step("Pause pauses, and cars appear as they are enqueued", async () => {
    await press("Pause");
    await sees(".banner", "the queue is paused");
    assert.equal(land("status").paused.reason, "manual");
    writeFileSync(`${sandbox}/hold`, "");
    for (const [name, text] of [["good", "fine"], [MARKUP, "BAD"], ["unwanted", "fine"]]) {
      landIn(branch(name, `${name.length}.txt`, text), "enqueue", "--no-run", "-m", `<b>${name}</b>`);
    }
    await sees(".car[data-state=queued]", "unwanted");
    await sees(".car[data-state=queued]", `<b>${MARKUP}</b>`);
  });

  await step("Resume sets the train off, and its log streams", async () => {
    await press("Resume");
    await sees(".car[data-state=testing]", "good");
    await sees("#train", "a train of 3 cars");
    await page.locator(".car", { hasText: "unwanted" }).getByRole("button").focus();
    await page.keyboard.press("Enter");
    await sees("#story-log", "<script>window.ran = true</script>");
  });

  await step("Cancel works, by keyboard", async () => {
    await page.keyboard.press("Tab");
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "Cancel entry");
    await page.keyboard.press("Enter");
    await sees("#story", "was cancelled");
    assert.equal(stateOf("unwanted"), "cancelled");
    await page.keyboard.press("Escape");
    await page.locator(".car", { hasText: "unwanted" }).waitFor({ state: "detached" });
  });

  await step("verdicts arrive, with the search and the evidence", async () => {
    rmSync(`${sandbox}/hold`);
    await sees(".outcomes [data-state=landed]", "good");
    await sees(".outcomes [data-state=rejected]", MARKUP);
    await sees("#searches", `Found ${MARKUP} among 2 cars`);
    await sees("#searches tr[data-result=green]", "green");
    await sees("#figures", "1 entry");
    await page.locator("#charts rect[data-tone=good]").waitFor();
    await page.locator(".outcomes button", { hasText: MARKUP }).click();
    await sees("#story-log", "error: expected <b>bold</b>");
    await sees("#story-facts pre", "error: expected <b>bold</b>");
  });

  await step("claims and the radar", async () => {
    landIn(branch("left", "same.txt", "left"), "claim", "same.txt", "-i", "<i>tidy</i>");
    branch("right", "same.txt", "right");
    landIn(branch("elsewhere", "other.txt", "other"), "claim", "other.txt", "-i", "more");
    await sees("#claims", "<i>tidy</i>");
    await sees("#radar li", /left and right\s*conflict\s*same.txt/);
  });

  await step("markup stayed text", async () => {
    assert.equal(await page.locator(":is(main, dialog) :is(img, script, b, i)").count(), 0);
    assert.equal(await page.evaluate(() => window.ran), undefined);
    await press("Close");
    await page.locator("#story").waitFor({ state: "hidden" });
  });

  await step("it fits a phone, and has a dark look", async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await background(), light);
  });

  await step("a lost server is shown, and found again", async () => {
    await server.stop();
    await sees(".banner", "The server does not answer");
    assert.ok(await page.getByRole("button", { name: "Pause" }).isDisabled());
    server = await serve(new URL(server.url).port);
    await sees("#connection", /^live$/);
  });

  await step("all without a reload, an error, or a request to anywhere else", async () => {
    assert.equal(await page.evaluate(() => window.firstLoad), true);
    assert.deepEqual(errors, []);
    assert.deepEqual(requests.filter((url) => !url.startsWith(`${server.url}/`)), []);
  });
} catch (error) {
  console.error(errors, await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
  await server.stop();
}
