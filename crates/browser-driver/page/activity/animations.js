// Which transitions and animations an answer waits for.
import { FRAME_TIMEOUT_MS } from './frames.js';
import { native } from './ledger.js';

/** Changes of these cannot show in a snapshot, and pages do not wait for them. */
const PAINT_ONLY = /color|shadow|^(background|outline|fill|stroke|filter|text-decoration|border-.*radius)/;
/** How late an animation that is already waited for may turn out to end. A busy page is slow to get one going. */
const OVERRUN_MS = 500;

const { getAnimations } = Document.prototype;

/**
 * @param {number} since when the action began
 * @returns {(horizon: number) => number} when the last of its animations that end by `horizon` does so, or 0
 */
export function followAnimations(since) {
  const followed = new WeakSet();
  return (horizon) => {
    let last = 0;
    for (const animation of native.apply(getAnimations, document, [])) {
      if (animation.playState !== 'running' || Number(animation.startTime ?? since) < since - FRAME_TIMEOUT_MS) continue;
      if (animation instanceof CSSTransition && PAINT_ONLY.test(animation.transitionProperty)) continue;
      const end = native.now() + Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime);
      // One that is just as long as the settle time counts: half a second is a common length for both.
      if (end <= horizon + (followed.has(animation) ? OVERRUN_MS : FRAME_TIMEOUT_MS)) {
        followed.add(animation);
        last = Math.max(last, end);
      }
    }
    return last;
  };
}
