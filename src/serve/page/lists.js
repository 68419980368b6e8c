// The figures at the top, and the recent outcomes.

import { action, code, empty, heading, html } from "./dom.js";
import { MARKS, ago, brief, count, fate, short } from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { Entry, Stats, Status } from "./types.js" */

const RECENT_SHOWN = 10;

/** @type {(name: string, value: Content, note: Content) => Element} */
const figure = (name, value, note) =>
  html("div", {}, html("dt", {}, name), html("dd.value", {}, value), html("dd.quiet", {}, note));

/** @param {NonNullable<Status["pull_request"]>} request */
const inReview = ({ branch, url, entries }) => [
  `${entries.length} in review: `,
  url ? html("a", { href: url, rel: "noreferrer" }, branch) : branch,
];

/**
 * @param {Status} status
 * @param {Stats | null} stats
 * @param {string} period
 */
export function figures({ ahead, staging, main, queue, runner, pull_request, targets }, stats, period) {
  const lead = ahead.entries > 0 ? count(ahead.entries, "entry", "entries") : count(ahead.commits, "commit");
  const next = ahead.commits > 0 ? ["next: ", code("land promote")] : `${main.branch} is at ${short(main.commit)}`;
  const [median, slow] = [stats?.wait_p50_seconds ?? null, stats?.wait_p95_seconds ?? null];
  return [
    figure(
      `On ${staging.branch}, not on ${main.branch}`,
      ahead.commits > 0 ? lead : "Nothing",
      pull_request ? inReview(pull_request) : next,
    ),
    figure("In the queue", queue.length, runner ? `runner: pid ${runner.pid}` : "no runner"),
    targets.slice(1).map((target) =>
      figure(`For ${target.name}`, `${target.open} in the queue`, `${count(target.ahead.entries, "entry", "entries")} on ${target.staging.branch}`),
    ),
    figure(`Landed in ${period}`, stats?.landed ?? "–", stats && `${stats.rejected} rejected`),
    figure("Median wait", median === null ? "–" : brief(median), slow === null ? "nothing has landed" : `95% within ${brief(slow)}`),
  ];
}

/** @param {Entry} entry */
export const mark = (entry) =>
  html("span.mark", { "data-state": entry.state, role: "img", "aria-label": entry.state }, MARKS[entry.state]);

/** @param {Status} status */
export function recent(status) {
  const settled = status.entries.filter((entry) => entry.settled_at !== null);
  settled.sort((a, b) => String(b.settled_at).localeCompare(String(a.settled_at)) || b.id - a.id);
  return [
    heading("Recent"),
    settled.length === 0
      ? empty("What lands, and what is sent back, appears here.")
      : html("ol.outcomes", {}, settled.slice(0, RECENT_SHOWN).map((entry) => outcome(entry, status.main.branch))),
  ];
}

/**
 * @param {Entry} entry
 * @param {string} main
 */
function outcome(entry, main) {
  return html(
    "li",
    { "data-state": entry.state },
    html(
      "button",
      action("open", entry.id),
      mark(entry),
      html("span.name", {}, html("strong", {}, entry.branch), html("span.quiet", {}, ` #${entry.id}`, entry.agent !== entry.branch && ` ${entry.agent}`)),
      html("span.fate", {}, entry.target !== main && `for ${entry.target}: `, fate(entry)),
      html("time.quiet", { datetime: entry.settled_at }, entry.settled_at && ago(entry.settled_at)),
    ),
  );
}
