// The log in the drawer: its end as it grows, or all of it when asked.

import { Refusal, get } from "./api.js";
import { action, byId, code, html } from "./dom.js";

/** @import { LogPiece, Run } from "./types.js" */

/** How much of its end is shown at first, in bytes. */
const END = 250_000;

const pane = byId("story-log");

/** @typedef {{ run: number, isWhole: boolean, next: number, size: number, isCut: boolean, isComplete: boolean }} Reading */

/** @type {Reading | null} */
let reading = null;

/**
 * @param {number | null} run
 * @param {boolean} isWhole
 */
function begin(run, isWhole) {
  reading = run === null ? null : { run, isWhole, next: isWhole ? 0 : -END, size: 0, isCut: false, isComplete: false };
  pane.replaceChildren();
  pane.hidden = run === null;
}

/** @param {number | null} run */
export const chooseLog = (run) => run === (reading?.run ?? null) || begin(run, false);

export const showWholeLog = () => reading && begin(reading.run, true);

/** Fetches what is new. */
export async function readLog() {
  const mine = reading;
  while (mine && !mine.isComplete) {
    /** @type {LogPiece} */
    const piece = await /** @type {Promise<LogPiece>} */ (get(`v1/runs/${mine.run}/log`, { from: mine.next })).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      return { text: error.message, from: 0, next: 0, size: 0, complete: true };
    });
    if (mine !== reading) return;
    if (mine.isWhole) append(piece.text);
    else keepEnd(mine, piece);
    // A log that grows faster than it is read is taken up again at its end.
    const next = !mine.isWhole && piece.size - piece.next > END ? -END : piece.next;
    Object.assign(mine, { next, size: piece.size, isComplete: piece.complete });
    if (!mine.isWhole || piece.next === piece.from || piece.next === piece.size) return;
  }
}

/**
 * @param {Reading} mine
 * @param {LogPiece} piece
 */
function keepEnd(mine, piece) {
  if (!piece.text) return;
  const isFresh = mine.next < 0;
  const followsEnd = isFresh || pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 8;
  const text = (isFresh ? "" : pane.textContent) + piece.text;
  pane.textContent = text.slice(-END);
  mine.isCut ||= (isFresh && piece.from > 0) || text.length > END;
  if (followsEnd) requestAnimationFrame(() => pane.scrollTo(0, pane.scrollHeight));
}

/**
 * In blocks of whole lines, of which the browser lays out only those in sight.
 * @param {string} text
 */
function append(text) {
  const last = pane.lastElementChild;
  const isShort = (last?.textContent?.length ?? END) < END / 2;
  const kept = last ? (!isShort && text.indexOf("\n") + 1) || text.length : 0;
  last?.append(text.slice(0, kept));
  if (kept < text.length) pane.append(html("span", {}, text.slice(kept)));
}

/** @param {Run} run */
export function logHeading(run) {
  const size = reading && `${(reading.size / 1e6).toFixed(1)} MB`;
  return [
    html("h3", {}, `Log of run ${run.id} `, reading?.isCut && [html("span.quiet", {}, "is cut to its end. "), html("button.link", action("wholeLog"), `Show all ${size}`)]),
    html("p.quiet", {}, code(run.log)),
  ];
}
