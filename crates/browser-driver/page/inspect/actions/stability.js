// Whether an element is holding still. Watching costs frames, so it is done only where something could move it.
import { nextFrame } from '../../delay.js';
import { flatParent, lineage, safe, treeOf } from '../dom/safe.js';
import { boxOf, sameBox } from './geometry.js';

/** Frames stop in a background tab. */
const FRAME_TIMEOUT_MS = 50;
/** Long enough for a script that animates on a timer to take a step. */
const SHORTEST_WATCH_MS = 15;

const KEYFRAME_FIELDS = /^(?:offset|computedOffset|easing|composite)$/;
const PAINT_PROPERTIES = /^(?:opacity|color|visibility|filter|backdropFilter|clipPath|zIndex|(?:background|outline|fill|stroke|mask).*|.*(?:Color|Shadow|Radius))$/;
const TRANSFORM_PROPERTIES = /^(?:transform.*|translate|rotate|scale|perspective.*|offset.+)$/;

/**
 * Whether a running animation could move the element: one of layout anywhere, or of a transform around it.
 * @param {Element} element
 */
function isAnimated(element) {
  const around = new Set(lineage(element, flatParent));
  const trees = new Set(Array.from(around, treeOf));
  return [...trees].flatMap(tree => safe(tree).getAnimations()).some(({ playState, effect }) => {
    if (playState !== 'running' || !(effect instanceof KeyframeEffect)) return false;
    const carries = !!effect.target && !effect.pseudoElement && around.has(effect.target);
    return effect.getKeyframes().flatMap(Object.keys).some(property =>
      !KEYFRAME_FIELDS.test(property) && !PAINT_PROPERTIES.test(property) && (carries || !TRANSFORM_PROPERTIES.test(property)));
  });
}

/** Whether no script is about to run by itself. The tracker, in the page's own world, cancels this event to say so. */
function scriptsAreCalm() {
  return matchMedia('(scripting: none)').matches || !dispatchEvent(new Event('forge-mcp:calm', { cancelable: true }));
}

/** @param {Element} element */
export async function holdsStill(element) {
  const animated = isAnimated(element);
  // A child frame is also moved by its parent's scripts, so there a frame is always waited for.
  if (!animated && window === window.top && scriptsAreCalm()) return true;
  const box = boxOf(element);
  const start = performance.now();
  // An animation that has just been started only gets going with its second frame.
  for (let frames = 0; frames < (animated ? 3 : 1) || performance.now() - start < SHORTEST_WATCH_MS; frames++) {
    await nextFrame(FRAME_TIMEOUT_MS);
    if (!sameBox(box, boxOf(element))) return false;
  }
  return true;
}
