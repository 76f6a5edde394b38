// One attempt at getting an element ready for the pointer or a screenshot.
import { nextFrame } from '../../delay.js';
import { safe } from '../dom/safe.js';
import { boxOf, onScreen, placeOfArea, pointAt, pointInView } from './geometry.js';
import { postGuard, removeGuard } from './guard.js';
import { isOpaqueAt, obstruction } from './hit.js';
import { scrollIntoSight } from './scroll.js';
import { holdsStill } from './stability.js';
import { plainPointOf, standInFor } from './stand-in.js';
import { MISSING, clickReceiver, findStrictly, unreadiness, waitBecause } from './subject.js';
/** @import { Point } from './geometry.js' */

/** Frames stop in a background tab. */
const REDRAW_LIMIT_MS = 50;
const MOST_HANDLE_CANDIDATES = 200;

/**
 * @param {Element} element
 * @param {boolean} enabled
 */
async function unsteadiness(element, enabled) {
  const early = unreadiness(element, enabled);
  if (early) return early;
  const still = await holdsStill(element);
  // The page's scripts may have run meanwhile.
  return unreadiness(element, enabled) ?? (still ? null : waitBecause('moving'));
}

/**
 * @typedef {object} AimOptions
 * @property {string} selector
 * @property {boolean} [enabled]
 * @property {number} [attempt]
 * @property {'click' | 'hover' | null} [guard]
 * @property {Point | null} [at] The point, in fractions of the element's box.
 * @property {boolean} [takesHandle] True to aim at the part by which the element is dragged.
 */

/**
 * The one part of an item that its cursor or its markup offers for dragging, or else the item.
 * @param {Element} item
 */
function dragHandleOf(item) {
  const isHandle = (/** @type {Element} */ it) =>
    /grab|move|all-scroll/.test(getComputedStyle(it).cursor) ||
    safe(it).matches('[draggable=true]:not(a, img), [aria-roledescription][tabindex]');
  if (isHandle(item)) return item;
  const handles = [...safe(item).querySelectorAll('*')]
    .slice(0, MOST_HANDLE_CANDIDATES)
    .filter(it => isHandle(it) && safe(it).checkVisibility());
  return handles.length && handles.every(it => safe(handles[0]).contains(it)) ? handles[0] : item;
}

/** @param {AimOptions} options */
export async function aimAt(options) {
  removeGuard();
  const found = findStrictly(options.selector);
  if (!found) return MISSING;
  const area = found instanceof HTMLAreaElement ? placeOfArea(found) : null;
  const element = area?.image ?? (options.takesHandle ? dragHandleOf(found) : found);
  const at = area?.at ?? options.at;
  const direct = await aimAtElement(
    element,
    options,
    at ? () => pointAt(element, at) : pointInView,
    area ? found : undefined,
  );
  if (!('wait' in direct)) return direct;
  const standIn = standInFor(element);
  if (!standIn || (options.enabled && safe(element).matches(':disabled'))) return direct;
  return aimAtElement(standIn, options, () => (at ? pointAt(standIn, at) : plainPointOf(standIn)));
}

/**
 * @param {Element} element
 * @param {AimOptions} options
 * @param {typeof pointInView} choosePoint
 * @param {Element} [receiver] What the point has to hit.
 */
async function aimAtElement(element, { enabled, attempt, guard }, choosePoint, receiver = clickReceiver(element)) {
  const wait = await unsteadiness(element, !!enabled);
  if (wait) return wait;
  const scrolled = scrollIntoSight(element, attempt ?? 0);
  if (scrolled) {
    // The page hears of the scroll in its next frame, and a virtual list then draws its rows anew.
    await nextFrame(REDRAW_LIMIT_MS);
    const redrawn = await unsteadiness(element, !!enabled);
    if (redrawn) return redrawn;
  }
  const point = choosePoint(element);
  if (!point) return waitBecause('outsideViewport');
  const obstacle = obstruction(receiver, point);
  if (obstacle) return obstacle;
  if (guard) postGuard(receiver, guard, isOpaqueAt(receiver, point));
  return { point, onScreen: onScreen(point), scrolled };
}

/**
 * Where a drag ends. What is dragged, or the page's own mask, may cover that point.
 * @param {{ selector: string, at?: Point | null, scrolls: boolean }} options
 */
export function locateDrop({ selector, at, scrolls }) {
  const element = findStrictly(selector);
  if (!element) return MISSING;
  const wait = unreadiness(element, false);
  if (wait) return wait;
  if (scrolls) scrollIntoSight(element, 0);
  const point = at ? pointAt(element, at) : pointInView(element);
  // Before the button is down, a point that misses the element has been scrolled out of its pane.
  return point && (scrolls || !obstruction(element, point))
    ? { onScreen: onScreen(point) }
    : waitBecause('outsideViewport');
}

/** @param {{ selector: string }} options */
export async function revealElement({ selector }) {
  const element = findStrictly(selector);
  if (!element) return MISSING;
  const wait = await unsteadiness(element, false);
  if (wait) return wait;
  scrollIntoSight(element, 0);
  return { box: boxOf(element) };
}
