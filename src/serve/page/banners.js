// What is wrong, and what to do about it.

import { toEntry, toRun } from "./address.js";
import { action, html, nextStep } from "./dom.js";

/** @import { Content } from "./dom.js" */
/** @import { Problem } from "./types.js" */

/** The last line of a message, if it has a gate's log as evidence. The file is named after its run. */
const LOG_LINE = /\nlog: .*\/(\d+)\.log$/;

/** @param {string} text In which each `#7` becomes a link. */
export const linked = (text) => text.split(/(?<=^|[\s(])#(\d+)\b/).map((piece, index) => (index % 2 ? html("a", toEntry(piece), `#${piece}`) : piece));

/**
 * @param {Pick<Problem, "message" | "hint">} problem
 * @param {string} tone
 * @param {{ run?: number, canBeDismissed?: boolean }} more `run` has the evidence, where the message names no log.
 */
export function banner({ message, hint }, tone, { run, canBeDismissed } = {}) {
  const evidence = LOG_LINE.exec(message)?.[1] ?? run;
  /** @type {Content} */
  const dismiss = canBeDismissed && html("button.small", action("dismiss"), "Dismiss");
  return html(
    "div.banner",
    { "data-tone": tone },
    html("p", {}, linked(message.replace(LOG_LINE, "")), evidence && html("a.aside", toRun(evidence), "Open the log")),
    html("p", {}, nextStep(hint), dismiss),
  );
}
