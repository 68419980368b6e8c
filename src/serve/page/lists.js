// The targets and figures at the top, and the short lists: rejections and flaky tests.

import { part, to, toEntry, toRun } from "./address.js";
import { code, fold, heading, html } from "./dom.js";
import { MARKS, ago, brief, count, fate, quote, short } from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { Entry, Run, Runs, Stats, Status, Target } from "./types.js" */

const ROWS_SHOWN = 5;

/** @param {Target[]} all The default one first. */
export function targets(all) {
  /** @type {(target: Target, index: number) => Element} */
  const tab = ({ name, open, attention }, index) => {
    const target = index > 0 ? name : "";
    const link = { ...to({ target, pages: null }), "aria-current": target === part("target") && "page" };
    return html("a.row", link, html("strong", {}, name), html("span.quiet", {}, ` ${open} in the queue`), attention && html("strong.bad", {}, " !"));
  };
  return all.length > 1 && all.map(tab);
}

/** @type {(name: string, value: Content, note: Content) => Element} */
const figure = (name, value, note) =>
  html("div", {}, html("dt", {}, name), html("dd.value", {}, value), html("dd.quiet", {}, note));

/**
 * The last promote, if it was red and staging has not moved since.
 * @param {Status} status
 * @param {Runs | null} history
 * @returns {Run | undefined}
 */
export function redPromote(status, history) {
  const last = history?.runs.findLast((run) => run.purpose === "promote" && ["green", "red"].includes(run.result));
  return last?.result === "red" && last.commit === status.staging.commit ? last : undefined;
}

/**
 * What becomes of the work that is on staging.
 * @param {Status} status
 * @param {Runs | null} history
 */
function wayToMain(status, history) {
  const { ahead, main, pull_request: request, attention } = status;
  if (request) {
    const isLink = /^https?:\/\//.test(request.url ?? "");
    return [`${request.entries.length} in review: `, isLink ? html("a", { href: request.url, rel: "noreferrer" }, request.branch) : request.branch];
  }
  if (ahead.commits === 0) return `${main.branch} is at ${short(main.commit)}`;
  if (status.runs.some((run) => run.purpose === "promote")) return "a promote is under way";
  const red = redPromote(status, history);
  if (red) return html("a.bad", toRun(red.id), "the last promote was red");
  if (attention?.code === "promote_failed") return html("span.bad", {}, "the last promote failed");
  return ["next: ", code(`land promote${part("target") && ` --target ${quote(main.branch)}`}`)];
}

/**
 * @param {Status} status
 * @param {Runs | null} history
 * @param {Stats | null} stats
 * @param {string} period
 */
export function figures(status, history, stats, period) {
  const { ahead, staging, main, queue, runner } = status;
  const lead = ahead.entries > 0 ? html("a", to({ only: "ahead", search: null, pages: null }), count(ahead.entries, "entry", "entries")) : count(ahead.commits, "commit");
  const [median, slow] = [stats?.wait_p50_seconds ?? null, stats?.wait_p95_seconds ?? null];
  return [
    figure(`On ${staging.branch}, not on ${main.branch}`, ahead.commits > 0 ? lead : "Nothing", wayToMain(status, history)),
    figure("In the queue", queue.length, runner ? `runner: pid ${runner.pid}` : "no runner"),
    figure(`Landed in ${period}`, stats?.landed ?? "–", stats && `${stats.rejected} rejected`),
    figure("Median wait", median === null ? "–" : brief(median), slow === null ? "nothing has landed" : `95% within ${brief(slow)}`),
  ];
}

/** @param {Entry} entry */
export const mark = (entry) =>
  html("span.mark", { "data-state": entry.state, role: "img", "aria-label": entry.state }, MARKS[entry.state]);

/**
 * @param {Entry} entry
 * @param {string} main Of the target that is shown.
 */
export function outcome(entry, main) {
  const time = entry.settled_at ?? entry.enqueued_at;
  return html(
    "li",
    { "data-state": entry.state },
    html(
      "a.row",
      { ...toEntry(entry.id), title: entry.summary },
      mark(entry),
      html("span.name", {}, html("strong", {}, entry.branch), html("span.quiet", {}, ` #${entry.id}`, entry.agent !== entry.branch && ` ${entry.agent}`)),
      html("span.fate", {}, entry.target !== main && `for ${entry.target}: `, fate(entry)),
      html("time.quiet", { datetime: time }, ago(time)),
    ),
  );
}

/**
 * The rejections that their authors have not answered.
 * @param {Status} status
 * @param {Entry[]} older Rejected entries that the status is too short for.
 */
export function rejections(status, older) {
  const known = new Map([...older, ...status.entries].map((entry) => [entry.id, entry]));
  /** @param {number} id */
  const row = (id) => {
    const entry = known.get(id);
    return entry ? outcome(entry, status.main.branch) : html("li", {}, html("a.row", toEntry(id), html("span"), `#${id}`));
  };
  /** @type {(title: string, ids: number[], note: Content) => Content} */
  const list = (title, ids, note) => {
    const [shown, more] = fold(title, ids.toReversed(), ROWS_SHOWN);
    return ids.length > 0 && [heading(title, note), html("ol.outcomes", {}, shown.map(row)), more && html("footer", {}, more)];
  };
  return [
    list("Unanswered", status.unanswered, ["enqueue a fix, or ", code("land cancel --dismiss ID")]),
    list("With the fixer", status.repairing, "a repair comes back as a new entry"),
  ];
}

/**
 * @param {Stats | null} stats
 * @param {string} period
 */
export function flakyTests(stats, period) {
  const [shown, more] = fold("flaky", stats?.flaky_tests ?? [], ROWS_SHOWN);
  const rows = shown.map(({ name, flakes, cost_seconds: cost, entry }) =>
    html(
      "li",
      {},
      html("p", {}, code(name), entry !== null && [" from ", html("a", toEntry(entry), `#${entry}`)]),
      html("span.quiet", {}, `${count(flakes, "flake")}, cost ${brief(cost)}`),
    ),
  );
  return rows.length > 0 && [heading("Flaky tests", `in ${period}`), html("ul.items", {}, rows), more && html("footer", {}, more)];
}
