// Waits until the work of the current action is over.
import { animationsEnd } from './animations.js';
import { bare, native } from './builtins.js';
import { FRAME_TIMEOUT_MS, hasUnwatchedTrees, hoverLags, isDrawn, nextFrame, noteChange, observeChanges } from './frames.js';
import { isAwaited, ledger } from './ledger.js';

/**
 * @typedef {object} Limits
 * @property {number} window timers and replies count for this many milliseconds from now
 * @property {boolean} draw whether to wait for the frame that shows the result
 */

/** Resolves once the tasks that are already queued, and those that they queue, have run. */
function queuedTasks() {
  return new native.Promise((resolve) => {
    const timer = native.setTimeout(resolve, native.postTask ? FRAME_TIMEOUT_MS : 0);
    native.postTask?.(() => resolve(native.clearTimeout(timer)), bare({ priority: 'background' }));
  });
}

/**
 * Until when the pending work may be waited for, or 0 if there is none.
 * @param {number} start
 * @param {number} horizon
 */
function workDeadline(start, horizon) {
  let latest = 0;
  ledger.pending.forEach((work) => {
    if (work.at > horizon || !isAwaited(work, start)) return;
    // A timer that is due just inside the window gets the moment that it needs to run.
    latest = native.max(latest, work.kind === 'timer' ? horizon + FRAME_TIMEOUT_MS : horizon);
  });
  return latest;
}

/**
 * @param {Limits} limits
 * @param {() => boolean} scrolled tells whether anything has scrolled since it was last asked
 * @param {import('./animations.js').ListenersOf} [listenersOf]
 * @returns {Promise<boolean>} whether there was anything to wait for
 */
export async function untilQuiet(limits, scrolled, listenersOf) {
  const { action } = ledger;
  const start = native.now();
  const horizon = start + limits.window;
  let wake = () => {};
  const onProgress = (ledger.onProgress = () => wake());
  // Only once, because some elements never count as hovered.
  let hoverChecks = 1;
  const lags = () => (scrolled() || (hoverChecks-- > 0 && hoverLags())) && native.now() < horizon;

  let hasWaited = false;
  let drawn = !limits.draw;
  ledger.isActing = true;
  observeChanges();
  try {
    while (ledger.action === action) {
      await queuedTasks();
      if (hasUnwatchedTrees()) noteChange();
      // Animations that the input starts begin with the next frame, so the time until then does not count against the
      // limit.
      const lost = hasWaited ? 0 : native.min(native.now() - start, limits.window);
      let until = workDeadline(start, horizon);
      if (until <= native.now() && limits.draw) until = animationsEnd(horizon + lost, listenersOf);
      if (until > native.now()) {
        hasWaited = true;
        await new native.Promise((resolve) => {
          const timer = native.setTimeout(resolve, until - native.now());
          wake = () => resolve(native.clearTimeout(timer));
        });
        drawn = false;
      } else if (!limits.draw || ((drawn || (!hasWaited && isDrawn())) && !lags())) {
        break;
      } else {
        // Events that are delivered in a frame may start more work.
        await nextFrame();
        drawn = true;
      }
    }
  } finally {
    if (ledger.onProgress === onProgress) ledger.onProgress = undefined;
    if (ledger.action === action) ledger.isActing = false;
  }
  return hasWaited;
}
