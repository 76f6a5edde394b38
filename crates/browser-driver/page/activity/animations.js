// Which transitions and animations an answer waits for.
import { getterOf, native, unbound, withOwnMethods } from './builtins.js';
import { FRAME_TIMEOUT_MS, eachShadowRoot } from './frames.js';
import { isBuiltIn } from './hooks.js';

/** Changes of these cannot show in a snapshot, unless the page listens for their end. */
const PAINT_ONLY = /color|shadow|^(background|outline|fill|stroke|filter|text-decoration|border-.*radius)/;
/** How late an animation that is already waited for may turn out to end. A busy page is slow to get one going. */
const OVERRUN_MS = 500;

const documentAnimations = unbound(Document.prototype.getAnimations);
const shadowAnimations = unbound(ShadowRoot.prototype.getAnimations);
const slotOf = getterOf(Element.prototype, 'assignedSlot');
const parentOf = getterOf(Node.prototype, 'parentNode');
const SHADOW_ROOTS = ShadowRoot.prototype;
/** @type {WeakSet<Animation>} */
const followed = withOwnMethods(new WeakSet());

/** @typedef {(target: EventTarget) => Record<string, unknown>} ListenersOf the function that the console has for this */

/**
 * @param {Animation} animation
 * @param {ListenersOf} listenersOf
 */
function endIsHeard(animation, listenersOf) {
  /** @type {any} */
  let node = /** @type {KeyframeEffect} */ (animation.effect).target;
  while (node && node !== document && !listenersOf(node).transitionend) {
    node = native.inherits(SHADOW_ROOTS, node) ? node.host : (slotOf(node) ?? parentOf(node));
  }
  return node === document ? !!(listenersOf(document).transitionend ?? listenersOf(window).transitionend) : !!node;
}

/**
 * When the last of the running animations that end by `horizon` does so, or 0.
 * @param {number} horizon
 * @param {ListenersOf} [listenersOf]
 */
export function animationsEnd(horizon, listenersOf) {
  let last = 0;
  /** @param {(Animation & { transitionProperty?: string })[]} animations */
  const consider = (animations) => {
    for (let index = 0; index < animations.length; index++) {
      const animation = animations[index];
      if (animation.playState !== 'running') continue;
      const left = +(animation.effect?.getComputedTiming().endTime ?? 0) - +(animation.currentTime ?? 0);
      const end = native.now() + (animation.playbackRate < 0 ? -(animation.currentTime ?? 0) : left) / animation.playbackRate;
      // One that is just as long as the settle time counts: half a second is a common length for both.
      if (!(end <= horizon + (followed.has(animation) ? OVERRUN_MS : FRAME_TIMEOUT_MS))) continue;
      const isPaint = native.test(PAINT_ONLY, animation.transitionProperty ?? '');
      if (isPaint && !(listenersOf && isBuiltIn(listenersOf) && endIsHeard(animation, listenersOf))) continue;
      followed.add(animation);
      last = native.max(last, end);
    }
  };
  consider(documentAnimations(document));
  eachShadowRoot((root) => consider(shadowAnimations(root)));
  return last;
}
