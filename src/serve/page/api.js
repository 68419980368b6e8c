// Talking to `land serve`. The token is kept in local storage, which unlike a cookie is private to this port.

/** @import { Problem } from "./types.js" */

const TOKEN_KEY = "land-token";
const PATIENCE_SECONDS = 20;

/** The server answered, and said no. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.message);
    this.problem = problem;
  }
}

export const hasToken = () => localStorage.getItem(TOKEN_KEY) !== null;
export const forgetToken = () => localStorage.removeItem(TOKEN_KEY);

/** @param {string} token */
export const keepToken = (token) => localStorage.setItem(TOKEN_KEY, encodeURIComponent(token.trim()));

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function send(path, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN_KEY)}`, "Content-Type": "application/json" };
  const response = await fetch(path, { ...options, headers });
  if (response.ok) return response;
  // A proxy in between has its own way of saying no.
  const reply = await response.json().catch(() => null);
  throw new Refusal(reply?.error ?? { code: "http", message: `the answer was HTTP status ${response.status}`, hint: "land doctor" });
}

/**
 * @template T
 * @param {string} path
 * @param {Record<string, string | number | boolean | undefined>} query Empty values are left out.
 * @returns {Promise<T>}
 */
export async function get(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const url = given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
  return (await send(url, { signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000) })).json();
}

/**
 * @param {string} path
 * @param {object} body
 */
export const post = (path, body) =>
  send(path, { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000) });

/** The command that brings the server back where this page looks for it. */
export const SERVE_AGAIN = `land serve --port ${location.port}`;

/**
 * @param {unknown} error Of `get` or `post`.
 * @returns {Problem}
 */
export function problemOf(error) {
  if (error instanceof Refusal) return error.problem;
  return error instanceof DOMException && error.name === "TimeoutError"
    ? { code: "no_answer", message: `the server gave no answer in ${PATIENCE_SECONDS} seconds`, hint: "land status" }
    : { code: "no_answer", message: "the server could not be reached", hint: SERVE_AGAIN };
}

/** @param {string} code The one-time code of a sign-in link. */
export async function signIn(code) {
  keepToken((await (await post("sign-in", { code })).json()).token);
}

/**
 * Calls `onNews` whenever the record may have grown, until the stream ends.
 * `EventSource` cannot send a token, and the page needs only to know that something happened.
 * @param {() => void} onNews
 * @param {AbortSignal} signal
 */
export async function listen(onNews, signal) {
  const reader = (await send("v1/events/stream", { signal })).body?.getReader();
  while (reader && !(await reader.read()).done) onNews();
}
