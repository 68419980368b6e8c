// Building and updating the page. Strings only ever become text nodes and attribute values.

/** @typedef {Node | string | number | false | null | undefined | Content[]} Content */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @param {Element} element
 * @param {Attributes} attributes
 * @param {Content} content
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  if (Array.isArray(content)) content.forEach((part) => fill(element, {}, part));
  else if (content instanceof Node) element.append(content);
  else if (content || content === 0) element.append(String(content));
  return element;
}

/**
 * @param {string} selector A tag, and classes after dots.
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function html(selector, attributes = {}, ...content) {
  const [tag = "div", ...classes] = selector.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, content);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes = {}, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * Makes an element hold `content` by changing only what differs, so that focus, selection,
 * scrolling and animations survive. What has the focus is known again by its `data-key`;
 * if it is gone, the element itself takes the focus, so that Tab goes on from nearby.
 * @param {string} id
 * @param {Content[]} content
 */
export function show(id, ...content) {
  const target = byId(id);
  const focused = target.contains(document.activeElement) ? document.activeElement : null;
  matchChildren(target, html("div", {}, content));
  if (focused && !focused.isConnected) focus(target, focused.getAttribute("data-key"));
}

/**
 * @param {HTMLElement} within
 * @param {string | null} key
 */
export function focus(within, key) {
  const keyed = key && within.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!keyed) within.tabIndex = -1;
  (keyed instanceof HTMLElement ? keyed : within).focus({ preventScroll: true });
}

/**
 * @param {Element} present
 * @param {Element} wanted
 */
function matchChildren(present, wanted) {
  const [have, want] = [[...present.childNodes], [...wanted.childNodes]];
  have.slice(want.length).forEach((node) => node.remove());
  want.forEach((node, index) => {
    const old = have[index];
    if (!old) present.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old instanceof Element && node instanceof Element && isSameThing(old, node)) match(old, node);
    else old.replaceWith(node);
  });
}

/** @type {(one: Element, other: Element) => boolean} */
const isSameThing = (one, other) =>
  one.tagName === other.tagName && one.getAttribute("data-key") === other.getAttribute("data-key");

/**
 * @param {Element} present
 * @param {Element} wanted
 */
function match(present, wanted) {
  for (const name of present.getAttributeNames()) if (!wanted.hasAttribute(name)) present.removeAttribute(name);
  for (const { name, value } of wanted.attributes) {
    if (present.getAttribute(name) !== value) present.setAttribute(name, value);
  }
  matchChildren(present, wanted);
}

/**
 * @param {string} title
 * @param {Content[]} aside
 */
export const heading = (title, ...aside) => html("header", {}, html("h2", {}, title), html("div.quiet", {}, aside));

/** @param {Content[]} content */
export const empty = (...content) => html("p.empty", {}, content);

/** The lists that the reader has asked to see whole. */
const unfolded = /** @type {Set<string>} */ (new Set());

/** @param {string} key */
export const isUnfolded = (key) => unfolded.has(key);

/** @param {string} key */
export const toggleFold = (key) => unfolded.delete(key) || unfolded.add(key);

/** @type {(key: string, label: string, labelWhenUnfolded?: string) => Element} */
export const foldButton = (key, label, labelWhenUnfolded = "Show fewer") =>
  html("button.link", { ...action("fold", key), "aria-expanded": String(isUnfolded(key)) }, isUnfolded(key) ? labelWhenUnfolded : label);

/**
 * The first few items, and the button that shows the rest.
 * @template T
 * @param {string} key
 * @param {T[]} items
 * @param {number} most
 * @returns {[T[], Element | false]}
 */
export const fold = (key, items, most) => [
  isUnfolded(key) ? items : items.slice(0, most),
  items.length > most && foldButton(key, `Show ${items.length - most} more`),
];

/** @param {string} text */
export const code = (text) => html("code", {}, text);

/** A command with its flags, and a last word such as a branch. */
const COMMAND = /\b((?:land|git) [a-z-]{3,}(?: (?:-[\w-]+\b|\d+\b|[A-Z][A-Z-]+\b|'[^']*'))*(?: [^\s,;()]+(?=[,;)]|$))?)/;

/** @param {string} hint Prose with commands in it. */
export const nextStep = (hint) => ["next: ", hint.split(COMMAND).map((part, index) => (index % 2 ? code(part) : part))];

/**
 * The attributes of a button that `main.js` acts on.
 * @param {string} name
 * @param {string | number} subject
 * @returns {Attributes}
 */
export const action = (name, subject = "") => ({
  type: "button",
  "data-action": name,
  "data-subject": subject,
  "data-key": `${name}-${subject}`,
});
