// Probes, resolutions, the fixer, flaky and lost tests, a pull request and a second target, in the demo's shop.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";

import { follow, misses, page, press, sees, step, visit } from "./browser.mjs";
import { git, landIn, sandbox, serve } from "./support.mjs";

const shop = JSON.parse(execFileSync("land", ["demo", "--keep", "--json"], { env: { ...process.env, TMPDIR: sandbox } })).path;
const land = (...args) => landIn(shop, ...args);
const server = await serve(0, { cwd: shop });

function commitOn(branch, start, change) {
  git(shop, "switch", "--quiet", "--force-create", branch, start);
  change();
  git(shop, "add", "--all");
  git(shop, "commit", "--quiet", "--message", branch);
  git(shop, "switch", "--quiet", "main");
}

await visit(server.url, async () => {
  await step("an address outlasts signing in", async () => {
    await page.goto(`${server.url}/#entry=add-cart`);
    await page.getByLabel("Token").fill(server.token);
    await page.keyboard.press("Enter");
    await sees("#story-title", "add-cart");
  });

  await step("a resolution shows what was joined", async () => {
    await sees("#story pre", "+- A cart for several items");
    await press("Close");
    await sees("#history li", /add-cart.*conflict settled/);
  });

  await step("probes are grouped, and a green one is no pass", async () => {
    await sees("#searches", /Found tax-rate, half-price among 6 cars, in \d whole runs? and \d+ probes/);
    await misses("#searches a", "probe");
    await follow("#searches .probes button", "probes");
    await sees("#searches tr", /probe.*no failure/);
    assert.equal(await page.locator("#searches tr[data-result=green]", { hasText: "probe" }).count(), 0);
  });

  await step("failed tests, the fixer's work and what is unanswered", async () => {
    await follow("#rejections a", "half-price");
    await sees("#story dd", /the price is 5, not 10\s*run: /);
    await sees("#story dd", "gave no repair of #5: it changed nothing");
    await press("Close");
    await follow("#history a", "repairs #2");
    await follow("#story dd a", "#2");
    await sees("#story .standing", "the fixer's repair, #7, landed");
    await press("Close");
  });

  await step("lost and flaky tests", async () => {
    // It fails in the first run, and never again.
    const flaky = '[ -e "$SANDBOX/has-flaked" ] || { touch "$SANDBOX/has-flaked"; echo "no luck"; exit 1; }\n';
    commitOn("shaky", "main", () => appendFileSync(`${shop}/tests/price`, flaky));
    commitOn("fewer-tests", "main", () => rmSync(`${shop}/tests/tax`));
    for (const name of ["shaky", "fewer-tests"]) {
      land("enqueue", "--no-run", name);
      land("run");
    }
    await sees("#flaky li", /price.*1 flake/);
    await follow("#history a", "1 lost test");
    await sees("#story dd", "tax is gone");
    await press("Close");
  });

  await step("a pull request", async () => {
    const more = `[promote]\nbranch = "land/batch"\nopen = "echo https://forge.invalid/pull/1"\n[[targets]]\nmain = "stable"\n`;
    git(shop, "branch", "stable", "main");
    writeFileSync(`${shop}/.land.toml`, `remote = "origin"\n${readFileSync(`${shop}/.land.toml`)}${more}`);
    git(shop, "commit", "--quiet", "--all", "--message", "Take pull requests");
    git(shop, "clone", "--quiet", "--bare", ".", `${sandbox}/origin.git`);
    git(shop, "remote", "add", "origin", `${sandbox}/origin.git`);
    land("run");
    land("promote");
    await sees("#figures", "2 in review");
    assert.equal(await page.getByRole("link", { name: "land/batch" }).getAttribute("href"), "https://forge.invalid/pull/1");
    await sees("#history li", /shaky.*in review/);
  });

  await step("a second target has its own train and its own Pause", async () => {
    commitOn("hotfix", "stable", () => writeFileSync(`${shop}/FAQ`, "No.\n"));
    land("enqueue", "--no-run", "--target", "stable", "hotfix");
    await follow("#targets a", /stable\s*1 in the queue/);
    await sees(".car", "hotfix");
    await press("Pause");
    await sees(".banner", "the queue is paused");
    assert.deepEqual(land("status").targets.map(({ paused }) => paused !== null), [false, true]);
    land("cancel", "hotfix");
  });
});
await server.stop();
