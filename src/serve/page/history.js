// Every entry there has been: searched, filtered, and a page at a time.

import { address, part, to, visit } from "./address.js";
import { get } from "./api.js";
import { byId, empty, html } from "./dom.js";
import { outcome } from "./lists.js";

/** @import { History, Status } from "./types.js" */

const PAGE = 10;

const words = /** @type {HTMLInputElement} */ (byId("history-search"));
const only = /** @type {HTMLSelectElement} */ (byId("history-only"));

// One step of Back undoes a whole search, and not one letter of it.
words.addEventListener("input", () => visit(address({ search: words.value, pages: null }), part("search") ? "replaceState" : "pushState"));
only.addEventListener("change", () => visit(address({ only: only.value, pages: null })));

export function fillFilters() {
  if (words.value !== part("search")) words.value = part("search");
  only.value = part("only");
}

/** Where each page after the first begins, up to the one that is shown. */
const pages = () => part("pages").split("-").filter(Boolean);

/**
 * It asks for one entry more than a page, to know whether there is another page.
 * @param {string | undefined} usualTarget
 * @returns {Promise<History>}
 */
export function fetchHistory(usualTarget) {
  const [search, ahead] = [part("search").trim(), part("only") === "ahead"];
  const target = part("target") || (ahead && usualTarget);
  return get("v1/entries", { search, ahead, target, state: !ahead && part("only"), settled: !search, before: pages().at(-1), limit: PAGE + 1 });
}

/**
 * @param {History | null} history
 * @param {Status} status
 */
export function historyPage(history, status) {
  if (!history) return empty("Loading…");
  const [shown, earlier] = [history.entries.slice(0, PAGE), pages()];
  const isFiltered = part("search") || part("only") || earlier.length > 0;
  /** @type {(label: string, starts: unknown[]) => Element} */
  const turn = (label, starts) => html("a", { ...to({ pages: starts.join("-") }), "data-key": label }, label);
  const turns = [
    earlier.length > 0 && turn("‹ Newer", earlier.slice(0, -1)),
    history.entries.length > PAGE && turn("Older ›", [...earlier, shown.at(-1)?.id]),
  ];
  return [
    shown.length === 0 && empty(isFiltered ? "No entry fits." : "What lands, and what is sent back, appears here."),
    html("ol.outcomes", {}, shown.map((entry) => outcome(entry, status.main.branch))),
    turns.some(Boolean) && html("footer", {}, turns, html("span.quiet", {}, `page ${earlier.length + 1}`)),
  ];
}
