// The drawer, which holds the entry or the run that the address names.

import { address, part, visit } from "./address.js";
import { get } from "./api.js";
import { banner } from "./banners.js";
import { byId, empty, focus, html, isUnfolded, show } from "./dom.js";
import { mark } from "./lists.js";
import { chooseLog, logHeading } from "./log.js";
import { entryStory, runStory, wholeFixLog } from "./story.js";

/** @import { Content } from "./dom.js" */
/** @import { RunStory, Story, Target } from "./types.js" */

const drawer = /** @type {HTMLDialogElement} */ (byId("story"));

/** @type {{ path: string, story: Story | RunStory } | null} */
let held = null;
/** The entry whose cancelling waits for a yes. */
let asked = "";
/** The key of the link that opened it, which gets the focus back. */
let opener = /** @type {string | null} */ (null);

export const closeDrawer = () => visit(address({ entry: null, run: null }));

/** @param {string} entry None takes the question back. */
export const askToCancel = (entry) => (asked = entry);

drawer.addEventListener("cancel", closeDrawer);
// A press on the backdrop has the dialog itself as its target, and lies to its left.
drawer.addEventListener("pointerdown", (event) => {
  if (event.target === drawer && event.clientX < drawer.getBoundingClientRect().left) closeDrawer();
});

/** Where the API has what the address names. It is empty if that is nothing. */
export function drawerPath() {
  const [entry, run] = [part("entry"), part("run")];
  if (entry) return `v1/entries/${encodeURIComponent(/^\d+$/.test(entry) ? `#${entry}` : entry)}`;
  return run && `v1/runs/${encodeURIComponent(run)}`;
}

const currentStory = () => (held?.path === drawerPath() ? held.story : null);

/** The run that was chosen, or else the one that the verdict rests on, or else the latest. */
function shownRun() {
  const story = currentStory();
  if (!story || "run" in story) return story?.run;
  const { entry, runs } = story;
  return runs.find(({ id }) => String(id) === part("run")) ?? runs.find(({ log }) => log === entry.log) ?? runs.at(-1);
}

export async function refreshDrawer() {
  const [path, known] = [drawerPath(), currentStory()];
  if (path) held = { path, story: await get(path, { log: Boolean(known && "entry" in known && isUnfolded(wholeFixLog(known.entry.id))) }) };
  chooseLog(shownRun()?.id ?? null);
}

/**
 * @param {{ isSignedIn: boolean, isLive: boolean, isBusy: boolean, hasFailed: boolean, targets: Target[] }} page
 * @param {Content} banners What the page would show above its board, which the drawer covers.
 */
export function drawDrawer({ isSignedIn, isLive, isBusy, hasFailed, targets }, banners) {
  const [story, run] = [currentStory(), shownRun()];
  chooseLog(run?.id ?? null);
  if (!isSignedIn || !drawerPath()) {
    asked = "";
    if (drawer.open) {
      drawer.close();
      focus(byId("board"), opener);
    }
    return;
  }
  const entry = story && "entry" in story ? story.entry : null;
  const attention = targets.find(({ name }) => name === entry?.target)?.attention;
  const scene = { isLive, isBusy, hasRunner: attention?.code !== "no_runner", isAsking: asked === String(entry?.id) };
  const title = part("entry") ? `Entry ${part("entry")}` : `Run ${part("run")}`;
  show("story-title", entry ? [mark(entry), entry.branch, html("span.quiet", {}, `#${entry.id}`)] : title);
  show("story-banners", banners, isLive && entry?.settled_at === null && attention?.stops_the_queue && banner(attention, "warning"));
  if (story) show("story-facts", "run" in story ? runStory(story, scene) : entryStory(story, run, scene), run && logHeading(run));
  else show("story-facts", !hasFailed && empty("Loading…"));
  if (!drawer.open) {
    opener = document.activeElement?.getAttribute("data-key") ?? null;
    drawer.showModal();
  }
}
