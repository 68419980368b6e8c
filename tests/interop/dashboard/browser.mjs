// The browser that $ENGINE names, with one page, and the words in which the steps are written.

import assert from "node:assert/strict";

import { chromium, firefox } from "playwright-core";

const { ENGINE: engine, ENGINE_PROGRAM: executablePath } = process.env;

// Playwright drives an ordinary Firefox through WebDriver BiDi.
export const browser = await (engine === "firefox"
  ? firefox.launch({ executablePath, channel: "moz-firefox" })
  : chromium.launch({ executablePath, chromiumSandbox: process.getuid() !== 0, args: ["--disable-gpu", "--disable-quic"] }));

export const page = await browser.newPage();
page.setDefaultTimeout(60_000);
const [errors, requests] = [[], []];
page.on("pageerror", (error) => errors.push(error.message));
page.on("console", (message) => /Content.Security.Policy|Trusted/.test(message.text()) && errors.push(message.text()));
page.on("request", (request) => requests.push(request.url()));

export const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const misses = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor({ state: "hidden" });
export const button = (name) => page.getByRole("button", { name, exact: true });
export const press = (name) => button(name).click();
export const follow = (selector, hasText) => page.locator(selector, { hasText }).first().click();
export const focused = () => page.evaluate(() => document.activeElement.textContent);

export async function step(name, work) {
  await work();
  console.log(`ok in ${engine}: ${name}`);
}

/** Runs the steps, none of which may cause an error or a request to anywhere but `origin`. */
export async function visit(origin, steps) {
  try {
    await steps();
    assert.deepEqual(errors, []);
    assert.deepEqual([...new Set(requests.map((url) => new URL(url).origin))], [origin]);
  } catch (error) {
    console.error(errors, await page.locator("body").innerText());
    throw error;
  } finally {
    await browser.close();
  }
}
