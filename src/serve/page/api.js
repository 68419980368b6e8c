// Talking to `land serve`. The token is kept in local storage, which unlike a cookie is private to this port.

/** @import { Problem } from "./types.js" */

const TOKEN_KEY = "land-token";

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
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

/**
 * @template T
 * @param {string} path
 * @returns {Promise<T>}
 */
export const get = async (path) => (await send(path, { signal: AbortSignal.timeout(20_000) })).json();

/**
 * @param {string} path
 * @param {object} body
 */
export const post = (path, body) => send(path, { method: "POST", body: JSON.stringify(body) });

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
