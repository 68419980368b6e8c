// Keeps the page in step with the server, and carries out what its buttons ask for.

import { address, part, visit } from "./address.js";
import { SERVE_AGAIN, forgetToken, get, hasToken, keepToken, listen, post, problemOf, signIn } from "./api.js";
import { banner } from "./banners.js";
import { charts } from "./charts.js";
import { claims, radar } from "./coordination.js";
import { action, byId, html, show, toggleFold } from "./dom.js";
import { askToCancel, closeDrawer, drawDrawer, drawerPath, refreshDrawer } from "./drawer.js";
import { fetchHistory, fillFilters, historyPage } from "./history.js";
import { figures, flakyTests, redPromote, rejections, targets } from "./lists.js";
import { readLog, showWholeLog } from "./log.js";
import { recentRuns } from "./runs.js";
import { searches } from "./searches.js";
import { train } from "./train.js";

/** @import { Claims, Entry, History, Problem, Radar, Runs, Stats, Status, Target } from "./types.js" */

const SECOND = 1000;
/** A runner that an enqueue has just started holds the lease within this time. */
const RUNNER_START = 2 * SECOND;
/** A request that is out for longer is said to be. */
const SLOW = 5 * SECOND;
const MOST_REJECTIONS = 200;

const view = {
  targets: /** @type {Target[]} */ ([]),
  /** Why the last button did nothing. */
  refusal: /** @type {Problem | null} */ (null),
  /** The action whose request is out. */
  pending: "",
  search: /** @type {number | null} */ (null),
  period: "24h",
  heardAt: 0,
  runnerMissedAt: 0,
};

/**
 * Keeps one part of the view fresh: soon after news, and now and then without, since a dead
 * runner or an edited file makes no event.
 * @template T
 * @param {string} name
 * @param {[number, number]} pace The least and the most seconds between two fetches.
 * @param {() => string} subject What is asked for. When it changes, the last answer is of no use. While it is empty, nothing is asked.
 * @param {() => Promise<T>} fetchPart
 */
function source(name, [soonest, latest], subject, fetchPart) {
  let [fetchedAt, isStale] = [-Infinity, true];
  /** @type {{ subject: string, isOut: boolean, value: T | null, fault: Problem | null }} */
  let last = { subject: "", isOut: false, value: null, fault: null };
  const current = () => (last.subject === subject() ? last : null);
  return {
    name,
    value: () => current()?.value ?? null,
    fault: () => current()?.fault ?? null,
    isSlow: () => last.isOut && performance.now() - fetchedAt > SLOW,
    expire(atOnce = false) {
      isStale = true;
      if (atOnce && !last.isOut) fetchedAt = -Infinity;
    },
    isDue() {
      const isOld = !last.isOut && performance.now() - fetchedAt >= (isStale ? soonest : latest) * SECOND;
      return subject() !== "" && (!current() || isOld);
    },
    async refresh() {
      last = { value: null, fault: null, ...current(), subject: subject(), isOut: true };
      const mine = last;
      [fetchedAt, isStale] = [performance.now(), false];
      try {
        Object.assign(mine, { value: await fetchPart(), fault: null });
      } catch (error) {
        mine.fault = explain(error);
      }
      mine.isOut = false;
      draw();
    },
  };
}

const target = () => part("target");
const always = () => "all";

async function fetchStatus() {
  /** @type {Status} */
  const all = await get("v1/status");
  Object.assign(view, { targets: all.targets, heardAt: Date.now() });
  /** @type {Status} */
  const status = target() ? await get("v1/status", { target: target() }) : all;
  view.runnerMissedAt = status.attention?.code === "no_runner" ? view.runnerMissedAt || Date.now() : 0;
  return status;
}

/** @returns {number[]} The open rejections that the status has only the ids of. */
function olderRejections() {
  const { unanswered = [], repairing = [], entries = [] } = status.value() ?? {};
  return [...unanswered, ...repairing].filter((id) => !entries.some((entry) => entry.id === id));
}

/** @returns {Promise<Entry[]>} */
async function fetchOlderRejections() {
  /** @type {History} */
  const page = await get("v1/entries", { state: "rejected", before: Math.max(...olderRejections()) + 1, limit: MOST_REJECTIONS });
  return page.entries;
}

const historyAsked = () => JSON.stringify([target(), part("search"), part("only"), part("pages"), view.targets[0]?.name]);

const status = source("the status", [0.3, 2], () => `of ${target()}`, fetchStatus);
const story = source("this story", [0.3, 1], drawerPath, refreshDrawer);
const sources = {
  status,
  story,
  log: source("the log", [0.3, 0.5], drawerPath, readLog),
  history: source("the history", [1, 10], historyAsked, () => fetchHistory(view.targets[0]?.name)),
  rejected: source("older rejections", [30, 60], () => olderRejections().join(), fetchOlderRejections),
  runs: source("the runs", [1, 5], () => `of ${target()}`, () => /** @type {Promise<Runs>} */ (get("v1/runs", { target: target() }))),
  claims: source("the claims", [1, 10], always, () => /** @type {Promise<Claims>} */ (get("v1/claims"))),
  radar: source("the radar", [10, 20], always, () => /** @type {Promise<Radar>} */ (get("v1/radar"))),
  stats: source("the figures", [5, 60], () => `${view.period} of ${target()}`, () =>
    /** @type {Promise<Stats>} */ (get("v1/stats", { since: view.period, target: target() })),
  ),
};

const expireAll = (atOnce = false) => Object.values(sources).forEach((one) => one.expire(atOnce));

/**
 * Says what went wrong, and signs out if it was the token.
 * @param {unknown} error
 */
function explain(error) {
  const problem = problemOf(error);
  if (problem.code !== "unauthorized") return problem;
  forgetToken();
  show("sign-in-problem", `Not signed in: ${problem.message}.`);
  return null;
}

function connection() {
  if (status.fault()?.code === "no_answer" || status.isSlow()) return "disconnected";
  return view.heardAt ? "live" : "connecting";
}

/** @param {Pick<typeof status, "name" | "fault" | "isSlow">[]} parts Those whose failures matter here. */
function troubles(parts) {
  const refusal = view.refusal && banner(view.refusal, "bad", { canBeDismissed: true });
  if (connection() === "disconnected") {
    const known = view.heardAt ? ` This is how things stood at ${new Date(view.heardAt).toLocaleTimeString()}.` : "";
    return [refusal, banner({ message: `The server does not answer; the page keeps trying.${known}`, hint: SERVE_AGAIN }, "bad")];
  }
  // One cause, such as an unknown target, may fail them all.
  const failed = parts.find((one) => one.fault());
  const [fault, slow] = [failed?.fault(), parts.find((one) => one.isSlow())];
  return [
    refusal,
    fault && banner({ ...fault, message: `Cannot show ${failed?.name}: ${fault.message}` }, "bad"),
    !fault && slow && banner({ message: `Still waiting for ${slow.name}.`, hint: "land status" }, "warning"),
  ];
}

/** @param {Status} shown */
function attention(shown) {
  const isPassing = view.runnerMissedAt > Date.now() - RUNNER_START;
  const isGrave = shown.attention?.stops_the_queue && shown.paused?.reason !== "manual";
  const run = shown.attention?.code === "promote_failed" ? redPromote(shown, sources.runs.value())?.id : undefined;
  return [
    // Unanswered rejections have a list of their own.
    shown.attention && shown.attention.code !== "unanswered" && !isPassing && banner(shown.attention, isGrave ? "bad" : "warning", { run }),
    view.targets.map(({ name, attention }) => name !== shown.main.branch && attention && banner({ ...attention, message: `${name}: ${attention.message}` }, "warning")),
  ];
}

/**
 * @param {Status} shown
 * @param {boolean} isLive
 */
function pauseButton(shown, isLive) {
  const [name, label, meanwhile] = shown.paused ? ["resume", "Resume", "Resuming…"] : ["pause", "Pause", "Pausing…"];
  const state = { "data-key": "pausing", class: shown.paused && "primary", "aria-disabled": (!isLive || view.pending !== "") && "true" };
  return html("button", { ...action(name), ...state }, view.pending === name ? meanwhile : label);
}

function draw() {
  const [shown, isSignedIn, isLive] = [status.value(), hasToken(), connection() === "live"];
  const [runs, stats] = [sources.runs.value(), sources.stats.value()];
  byId("sign-in").hidden = isSignedIn;
  byId("board").hidden = !isSignedIn || view.targets.length === 0;
  document.body.dataset.connection = connection();
  show("connection", isSignedIn && connection());
  const onBoard = [status, sources.history, sources.runs, sources.claims, sources.stats];
  show("banners", isSignedIn && [troubles(onBoard), isLive && shown && attention(shown)]);
  show("controls", isSignedIn && shown && pauseButton(shown, isLive));
  show("targets", targets(view.targets));
  // While nothing is heard, the clocks stand still.
  if (isSignedIn && shown && isLive) {
    document.title = `${shown.attention ? "! " : ""}${shown.repository} · land`;
    show("repository", shown.repository);
    show("figures", figures(shown, runs, stats, view.period));
    show("train", train(shown));
    show("rejections", rejections(shown, sources.rejected.value() ?? []));
    show("history-page", historyPage(sources.history.value(), shown));
    show("runs", recentRuns(runs));
    show("searches", searches(runs, view.search));
    show("flaky", flakyTests(stats, view.period));
    show("claims", claims(sources.claims.value()));
    show("radar", radar(sources.radar.fault()?.message ?? sources.radar.value(), view.targets));
    show("charts", charts(stats, view.period));
  }
  const page = { isSignedIn, isLive, isBusy: view.pending !== "", hasFailed: story.fault() !== null, targets: view.targets };
  drawDrawer(page, troubles([story, sources.log]));
}

/** @type {Record<string, (subject: string) => unknown>} What changes only the page. */
const controls = {
  close: closeDrawer,
  fold: toggleFold,
  ask: askToCancel,
  wholeLog: showWholeLog,
  dismiss: () => (view.refusal = null),
  search: (firstRun) => (view.search = firstRun ? Number(firstRun) : null),
  period: (period) => (view.period = period),
};

/** @type {Record<string, (subject: string) => Promise<unknown>>} What changes the queue. */
const commands = {
  cancel: (id) => post("v1/cancel", { entries: [Number(id)] }),
  pause: () => post("v1/pause", { reason: "from the dashboard", target: target() || null }),
  resume: () => post("v1/resume", { target: target() || null }),
};

/**
 * @param {string} name
 * @param {() => Promise<unknown>} command
 */
async function carryOut(name, command) {
  Object.assign(view, { pending: name, refusal: null });
  draw();
  try {
    await command();
  } catch (error) {
    const problem = explain(error);
    const outcome = problem?.code === "no_answer" ? `The request to ${name} may not have arrived` : `Cannot ${name}`;
    view.refusal = problem && { ...problem, message: `${outcome}: ${problem.message}` };
    draw();
  }
  // Until the button tells how things now stand, it takes no press.
  if (!view.refusal) await Promise.all([status.refresh(), story.refresh()]);
  view.pending = "";
}

document.addEventListener("click", async ({ target, detail: clicks }) => {
  const button = target instanceof Element ? target.closest("[data-action]") : null;
  if (!(button instanceof HTMLElement) || button.hasAttribute("aria-disabled")) return;
  const { action: name = "", subject = "" } = button.dataset;
  const command = commands[name];
  // The second click of a double click would meet the button that the first has brought.
  if (clicks > 1 && (command || name === "ask")) return;
  if (command) await carryOut(name, () => command(subject));
  else controls[name]?.(subject);
  draw();
});

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  keepToken(field.value);
  field.value = "";
  expireAll(true);
});

async function followAddress() {
  const invitation = part("code");
  if (invitation) {
    visit(address({ code: null }), "replaceState");
    await signIn(invitation).catch((error) => hasToken() || show("sign-in-problem", `Not signed in: ${problemOf(error).message}.`));
    expireAll(true);
  }
  fillFilters();
  draw();
}

/** A hidden tab listens to nothing: a browser has only six connections to a server for all its tabs. */
const isWatched = () => hasToken() && !document.hidden;

async function stayTuned() {
  for (;;) {
    if (isWatched()) {
      const hidden = new AbortController();
      document.addEventListener("visibilitychange", () => hidden.abort(), { signal: hidden.signal });
      // However the stream ends, the next fetch of the status tells why.
      await listen(expireAll, hidden.signal).catch(() => null);
      hidden.abort();
      status.expire(true);
    }
    await new Promise((resolve) => setTimeout(resolve, SECOND));
  }
}

addEventListener("popstate", followAddress);
await followAddress();
setInterval(() => isWatched() && Object.values(sources).forEach((one) => one.isDue() && one.refresh()), 100);
// A request that hangs draws nothing by itself.
setInterval(() => isWatched() && draw(), SECOND);
await stayTuned();
