// The one copy of the reader's state. It comes in a stream of a line a second or more, so silence itself shows.
//
// The page listens only while someone looks at it. A forgotten tab thus lets the LEDs rest and its session expire.

import { Failure, giveUp, watch } from "./api.js";

const SILENT_MS = 4000;
const LOST_MS = 15_000;
const FORGOTTEN_MS = 10 * 60_000;
const RECONNECT_MS = 500;

// `link` is "live", "silent" or "paused". Unless it is live, `status` is what was heard at `heardAt`.
export const state = { link: "paused", status: null, heardAt: 0 };

const followers = [];
let stream = null;
let listeningSince = 0;
let touchedAt = Date.now();

export const follow = (follower) => followers.push(follower);
export const sleep = (ms) => new Promise((resume) => setTimeout(resume, ms));
export const isLive = () => state.link === "live";

const isWatched = () => !document.hidden && Date.now() - touchedAt < FORGOTTEN_MS;

function announce(link) {
  state.link = link;
  for (const follower of followers) follower(state);
}

function hear(status) {
  Object.assign(state, { status, heardAt: Date.now() });
  announce("live");
}

function check() {
  if (!isWatched()) {
    stream?.abort();
    listeningSince = Date.now();
    if (state.link !== "paused") announce("paused");
    return;
  }
  const quietMs = Date.now() - Math.max(state.heardAt, listeningSince);
  if (quietMs > SILENT_MS && state.link !== "silent") announce("silent");
  if (quietMs > LOST_MS) {
    listeningSince = Date.now();
    giveUp();
  }
}

export async function listen() {
  for (const event of ["pointerdown", "pointermove", "keydown", "wheel", "focus"]) {
    addEventListener(event, () => (touchedAt = Date.now()), { passive: true });
  }
  document.addEventListener("visibilitychange", () => {
    touchedAt = listeningSince = Date.now();
    check();
  });
  listeningSince = Date.now();
  setInterval(check, 250);
  for (; ; await sleep(RECONNECT_MS)) {
    if (!isWatched()) continue;
    stream = new AbortController();
    await watch(hear, stream.signal).catch((error) => error instanceof Failure || reportError(error));
  }
}

// Keeps a page's list current. `load` runs whenever the page is in view and the register or the minute has
// changed, and never twice at once. Gives a function that asks for a load now, as after a change of filter.
export function keepCurrent(page, load) {
  let loaded = null;
  let loading = null;
  const version = () => {
    const { last_change, last_line, clock } = state.status.records ?? {};
    return [last_change, last_line, clock?.time.slice(0, 16)].join();
  };
  async function run() {
    while (!page.hidden && isLive() && loaded !== version()) {
      loaded = version();
      if (!(await load())) return (loaded = null);
    }
  }
  const catchUp = () => (loading ??= run().finally(() => (loading = null)));
  follow(() => (page.hidden ? (loaded = null) : catchUp()));
  return () => {
    loaded = null;
    return catchUp();
  };
}
