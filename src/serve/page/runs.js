// Lists of gate runs. One red train can bring dozens of probes, so those that follow each other make one row.

import { toRun } from "./address.js";
import { empty, fold, foldButton, heading, html, isUnfolded } from "./dom.js";
import { ago, brief, count, errand, isProbe, result, runSeconds } from "./words.js";

/** @import { Attributes } from "./dom.js" */
/** @import { Run, Runs } from "./types.js" */

const ROWS_SHOWN = 5;

/**
 * Each whole run by itself, and each stretch of probes as a list.
 * @param {Run[]} runs
 */
export function grouped(runs) {
  /** @type {(Run | Run[])[]} */
  const items = [];
  for (const run of runs) {
    const last = items.at(-1);
    if (isProbe(run) && Array.isArray(last)) last.push(run);
    else items.push(isProbe(run) ? [run] : run);
  }
  return items;
}

/** @param {Run[]} runs */
export const totalSeconds = (runs) => runs.reduce((sum, run) => sum + (run.ended_at ? runSeconds(run) : 0), 0);

/** @param {Run[]} runs */
export function effort(runs) {
  const probes = runs.filter(isProbe).length;
  return probes > 0 ? `${count(runs.length - probes, "whole run")} and ${count(probes, "probe")}` : count(runs.length, "run");
}

/**
 * @param {Run} run
 * @param {Attributes} link
 * @param {boolean} isLive Without news from the server, nobody knows whether it still runs.
 */
export function runRow(run, link, isLive = true) {
  const word = run.result === "running" && !isLive ? "unknown" : result(run);
  const time = run.ended_at ? `${brief(runSeconds(run))}, ${ago(run.ended_at)}` : word === "running" && brief(runSeconds(run));
  return html(
    "li",
    { "data-result": word },
    html(
      "a.row",
      link,
      html("span.result", {}, word),
      html("span", {}, errand(run), run.host && ` on ${run.host}`, run.cause && html("span.quiet", {}, ` · ${run.failed_check ?? ""} ${run.cause}`)),
      html("span.quiet", {}, time),
    ),
  );
}

/**
 * @param {string} list The name of the list that these rows are for.
 * @param {(Run | Run[])[]} items
 * @param {(run: Run) => Element} row
 * @param {number} [chosen] A run that stays in sight.
 */
export function runRows(list, items, row, chosen) {
  /** @param {Run[]} probes */
  const stretch = (probes) => {
    const [key, label] = [`${list}-probes-${Math.min(...probes.map(({ id }) => id))}`, count(probes.length, "probe")];
    const about = html("span.quiet", {}, " · only the failed tests, so none is a pass");
    return [
      html("li", {}, html("div.row", {}, html("span"), html("span", {}, foldButton(key, label, label), about), html("span.quiet", {}, brief(totalSeconds(probes))))),
      probes.filter(({ id }) => isUnfolded(key) || id === chosen).map(row),
    ];
  };
  return html("ol.runs", {}, items.map((item) => (Array.isArray(item) ? stretch(item) : row(item))));
}

/** @param {Runs | null} history */
export function recentRuns(history) {
  const [shown, more] = fold("runs", grouped(history?.runs.toReversed() ?? []), ROWS_SHOWN);
  return [
    heading("Gate runs"),
    shown.length === 0 && empty("Every run of the gate appears here, with its log."),
    runRows("recent", shown, (run) => runRow(run, toRun(run.id))),
    more && html("footer", {}, more),
  ];
}
