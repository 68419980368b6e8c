// The train at the gate and the cars that wait, drawn on their tracks.

import { toEntry, toRun } from "./address.js";
import { code, fold, html, svg } from "./dom.js";
import { brief, count, errand, isProbe, runSeconds, servesTheQueue } from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { Entry, Place, Run, Status } from "./types.js" */

const CARS_SHOWN = 23;
const HOLDS = { review: "needs review", dependency: "dependency", conflict: "conflict ahead" };

/** @param {Status} status */
export function train(status) {
  const entries = new Map(status.entries.map((entry) => [entry.id, entry]));
  /** @type {(key: string, places: Place[]) => Content} */
  const cars = (key, places) => {
    const [shown, more] = fold(key, places, CARS_SHOWN);
    const drawn = shown.map((place) => {
      const entry = entries.get(place.entry);
      return entry && car(entry, place, riding.has(entry.id));
    });
    return [drawn, more && html("li.more", {}, more)];
  };
  const riding = new Set(status.runs.flatMap((run) => run.entries));
  const waiting = status.queue.filter((place) => !riding.has(place.entry));
  return [
    status.runs.map((run) => [
      gate(run, status.usual_gate_seconds),
      html("ol.track", {}, engine(true), cars("riding", status.queue.filter((place) => run.entries.includes(place.entry)))),
    ]),
    status.runs.length === 0 && idle(status, waiting.length),
    waiting.length > 0 && [
      html("header", {}, html("h2", {}, "Waiting ", html("span.quiet", {}, count(waiting.length, "car")))),
      html("ol.track", {}, status.runs.length === 0 && engine(false), cars("waiting", waiting)),
    ],
  ];
}

/**
 * @param {Run} run
 * @param {number | null} usual
 */
function gate(run, usual) {
  const elapsed = Math.max(Math.floor(runSeconds(run)), 0);
  const expected = usual !== null && usual >= 1 && servesTheQueue(run) && !isProbe(run) ? usual : null;
  const isLate = expected !== null && elapsed > expected;
  return html(
    "header",
    {},
    html("h2", {}, "Testing ", html("span.quiet", {}, errand(run), run.host && ` on ${run.host}`)),
    html(
      "div.clock",
      {},
      expected !== null && html("progress", { class: isLate && "late", max: expected, value: elapsed, "aria-label": "Gate" }),
      html("strong", {}, elapsed > 0 ? brief(elapsed) : "0s"),
      expected !== null && html("span.quiet", {}, `${isLate ? "usually" : "of about"} ${brief(expected)}`),
      html("a.aside", toRun(run.id), "Log"),
    ),
  );
}

/**
 * @param {Status} status
 * @param {number} waiting
 */
function idle(status, waiting) {
  if (waiting > 0) return null;
  return [
    html("header", {}, html("h2", {}, status.paused ? "Paused " : status.attention ? "Idle " : "All clear ", html("span.quiet", {}, "the queue is empty"))),
    html("ol.track", {}, engine(false), html("li.more", {}, html("span", {}, "On a branch with commits: ", code("land enqueue")))),
  ];
}

/** @param {boolean} isMoving */
function engine(isMoving) {
  const drawing = svg(
    "svg",
    { viewBox: "0 0 132 84", "aria-hidden": "true" },
    svg("path", { class: "hull", d: "M9 84c-7 0-10-5-8-11C12 38 48 0 92 0h32a8 8 0 0 1 8 8v68a8 8 0 0 1-8 8z" }),
    svg("path", { class: "glass", d: "M36 38c12-13 27-22 42-24v20a4 4 0 0 1-4 4z" }),
    svg("rect", { class: "glass", x: 88, y: 14, width: 30, height: 24, rx: 4 }),
    svg("path", { class: "stripe", d: "M26 64h106" }),
    svg("circle", { class: "lamp", cx: 16, cy: 64, r: 4 }),
  );
  return html("li.engine", { "data-moving": isMoving, "aria-hidden": "true" }, drawing);
}

/**
 * @param {Entry} entry
 * @param {Place} place
 * @param {boolean} isRiding An entry is still stored as testing after its runner has died.
 */
function car(entry, place, isRiding) {
  const state = isRiding ? "testing" : "queued";
  const wait = place.expected_wait_seconds;
  const expected = wait === null ? state : wait < 1 ? "soon" : `in ~${brief(wait, 1)}`;
  return html(
    "li.car",
    { "data-state": state, "data-held": place.waiting_for !== null },
    html(
      "a.row",
      { ...toEntry(entry.id), title: [entry.branch, entry.summary].filter(Boolean).join("\n") },
      html("strong", {}, entry.branch),
      html("span.cargo", {}, entry.fixes === null ? entry.summary : `The fixer’s repair of #${entry.fixes}`),
      html(
        "span.plate",
        {},
        html("span", {}, `#${entry.id}`, entry.agent !== entry.branch && ` ${entry.agent}`),
        html("span", {}, place.waiting_for ? HOLDS[place.waiting_for] : expected),
      ),
    ),
  );
}
