// Who claims what, and the radar between worktrees.

import { code, empty, heading, html } from "./dom.js";
import { brief, count, secondsSince } from "./words.js";

/** @import { Claim, Finding, Radar, Status } from "./types.js" */

const FILES_SHOWN = 6;
const PAIRS_SHOWN = 12;

/** @param {string[]} names */
const chips = (names, most = FILES_SHOWN) =>
  html("div.chips", {}, names.slice(0, most).map(code), names.length > most && html("span.quiet", {}, `and ${names.length - most} more`));

/** @param {Status} status */
export function claims({ claims: all, claim_count: total, findings }) {
  /** @type {Map<string, Claim[]>} */
  const purposes = new Map();
  for (const claim of all) {
    const key = JSON.stringify([claim.agent, claim.intent]);
    purposes.set(key, [...(purposes.get(key) ?? []), claim]);
  }
  return [
    heading("Claims", total > all.length ? `${all.length} of ${total}` : total > 0 && total),
    total === 0 && empty("Nothing is claimed. Agents say what they work on with ", code("land claim"), "."),
    html("ul.items", {}, findings.map(finding), [...purposes.values()].map(holding)),
  ];
}

/** @param {Claim[]} held One agent's, with one intent. */
function holding(held) {
  const left = Math.min(...held.map((claim) => -secondsSince(claim.expires_at)));
  return html(
    "li",
    {},
    html("p", {}, html("strong", {}, held[0]?.agent), " ", held[0]?.intent),
    html("span.quiet", {}, `${brief(Math.max(left, 1), 1)} left`),
    chips(held.map((claim) => claim.scope)),
  );
}

/** @param {Finding} found */
function finding(found) {
  return html(
    "li",
    {},
    html("p", {}, found.explanation),
    html("span.tag", { "data-tone": found.severity === "high" ? "bad" : "warning" }, `${found.severity} finding`),
    html("div.quiet", {}, found.suggestion),
  );
}

/** @param {Radar | string | null} seen The reply, or why there is none. */
export function radar(seen) {
  if (seen === null || typeof seen === "string") return [heading("Radar"), empty(seen ?? "Comparing the worktrees…")];
  /** @type {(between: string[], label: string, tone: string, detail: Element) => Element} */
  const pair = ([one, other], label, tone, detail) =>
    html(
      "li",
      {},
      html("p", {}, html("strong", {}, one), html("span.quiet", {}, " and "), html("strong", {}, other)),
      html("span.tag", { "data-tone": tone }, label),
      detail,
    );
  const pairs = [
    ...seen.conflicts.map(({ between, files }) => pair(between, "conflict", "bad", chips(files))),
    ...seen.overlaps.map(({ between, files }) => pair(between, "same files", "warning", chips(files))),
    ...seen.unknown.map(({ between, cause }) => pair(between, "unknown", "quiet", html("div.quiet", {}, cause))),
  ];
  return [
    heading("Radar", seen.conflicts.length > 0 && count(seen.conflicts.length, "conflict")),
    pairs.length === 0 && empty("No two worktrees change the same file."),
    html("ul.items", {}, pairs.slice(0, PAIRS_SHOWN)),
    pairs.length > PAIRS_SHOWN && html("p.quiet", {}, `and ${pairs.length - PAIRS_SHOWN} more: `, code("land radar")),
  ];
}
