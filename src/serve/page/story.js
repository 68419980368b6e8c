// One entry's story, evidence and log, in a drawer.

import { Refusal, get } from "./api.js";
import { action, byId, code, html, nextStep, show } from "./dom.js";
import { mark } from "./lists.js";
import { ago, brief, errand, runSeconds, secondsSince, short } from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { LogPiece, Outcome, Problem, Run, Story } from "./types.js" */

/** Of a long log the drawer holds only the end, in bytes. */
const LOG_KEPT = 250_000;

const drawer = /** @type {HTMLDialogElement} */ (byId("story"));
const pane = byId("story-log");

/**
 * @typedef {object} Reading
 * @property {string} id
 * @property {Story | null} story
 * @property {boolean} wasShown
 * @property {number | null} chosenRun
 * @property {{ run: number, next: number, isCut: boolean, isComplete: boolean } | null} log
 */

/** @type {Reading | null} */
let reading = null;

drawer.addEventListener("close", () => {
  if (reading?.wasShown && !drawer.open) reading = null;
});
// A press on the backdrop has the dialog itself as its target, and lies to its left.
drawer.addEventListener("pointerdown", (event) => {
  if (event.target === drawer && event.clientX < drawer.getBoundingClientRect().left) drawer.close();
});

/** @param {string} id */
export function openStory(id) {
  reading = { id, story: null, wasShown: false, chosenRun: null, log: null };
}

export const closeStory = () => drawer.close();

/** @param {number} run */
export function chooseRun(run) {
  if (reading) reading.chosenRun = run;
}

/** Fetches the open story, and what is new in its log. */
export async function refreshStory() {
  const mine = reading;
  if (!mine) return;
  /** @type {Story} */
  const story = await get(`v1/entries/%23${mine.id}`);
  const { entry, runs } = story;
  const run = runs.find(({ id }) => id === mine.chosenRun) ?? runs.find(({ log }) => log === entry.log) ?? runs.at(-1);
  if (mine !== reading) return;
  mine.story = story;
  if (run) await readLog(mine, run.id);
}

/**
 * @param {Reading} mine
 * @param {number} run
 */
async function readLog(mine, run) {
  const known = mine.log?.run === run ? mine.log : null;
  if (known?.isComplete) return;
  /** @type {LogPiece} */
  let piece;
  try {
    piece = await get(`v1/runs/${run}/log?from=${known?.next ?? -LOG_KEPT}`);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    piece = { text: error.message, from: 0, next: 0, size: 0, complete: true };
  }
  if (mine !== reading) return;
  const followsEnd = !known || pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 8;
  const text = (known ? pane.textContent : "") + piece.text;
  if (!known || piece.text) pane.textContent = text.slice(-LOG_KEPT);
  const isCut = (known?.isCut ?? piece.from > 0) || text.length > LOG_KEPT;
  // A log that grows faster than it is read is taken up again at its end.
  const next = piece.size - piece.next > LOG_KEPT ? -LOG_KEPT : piece.next;
  mine.log = { run, next, isCut, isComplete: piece.complete };
  if (followsEnd) requestAnimationFrame(() => pane.scrollTo(0, pane.scrollHeight));
}

/**
 * @param {boolean} isLive
 * @param {Problem | null} refusal Of the last button that was pressed.
 */
export function drawStory(isLive, refusal) {
  if (!reading?.story) return;
  const { story, log } = reading;
  const { entry } = story;
  const cancel = html("button.danger", { ...action("cancel", entry.id), disabled: !isLive }, "Cancel entry");
  show(
    "story-facts",
    html(
      "header",
      {},
      html("h2", { id: "story-title" }, mark(entry), entry.branch, html("span.quiet", {}, `#${entry.id}`)),
      html("button", { ...action("close"), autofocus: true }, "Close"),
    ),
    html("p.standing", {}, entry.message),
    entry.hint && html("p.quiet", {}, nextStep(entry.hint)),
    refusal && html("p.bad", { role: "alert" }, refusal.message),
    entry.settled_at === null && html("p", {}, cancel),
    html("dl.facts", {}, facts(story)),
    entry.excerpt && [html("h3", {}, "What failed"), html("pre.output", { tabindex: 0 }, entry.excerpt)],
    story.runs.length > 0 && [html("h3", {}, "Runs"), html("ol.runs", {}, story.runs.map((run) => ride(run, run.id === log?.run)))],
    log && html("h3", {}, `Log of run ${log.run} `, log.isCut && html("span.quiet", {}, "its end; for all: ", code(`land show ${entry.id} --log`))),
  );
  pane.hidden = !log;
  // Only once: the news that it was closed comes later than the closing.
  if (!reading.wasShown && !drawer.open) drawer.showModal();
  reading.wasShown = true;
}

/** @param {Story} story */
function facts({ entry, related, behind, reviews, why }) {
  /** @param {Outcome} other */
  const link = (other) => html("button.link", action("open", other.id), other.message);
  const settled = entry.settled_at && `${ago(entry.settled_at)}, after ${brief(secondsSince(entry.enqueued_at, Date.parse(entry.settled_at)))}`;
  /** @type {Record<string, Content[]>} */
  const known = {
    Summary: [entry.summary],
    Agent: [entry.agent],
    Intent: entry.intents,
    Meta: Object.entries(entry.meta).map(([key, value]) => code(`${key}=${value}`)),
    Head: [code(short(entry.head))],
    Enqueued: [ago(entry.enqueued_at)],
    Settled: [settled],
    Behind: behind.map(link),
    With: related.map(link),
    Files: entry.files.map(code),
    "Failed tests": entry.failed_tests.map(({ name, message }) => [code(name), ` ${message.split("\n", 1)[0]}`]),
    "Flaky tests": entry.flaky_tests.map(({ name }) => code(name)),
    "Lost tests": entry.lost_tests.map(({ name }) => code(name)),
    Why: [why],
    Passed: [entry.checks.join(", ")],
    Reviews: reviews.map(({ approved, reviewer, note }) => [approved ? "approved" : "turned down", ` by ${reviewer}`, note && `: ${note}`]),
  };
  return Object.entries(known)
    .filter(([, values]) => values.some(Boolean))
    .map(([name, values]) => [html("dt", {}, name), values.map((value) => html("dd", {}, value))]);
}

/**
 * @param {Run} run
 * @param {boolean} isShown
 */
function ride(run, isShown) {
  return html(
    "li",
    { "data-result": run.result },
    html(
      "button",
      { ...action("run", run.id), "aria-pressed": String(isShown) },
      html("span.result", {}, run.result),
      html("span", {}, errand(run), run.host && ` on ${run.host}`, run.cause && html("span.quiet", {}, ` · ${run.failed_check ?? ""} ${run.cause}`)),
      html("span.quiet", {}, brief(runSeconds(run))),
    ),
  );
}
