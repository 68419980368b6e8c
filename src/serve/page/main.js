// Keeps the page in step with the server, and carries out what its buttons ask for.

import { Refusal, forgetToken, get, hasToken, keepToken, listen, post, signIn } from "./api.js";
import { charts } from "./charts.js";
import { claims, radar } from "./coordination.js";
import { action, byId, html, nextStep, show } from "./dom.js";
import { figures, recent } from "./lists.js";
import { searches } from "./searches.js";
import { chooseRun, closeStory, drawStory, openStory, refreshStory } from "./story.js";
import { train } from "./train.js";

/** @import { Problem, Radar, Runs, Stats, Status } from "./types.js" */

const SECOND = 1000;
/** A runner that an enqueue has just started holds the lease within this time. */
const RUNNER_START = 2 * SECOND;

const view = {
  connection: /** @type {"connecting" | "live" | "disconnected"} */ ("connecting"),
  status: /** @type {Status | null} */ (null),
  runs: /** @type {Runs | null} */ (null),
  stats: /** @type {Stats | null} */ (null),
  radar: /** @type {Radar | string | null} */ (null),
  /** Why the server cannot tell how things stand. */
  fault: /** @type {Problem | null} */ (null),
  /** Why the last button did nothing. */
  refusal: /** @type {Problem | null} */ (null),
  search: /** @type {number | null} */ (null),
  period: "24h",
  heardAt: 0,
  runnerMissedAt: 0,
};

/**
 * Keeps one part of the view fresh: soon after news, and now and then without, since a dead
 * runner or an edited file makes no event.
 * @param {number} soonest The least time between two fetches.
 * @param {number} latest The most.
 * @param {() => Promise<unknown>} fetchPart
 */
function source(soonest, latest, fetchPart) {
  let [fetchedAt, isStale, isBusy] = [-Infinity, true, false];
  return {
    expire(atOnce = false) {
      isStale = true;
      if (atOnce) fetchedAt = -Infinity;
    },
    async refreshIfDue() {
      if (isBusy || performance.now() - fetchedAt < (isStale ? soonest : latest)) return;
      [fetchedAt, isStale, isBusy] = [performance.now(), false, true];
      await fetchPart().catch(fail);
      isBusy = false;
      draw();
    },
  };
}

const sources = {
  status: source(300, 2 * SECOND, async () => {
    /** @type {Status} */
    const status = await get("v1/status");
    view.runnerMissedAt = status.attention?.code === "no_runner" ? view.runnerMissedAt || Date.now() : 0;
    Object.assign(view, { status, fault: null, connection: "live", heardAt: Date.now() });
  }),
  story: source(300, SECOND, refreshStory),
  runs: source(SECOND, 10 * SECOND, async () => (view.runs = await get("v1/runs"))),
  stats: source(5 * SECOND, 60 * SECOND, async () => (view.stats = await get(`v1/stats?since=${view.period}`))),
  radar: source(10 * SECOND, 20 * SECOND, async () => {
    view.radar = await /** @type {Promise<Radar>} */ (get("v1/radar")).catch((/** @type {Error} */ error) => error.message);
  }),
};

const expireAll = (atOnce = false) => Object.values(sources).forEach((one) => one.expire(atOnce));

/** @param {unknown} error */
function fail(error) {
  if (!(error instanceof Refusal)) {
    view.connection = "disconnected";
  } else if (error.problem.code === "unauthorized") {
    forgetToken();
    closeStory();
    show("sign-in-problem", `Not signed in: ${error.message}.`);
  } else {
    view.fault = error.problem;
  }
}

/** @type {(problem: Pick<Problem, "message" | "hint">, tone: string) => Element} */
const banner = ({ message, hint }, tone) =>
  html("div.banner", { "data-tone": tone }, html("p", {}, message), html("p", {}, nextStep(hint)));

function banners() {
  if (view.connection === "disconnected") {
    const known = view.heardAt ? ` This is how things stood at ${new Date(view.heardAt).toLocaleTimeString()}.` : "";
    return banner({ message: `The server does not answer; the page keeps trying.${known}`, hint: "land serve" }, "bad");
  }
  const attention = view.status?.attention;
  const isPassing = view.runnerMissedAt > Date.now() - RUNNER_START;
  const isGrave = attention?.stops_the_queue && view.status?.paused?.reason !== "manual";
  return [
    view.fault && banner(view.fault, "bad"),
    view.refusal && banner(view.refusal, "bad"),
    attention && !isPassing && banner(attention, isGrave ? "bad" : "warning"),
    view.status?.targets.slice(1).map(({ name, attention }) => attention && banner({ ...attention, message: `${name}: ${attention.message}` }, "warning")),
  ];
}

function draw() {
  const { status, connection } = view;
  const [isSignedIn, isLive] = [hasToken(), connection === "live"];
  byId("sign-in").hidden = isSignedIn;
  byId("board").hidden = !isSignedIn || !status;
  document.body.dataset.connection = connection;
  show("connection", isSignedIn && connection);
  show("banners", isSignedIn && banners());
  const [name, label] = status?.paused ? ["resume", "Resume"] : ["pause", "Pause"];
  const control = { ...action(name), "data-key": "pausing", class: status?.paused && "primary", disabled: !isLive };
  show("controls", isSignedIn && status && html("button", control, label));
  if (!isSignedIn) return;
  drawStory(isLive, view.refusal);
  // While nothing is heard, the clocks stand still.
  if (!status || !isLive) return;
  document.title = `${status.attention ? "! " : ""}${status.repository} · land`;
  show("repository", status.repository);
  show("figures", figures(status, view.stats, view.period));
  show("train", train(status));
  show("recent", recent(status));
  show("searches", searches(view.runs, view.search));
  show("charts", charts(view.stats, view.period));
  show("claims", claims(status));
  show("radar", radar(view.radar));
}

/** @type {Record<string, (subject: string) => unknown>} */
const actions = {
  open: openStory,
  close: closeStory,
  run: (id) => chooseRun(Number(id)),
  search: (firstRun) => (view.search = firstRun ? Number(firstRun) : null),
  period(period) {
    view.period = period;
    sources.stats.expire(true);
  },
  cancel: (id) => post("v1/cancel", { entries: [id] }),
  pause: () => post("v1/pause", { reason: "from the dashboard" }),
  resume: () => post("v1/resume", {}),
};

document.addEventListener("click", async ({ target }) => {
  const button = target instanceof Element ? target.closest("[data-action]") : null;
  if (!(button instanceof HTMLElement)) return;
  view.refusal = null;
  try {
    await actions[button.dataset.action ?? ""]?.(button.dataset.subject ?? "");
  } catch (error) {
    if (error instanceof Refusal) view.refusal = error.problem;
    else fail(error);
  }
  sources.status.expire(true);
  sources.story.expire(true);
  draw();
});

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  keepToken(field.value);
  field.value = "";
  expireAll(true);
});

async function acceptInvitation() {
  const invitation = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!invitation) return;
  history.replaceState(null, "", location.pathname);
  await signIn(invitation).catch((error) => hasToken() || fail(error));
  expireAll(true);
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
      sources.status.expire(true);
    }
    await new Promise((resolve) => setTimeout(resolve, SECOND));
  }
}

addEventListener("hashchange", acceptInvitation);
await acceptInvitation();
draw();
setInterval(() => isWatched() && Object.values(sources).forEach((one) => one.refreshIfDue()), 100);
await stayTuned();
