// What the page shows is in its address, so that a link, a reload and Back all work.

/**
 * @typedef {"target" | "entry" | "run" | "search" | "only" | "pages" | "code"} Part
 * @typedef {Partial<Record<Part, string | number | null>>} Changes
 */

const parts = () => new URLSearchParams(location.hash.slice(1));

/** @param {Part} name */
export const part = (name) => parts().get(name) ?? "";

/**
 * The present address with some parts changed. An empty part is left out.
 * @param {Changes} changes
 */
export function address(changes) {
  const changed = parts();
  for (const [name, value] of Object.entries(changes)) {
    if (value) changed.set(name, String(value));
    else changed.delete(name);
  }
  return changed.size > 0 ? `#${changed}` : location.pathname;
}

/**
 * @param {string} url
 * @param {"pushState" | "replaceState"} how
 */
export function visit(url, how = "pushState") {
  history[how](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * The attributes of a link within the page.
 * @param {Changes} changes
 */
export const to = (changes) => ({ href: address(changes), "data-inward": true, "data-key": JSON.stringify(changes) });

/** @param {number | string} id */
export const toEntry = (id) => to({ entry: id, run: null });

/** @param {number | string} id */
export const toRun = (id) => to({ entry: null, run: id });

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[data-inward]") : null;
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The browser would load the page again for an address that has no part.
  event.preventDefault();
  if (link.href !== location.href) visit(link.href);
});
