// How the story of an entry, or of a run, reads.

import { to, toEntry } from "./address.js";
import { linked } from "./banners.js";
import { action, code, fold, foldButton, html, nextStep } from "./dom.js";
import { outcome } from "./lists.js";
import { grouped, runRow, runRows } from "./runs.js";
import { ago, brief, count, isProbe, quote, secondsSince, short } from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { FailedTest, FixRun, Outcome, Run, RunStory, Story } from "./types.js" */

const VALUES_SHOWN = 8;

/**
 * @typedef {object} Scene
 * @property {boolean} isLive The server answers.
 * @property {boolean} hasRunner
 * @property {boolean} isBusy The last button's request is still out.
 * @property {boolean} isAsking Whether to cancel.
 */

/** @param {number} entry The name of the fold behind which its fixer's whole log is. */
export const wholeFixLog = (entry) => `fix-log-${entry}`;

/** @type {(title: Content, text: string | null) => Content} */
const output = (title, text) => text && [html("h3", {}, title), html("pre.output", { tabindex: 0 }, text)];

/**
 * @param {Story} story
 * @param {Run | undefined} shown The run whose log follows.
 * @param {Scene} scene
 */
export function entryStory(story, shown, scene) {
  const { entry, runs } = story;
  const isStranded = entry.state === "testing" && !scene.hasRunner;
  const message = isStranded ? `${entry.branch} was being tested when its runner ended, and waits for the next` : entry.message;
  /** @param {Run} run */
  const row = (run) => runRow(run, { ...to({ run: run.id }), "aria-current": run === shown && "true" }, scene.isLive);
  return [
    html("p.standing", {}, !scene.isLive && entry.settled_at === null && "When last heard of, ", linked(message.replace(` (#${entry.id})`, ""))),
    entry.hint && !isStranded && html("p.quiet", {}, nextStep(entry.hint)),
    entry.settled_at === null && cancelling(story, scene),
    facts(entry.id, factsOfEntry(story, scene)),
    output("What failed", entry.excerpt),
    output("What was joined", story.joined),
    output(["The fixer’s log ", foldButton(wholeFixLog(entry.id), "Show all", "Show its end")], story.fix_log),
    runs.length > 0 && [html("h3", {}, "Runs"), runRows("story", grouped(runs), row, shown?.id)],
  ];
}

/**
 * @param {RunStory} story
 * @param {Scene} scene
 */
export const runStory = ({ run, entries, failed_tests: failed }, scene) => [
  html("ol.runs", {}, runRow(run, {}, scene.isLive)),
  isProbe(run) && html("p.quiet", {}, "A probe runs only a few tests. It is evidence for blame, and never a pass."),
  facts(`run-${run.id}`, { Commit: [code(short(run.commit))], Started: [ago(run.started_at)], "Failed tests": failed.map(failedTest) }),
  entries.length > 0 && [html("h3", {}, "Cars"), html("ol.outcomes", {}, entries.map((entry) => outcome(entry, entry.target)))],
];

/**
 * @param {Story} story
 * @param {Scene} scene
 */
function cancelling({ entry, dependents }, { isLive, isBusy, isAsking }) {
  const state = { "aria-disabled": (!isLive || isBusy) && "true" };
  // The button that asks and the one that backs out share a key, so the focus goes to the harmless choice.
  if (!isAsking) return html("p", {}, html("button.danger", { ...action("ask", entry.id), ...state, "data-key": "ask" }, "Cancel entry"));
  const names = dependents.map((other) => `${other.branch} (#${other.id})`).join(", ");
  const cost = dependents.length > 0 ? `This also rejects ${count(dependents.length, "entry that depends", "entries that depend")} on it: ${names}.` : "No entry depends on it.";
  return html(
    "div.banner",
    { "data-tone": "warning", role: "alert" },
    html("p", {}, `Cancel ${entry.branch}? ${cost}`),
    html(
      "div.choices",
      {},
      html("button", { ...action("ask"), "data-key": "ask" }, "Keep it"),
      html("button.danger", { ...action("cancel", entry.id), ...state }, isBusy ? "Cancelling…" : "Yes, cancel"),
    ),
  );
}

/**
 * @param {string | number} owner
 * @param {Record<string, Content[]>} known
 */
function facts(owner, known) {
  const rows = Object.entries(known).map(([name, values]) => {
    const [shown, more] = fold(`${owner} ${name}`, values.filter(Boolean), VALUES_SHOWN);
    return shown.length > 0 && [html("dt", {}, name), [...shown, more].map((value) => value && html("dd", {}, value))];
  });
  return html("dl.facts", {}, rows);
}

/** @param {FailedTest} test */
const failedTest = ({ name, message, command }) => [code(name), html("pre", {}, message.split("\n", 4).join("\n"), command && `\nrun: ${command}`)];

/** @param {number | null} id */
const reference = (id) => id !== null && html("a", toEntry(id), `#${id}`);

/**
 * @param {FixRun} run
 * @param {Scene} scene
 */
function attempt({ entry, result, detail, log, patch, started_at: start }, { isLive, hasRunner }) {
  const running = isLive && hasRunner ? "is at work on" : "was at work on";
  const words = { running, repaired: "repaired", not_run: "did not run for", failed: "gave no repair of", abandoned: "gave no repair of" };
  return [`${words[result]} `, reference(entry), detail && `: ${detail}`, html("span.quiet", {}, ` · begun ${ago(start)}`), html("pre", {}, `log: ${log}`, patch && `\nchanges: ${patch}`)];
}

/**
 * @param {Story} story
 * @param {Scene} scene
 * @returns {Record<string, Content[]>}
 */
function factsOfEntry(story, scene) {
  const { entry } = story;
  /** @param {Outcome} other */
  const link = (other) => html("a", toEntry(other.id), other.message);
  const settled = entry.settled_at && `${ago(entry.settled_at)}, after ${brief(secondsSince(entry.enqueued_at, Date.parse(entry.settled_at)))}`;
  return {
    Summary: [entry.summary],
    Agent: [entry.agent],
    Target: [[entry.target, entry.shipped ? ", which has it" : entry.in_review && ", in its pull request"]],
    Intent: entry.intents,
    Meta: Object.entries(entry.meta).map(([key, value]) => code(`${key}=${value}`)),
    Head: [code(short(entry.head))],
    Repairs: [reference(entry.fixes)],
    Backports: [reference(entry.backports)],
    Reverts: [reference(entry.reverts)],
    "Reverted by": [reference(story.reverted_by)],
    Enqueued: [ago(entry.enqueued_at)],
    Settled: [settled],
    Behind: story.behind.map(link),
    "Needed by": story.dependents.map(link),
    Ahead: story.rivals.map(({ entry: id, branch, files }) => [html("a", toEntry(id), `${branch} (#${id})`), " also changes ", files.join(", ")]),
    "If it lands": [story.rivals.length > 0 && ["this entry is rejected. To go on now: ", code(`land sync --onto ${quote(story.rivals[0]?.branch ?? "")}`), ", then ", code("land enqueue")]],
    With: story.related.map(link),
    Files: entry.files.map(code),
    Resolved: entry.resolved.map(code),
    "Failed tests": entry.failed_tests.map(failedTest),
    "Flaky tests": entry.flaky_tests.map(failedTest),
    "Lost tests": entry.lost_tests.map(({ name, skipped }) => [code(name), skipped ? " is skipped" : " is gone"]),
    Why: [story.why],
    Passed: [entry.checks.join(", ")],
    Reviews: story.reviews.map(({ approved, reviewer, note }) => [approved ? "approved" : "turned down", ` by ${reviewer}`, note && `: ${note}`]),
    Fixer: story.fix_runs.map((run) => attempt(run, scene)),
  };
}
