// Waits until the work of the current action is over.
import { followAnimations } from './animations.js';
import { FRAME_TIMEOUT_MS, hoverLags, isDrawn, nextFrame, outdateFrame } from './frames.js';
import { ledger, native } from './ledger.js';

/**
 * @typedef {object} Limits all in milliseconds from now
 * @property {number} window timers and replies count until then, and requests that begin by then are seen to the end
 * @property {number} afterRequest the end of such a request opens another window of this length
 * @property {number} requestLimit the longest wait for such requests
 * @property {boolean} draw whether to wait for the frame that shows the result
 */

const postTask = /** @type {any} */ (window).scheduler?.postTask.bind(/** @type {any} */ (window).scheduler);

/** Resolves once the tasks that are already queued, and those that they queue, have run. */
function queuedTasks() {
  return new native.Promise((resolve) => {
    const timer = native.setTimeout(resolve, postTask ? FRAME_TIMEOUT_MS : 0);
    postTask?.(() => resolve(native.clearTimeout(timer)), { priority: 'background' });
  });
}

/**
 * @param {Limits} limits
 * @param {number} since when the action began
 * @param {() => boolean} scrolled tells whether anything has scrolled since it was last asked
 */
export async function untilQuiet(limits, since, scrolled) {
  const { action } = ledger;
  const start = native.now();
  const firstWindow = start + limits.window;
  let horizon = firstWindow;
  let wake = () => {};
  /** @type {(work: import('./ledger.js').Work) => void} */
  const onEnd = (ledger.onEnd = (work) => {
    if (work.kind === 'request' && work.at <= firstWindow) horizon = Math.max(horizon, native.now() + limits.afterRequest);
    wake();
  });
  /** Until when the pending work may be waited for. In the past, if there is none. */
  const deadline = () => {
    let latest = 0;
    for (const { kind, at } of ledger.pending) {
      if (kind === 'request' && at <= firstWindow) latest = Math.max(latest, start + limits.requestLimit);
      // A timer that is due just inside the window gets the moment that it needs to run.
      else if (at <= horizon) latest = Math.max(latest, kind === 'timer' ? horizon + FRAME_TIMEOUT_MS : horizon);
    }
    return latest;
  };

  // Only once, because some elements never count as hovered.
  let hoverChecks = 1;
  const lags = () => (scrolled() || (hoverChecks-- > 0 && hoverLags())) && native.now() < horizon;

  const animationsEnd = followAnimations(since);
  let hasWaited = false;
  let drawn = !limits.draw;
  while (ledger.action === action) {
    await queuedTasks();
    // What the input sets moving only starts with a frame, so the time until then is not held against it.
    const lost = hasWaited ? 0 : Math.min(native.now() - start, limits.window);
    const until = deadline() > native.now() ? deadline() : limits.draw && animationsEnd(horizon + lost);
    if (until && until > native.now()) {
      hasWaited = true;
      await new native.Promise((resolve) => {
        const timer = native.setTimeout(resolve, until - native.now());
        wake = () => resolve(native.clearTimeout(timer));
      });
      drawn = !limits.draw;
      outdateFrame();
    } else if ((drawn || isDrawn()) && !(limits.draw && lags())) {
      break;
    } else {
      // What catches up in a frame may start more work.
      await nextFrame();
      drawn = true;
    }
  }
  if (ledger.onEnd === onEnd) ledger.onEnd = undefined;
}
