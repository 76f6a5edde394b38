// The tracker that tells the driver when an action is over. It runs in the page's own world, before the page's scripts,
// because only there can it see the timers and requests that they start.
import { outdateFrame, watchFrames } from './frames.js';
import { ledger, native } from './ledger.js';
import { muteConsole } from './mute.js';
import { untilQuiet } from './quiet.js';
import { watchRequests } from './requests.js';
import { timersAreCalm, watchTimers } from './timers.js';

/** A document that nobody asks about stops keeping count after this long. */
const UNWATCHED_MS = 30_000;

const seen = { since: 0, download: false, scroll: false, drag: /** @type {Event | undefined} */ (undefined) };
let unwatch = 0;

function stopWatching() {
  ledger.watching = false;
  ledger.pending.clear();
}

function startWatching() {
  ledger.watching = true;
  native.clearTimeout(unwatch);
  unwatch = native.setTimeout(stopWatching, UNWATCHED_MS);
}

export const api = Object.freeze({
  /** Starts a new action. All work that is pending now becomes background. */
  begin() {
    ledger.action++;
    ledger.pending.clear();
    outdateFrame();
    Object.assign(seen, { since: native.now(), download: false, scroll: false });
    startWatching();
  },

  /** @param {import('./quiet.js').Limits} limits */
  async settle(limits) {
    await untilQuiet(limits, seen.since, () => {
      const { scroll } = seen;
      seen.scroll = false;
      return scroll;
    });
    return { download: seen.download };
  },

  mute: muteConsole,

  /** Whether the page has let a drag start since this was last asked. */
  dragStarted() {
    const { drag } = seen;
    seen.drag = undefined;
    return drag !== undefined && !drag.defaultPrevented;
  },
});

if (!('__forgeActivity' in window)) {
  Object.defineProperty(window, '__forgeActivity', { value: api });
  watchTimers();
  watchRequests();
  watchFrames();
  startWatching();
  // The isolated world asks this before it aims, and so needs no round trip through the driver.
  addEventListener('forge-mcp:calm', (event) => timersAreCalm() && event.preventDefault());
  addEventListener('dragstart', (event) => (seen.drag = event), true);
  addEventListener('scroll', () => (seen.scroll = true), { capture: true, passive: true });
  /** @type {any} */ (window).navigation?.addEventListener('navigate', (/** @type {any} */ event) => {
    seen.download ||= event.downloadRequest !== null;
  });
}
