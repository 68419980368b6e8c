// How times, runs and outcomes read.

/** @import { Entry, Run } from "./types.js" */

/** @type {[string, number][]} */
const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];

/**
 * `12s`, `3m 20s`, `2h 5m`
 * @param {number} seconds
 * @param {number} units How many units to spell at most.
 */
export function brief(seconds, units = 2) {
  if (seconds < 1) return `${Math.max(seconds, 0).toFixed(1)}s`;
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  let rest = seconds;
  const parts = UNITS.slice(largest, largest + units).map(([unit, size]) => {
    const whole = Math.floor(rest / size);
    rest %= size;
    return whole > 0 ? `${whole}${unit}` : "";
  });
  return parts.join(" ").trim();
}

/** @type {(time: string, until?: number) => number} */
export const secondsSince = (time, until = Date.now()) => (until - Date.parse(time)) / 1000;

/** @param {string} time */
export const ago = (time) => `${brief(Math.max(secondsSince(time), 1), 1)} ago`;

/** @type {(n: number, one: string, many?: string) => string} */
export const count = (n, one, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;

/** @param {string | null} commit */
export const short = (commit) => commit?.slice(0, 10) ?? "";

/** @param {Run} run */
export const runSeconds = (run) => secondsSince(run.started_at, run.ended_at ? Date.parse(run.ended_at) : Date.now());

/** @param {Run} run */
export const servesTheQueue = (run) => !["try", "why", "promote", "doctor"].includes(run.purpose);

/** @param {Run} run */
export const isProbe = (run) => run.purpose === "probe";

/**
 * A green probe ran only a few tests, and must not look like a pass.
 * @param {Run} run
 */
export const result = (run) => (isProbe(run) && run.result === "green" ? "no failure" : run.result);

/** @param {string} word As a shell needs it. */
export const quote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {Run} run */
export function errand(run) {
  const cars = count(run.entries.length, "car");
  /** @type {Record<string, string>} */
  const errands = {
    train: `a train of ${cars}`,
    search: `a search with ${cars}`,
    probe: `a probe of ${run.entries.length > 0 ? cars : "staging"}`,
    hint: `${cars}, on a red log’s hint`,
    retry: `${cars}, once more`,
    control: "staging alone, as a control",
    sync: "staging with main’s new commits",
    regenerate: "regenerating files",
    rescue: `${cars}, as a fix for staging`,
    own_head: `${cars}, as it was written`,
    lost_tests: "to see which tests pass before the train",
    why: "for land show --why",
  };
  return errands[run.purpose] ?? `for land ${run.purpose}`;
}

/** @param {Entry} entry */
export function fate(entry) {
  const others = entry.with.map((id) => `#${id}`).join(", ");
  if (entry.taken_out) return "taken out in review";
  const beyond = entry.shipped ? ", shipped" : entry.in_review ? ", in review" : "";
  if (entry.state === "landed") {
    const notes = [
      entry.fixes !== null && `repairs #${entry.fixes}`,
      entry.resolved.length > 0 && "conflict settled",
      entry.lost_tests.length > 0 && count(entry.lost_tests.length, "lost test"),
    ].filter(Boolean);
    return notes.length > 0 ? `landed${beyond}: ${notes.join(", ")}` : `landed as ${short(entry.landed_commit)}${beyond}`;
  }
  if (entry.reason === "conflict") return others ? `conflict with ${others}` : "conflict";
  if (entry.reason === "gate" && !others && entry.failed_tests[0]) return `red gate: ${entry.failed_tests[0].name}`;
  if (entry.reason === "gate") return others ? `red gate, with ${others}` : "red gate";
  if (entry.reason === "dependency") return `depends on ${others}`;
  return entry.detail ?? entry.state;
}

export const MARKS = { queued: "○", testing: "●", landed: "✓", rejected: "✕", cancelled: "–", superseded: "–" };
