// A reporter for `node --test` that writes the part of Jest's JSON that land reads.

/**
 * @typedef {{ failureType?: string, message: string, cause?: { stack?: string } }} Failure
 * @typedef {{ name: string, nesting: number, file?: string, skip?: unknown, todo?: unknown,
 *   details?: { type?: string, error?: Failure } }} Test
 */

/** @param {AsyncIterable<{ type: string, data: Test }>} events */
export default async function* report(events) {
  /** @type {string[]} */
  const titles = [];
  const testResults = [];
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    // The subtest says what is wrong, and a group that passes is no test.
    if (error?.failureType === "subtestsFailed" || (data.details?.type === "suite" && !error)) continue;
    const name = (data.file ?? "").replace(/^file:\/\//, "");
    const message = error?.cause?.stack ?? error?.message ?? "";
    const status = data.skip || data.todo ? "skipped" : error ? "failed" : "passed";
    // Node reports a file as a test if it does not load, or has no tests.
    const isFile = data.nesting === 0 && /\.[cm]?[jt]sx?$/.test(data.name) && name.endsWith(data.name);
    const test = { ancestorTitles: titles.slice(0, data.nesting), title: data.name, status, failureMessages: [message] };
    testResults.push({ name, status, message, assertionResults: isFile ? [] : [test] });
  }
  yield JSON.stringify({ testResults });
}
