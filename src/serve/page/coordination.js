// Who claims what, and the radar between worktrees.

import { code, empty, fold, heading, html, nextStep } from "./dom.js";
import { brief, count, quote, secondsSince } from "./words.js";

/** @import { Content } from "./dom.js" */
/** @import { Claim, Claims, Finding, Pair, Radar, Target } from "./types.js" */

const FILES_SHOWN = 6;
const ROWS_SHOWN = 8;

/** @type {(key: string, names: string[]) => Element} */
function chips(key, names) {
  const [shown, more] = fold(key, names, FILES_SHOWN);
  return html("div.chips", {}, shown.map(code), more);
}

/** @type {(key: string, rows: Element[]) => Content} */
function list(key, rows) {
  const [shown, more] = fold(key, rows, ROWS_SHOWN);
  return [html("ul.items", {}, shown), more && html("footer", {}, more)];
}

/** @type {(agent: string, branch: string | null | undefined) => Content} */
const who = (agent, branch) => [html("strong", {}, agent), branch && branch !== agent && html("span.quiet", {}, ` on ${branch}`)];

/** @param {Claims | null} held */
export function claims(held) {
  const { claims: all, findings } = held ?? { claims: [], findings: [] };
  /** @type {Map<string, Claim[]>} */
  const purposes = new Map();
  for (const claim of all) {
    const key = JSON.stringify([claim.agent, claim.branch, claim.intent]);
    purposes.set(key, [...(purposes.get(key) ?? []), claim]);
  }
  return [
    heading("Claims", all.length > 0 && all.length),
    held && all.length === 0 && empty("Nothing is claimed. Agents say what they work on with ", code("land claim"), "."),
    list("claims", [...findings.map(finding), ...[...purposes].map(holding)]),
  ];
}

/** @param {[string, Claim[]]} purpose One agent's claims with one intent. */
function holding([key, held]) {
  const left = Math.min(...held.map((claim) => -secondsSince(claim.expires_at)));
  return html(
    "li",
    {},
    html("p", {}, held[0] && [who(held[0].agent, held[0].branch), " ", held[0].intent]),
    html("span.quiet", {}, `${brief(Math.max(left, 1), 1)} left`),
    chips(key, held.map((claim) => claim.scope)),
  );
}

/** @param {Finding} found */
function finding({ id, severity, agents, branches, explanation, suggestion }) {
  const isHigh = severity === "high";
  return html(
    "li",
    {},
    html("p", {}, agents.map((agent, index) => [index > 0 && " and ", who(agent, branches[index])])),
    html("span.tag", { "data-tone": isHigh ? "bad" : "warning" }, `finding ${id}, ${severity}`),
    html("div", {}, explanation),
    html("div.quiet", {}, nextStep(isHigh ? `${suggestion}; then land resolve ${id} --reason 'WHAT WAS DECIDED'` : suggestion)),
  );
}

/**
 * @param {Radar | string | null} seen The reply, or why there is none.
 * @param {Target[]} targets
 */
export function radar(seen, targets) {
  if (seen === null || typeof seen === "string") return [heading("Radar"), empty(seen ?? "Comparing the worktrees…")];
  /** @type {(between: string[], label: string, tone: string, ...details: Element[]) => Element} */
  const row = ([one, other], label, tone, ...details) =>
    html(
      "li",
      {},
      html("p", {}, html("strong", {}, one), html("span.quiet", {}, " and "), html("strong", {}, other)),
      html("span.tag", { "data-tone": tone }, label),
      details,
    );
  /** @type {(pair: Pair, label: string, tone: string, ...details: Element[]) => Element} */
  const pair = ({ between, files }, label, tone, ...details) => row(between, label, tone, chips(`${label} ${between}`, files), ...details);
  const settled = new Map(seen.settles.map(({ between, files }) => [JSON.stringify(between), files]));
  const clean = seen.overlaps
    .map(({ between, files }) => ({ between, files: files.filter((file) => !settled.get(JSON.stringify(between))?.includes(file)) }))
    .filter(({ files }) => files.length > 0);
  const rows = [
    ...seen.conflicts.map((one) => pair(one, "conflict", "bad", html("div.quiet", {}, "next: ", wayOut(one, targets)))),
    ...seen.settles.map((one) => pair(one, "settles itself", "good")),
    ...clean.map((one) => pair(one, "same files", "warning")),
    ...seen.unknown.map(({ between, cause }) => row(between, "unknown", "quiet", html("div.quiet", {}, cause))),
  ];
  return [
    heading("Radar", seen.conflicts.length > 0 && count(seen.conflicts.length, "conflict")),
    rows.length === 0 && empty("No two worktrees change the same file."),
    list("radar", rows),
  ];
}

/**
 * @param {Pair} conflict
 * @param {Target[]} targets
 */
function wayOut({ between }, targets) {
  /** @param {string} branch */
  const isShared = (branch) => targets.some(({ name, staging }) => [name, staging.branch].includes(branch));
  const [one = "", other] = between.filter((branch) => !isShared(branch));
  return other === undefined
    ? [`in the worktree of ${one}, `, code("land sync"), ", and settle the conflict while it is small"]
    : [`in the worktree of ${other}, `, code(`land sync --onto ${quote(one)}`)];
}
