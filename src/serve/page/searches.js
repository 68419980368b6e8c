// Each search for a bad car, as a table: a row for each run, a column for each car.

import { toEntry, toRun } from "./address.js";
import { action, empty, foldButton, heading, html, isUnfolded } from "./dom.js";
import { mark } from "./lists.js";
import { effort, grouped, totalSeconds } from "./runs.js";
import { ago, brief, count, result, runSeconds } from "./words.js";

/** @import { Entry, Run, Runs, Search } from "./types.js" */

/**
 * @param {Runs | null} history
 * @param {number | null} chosen The first run of the search to show; by default the latest.
 */
export function searches(history, chosen) {
  const all = history?.searches ?? [];
  const found = all.findIndex((search) => search.runs[0] === chosen);
  const index = found < 0 ? all.length - 1 : found;
  const search = all[index];
  if (!history || !search) {
    return [heading("Searches"), empty("When a train is red, the runs that find the bad car appear here.")];
  }
  /** @type {(name: string, label: string, other: Search | undefined) => Element} */
  const turn = (name, label, other) => {
    const subject = other === all.at(-1) ? "" : other?.runs[0];
    return html("button.small", { ...action("search", subject), "data-key": name, "aria-disabled": !other && "true", "aria-label": name }, label);
  };
  const pager = [
    turn("Earlier search", "‹", all[index - 1]),
    `${index + 1} of ${all.length}`,
    turn("Later search", "›", all[index + 1]),
  ];
  const runs = history.runs.filter((run) => search.runs.includes(run.id));
  const cars = search.entries.flatMap((id) => history.entries.filter((entry) => entry.id === id));
  return [
    heading("Searches", runs[0] && `begun ${ago(runs[0].started_at)}`, all.length > 1 && pager),
    html("p.finding", {}, conclusion(runs, cars)),
    html("div.scrolls", { tabindex: 0, role: "group", "aria-label": "The runs of this search" }, table(runs, cars)),
  ];
}

/**
 * @param {Run[]} runs
 * @param {Entry[]} cars
 */
function conclusion(runs, cars) {
  const bad = cars.filter((entry) => entry.reason === "gate").map((entry) => entry.branch);
  const suspects = cars.filter((entry) => runs[0]?.entries.includes(entry.id));
  if (bad.length > 0) return ["Found ", html("strong", {}, bad.join(", ")), ` among ${count(suspects.length, "car")}, in ${effort(runs)}.`];
  if (suspects.some((entry) => entry.settled_at === null)) return `Searching ${count(suspects.length, "car")}: ${effort(runs)} so far.`;
  return `No car was blamed, after ${effort(runs)}.`;
}

/**
 * @param {Run[]} runs
 * @param {Entry[]} cars
 */
function table(runs, cars) {
  /** @param {Entry} entry */
  const column = (entry) =>
    html("th", { scope: "col" }, html("a", { ...toEntry(entry.id), title: entry.branch }, `#${entry.id}`));
  /** @param {Run} run */
  const row = (run) =>
    html(
      "tr",
      { "data-result": result(run) },
      html("th", { scope: "row" }, html("a", toRun(run.id), run.purpose.replace("_", " "))),
      cars.map(({ id }) => html("td", {}, run.entries.includes(id) && html("span.rode", { role: "img", "aria-label": "rode" }))),
      html(
        "td.verdict",
        { title: run.cause && `${run.failed_check ?? ""} ${run.cause}` },
        html("span.result", {}, result(run)),
        html("span.quiet", {}, ` ${brief(runSeconds(run))}`, run.suspect !== null && `, points at #${run.suspect}`),
      ),
    );
  /** @param {Run[]} probes */
  const rows = (probes) => {
    const [key, label] = [`search-probes-${probes[0]?.id}`, count(probes.length, "probe")];
    const rides = cars.map(({ id }) => probes.filter((probe) => probe.entries.includes(id)).length);
    return [
      html(
        "tr.probes",
        {},
        html("th", { scope: "row" }, foldButton(key, label, label)),
        rides.map((times) => html("td.quiet", {}, times > 0 && `${times}×`)),
        html("td.verdict.quiet", {}, brief(totalSeconds(probes))),
      ),
      isUnfolded(key) && probes.map(row),
    ];
  };
  return html(
    "table.search",
    {},
    html("thead", {}, html("tr", {}, html("td"), cars.map(column), html("td"))),
    html("tbody", {}, grouped(runs).map((item) => (Array.isArray(item) ? rows(item) : row(item)))),
    html("tfoot", {}, html("tr", {}, html("th", { scope: "row" }, "outcome"), cars.map((entry) => html("td", {}, mark(entry))), html("td"))),
  );
}
