// One attempt at getting an element ready for the pointer or a screenshot.
import { safe } from '../dom/safe.js';
import { boxOf, onScreen, pointInView } from './geometry.js';
import { postGuard, removeGuard } from './guard.js';
import { isOpaqueAt, obstruction } from './hit.js';
import { labelInFrontOf, plainPointOf } from './label.js';
import { scrollIntoSight } from './scroll.js';
import { holdsStill } from './stability.js';
import { MISSING, clickReceiver, findStrictly, unreadiness, waitBecause } from './subject.js';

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

/** @typedef {{ selector: string, enabled?: boolean, attempt?: number, guard?: 'click' | 'hover' | null }} AimOptions */

/** @param {AimOptions} options */
export async function aimAt(options) {
  removeGuard();
  const element = findStrictly(options.selector);
  if (!element) return MISSING;
  const direct = await aimAtElement(element, options, pointInView);
  if (!('wait' in direct)) return direct;
  const label = labelInFrontOf(element);
  if (!label || (options.enabled && safe(element).matches(':disabled'))) return direct;
  return aimAtElement(label, options, () => plainPointOf(label));
}

/**
 * @param {Element} element
 * @param {AimOptions} options
 * @param {typeof pointInView} choosePoint
 */
async function aimAtElement(element, { enabled, attempt, guard }, choosePoint) {
  const wait = await unsteadiness(element, !!enabled);
  if (wait) return wait;
  const scrolled = scrollIntoSight(element, attempt ?? 0);
  const point = choosePoint(element);
  if (!point) return waitBecause('outsideViewport');
  const receiver = clickReceiver(element);
  const obstacle = obstruction(receiver, point);
  if (obstacle) return obstacle;
  if (guard) postGuard(receiver, guard, isOpaqueAt(receiver, point));
  return { point, onScreen: onScreen(point), scrolled };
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
