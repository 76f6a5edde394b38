// Which element an action is really about, and whether it is ready for it.
import { isDisabled } from '../aria/states.js';
import { factsOf, survey } from '../dom/facts.js';
import { safe } from '../dom/safe.js';
import { isVisible } from '../dom/visibility.js';
import { findOne } from '../selectors/find.js';

/** @typedef {{ wait: string }} Wait Why this attempt cannot go ahead. */

/** @type {Wait} */
export const MISSING = { wait: 'missing' };

/** @param {string} selector */
export function findStrictly(selector) {
  return survey(() => findOne(selector, true));
}

/** @param {Element} element */
export function isRichText(element) {
  return element instanceof HTMLElement && safe(element).isContentEditable;
}

/**
 * A field stands for itself; anything else for the nearest match of `css` around it.
 * @param {Element} element
 * @param {string} css
 */
function widenTo(element, css) {
  return safe(element).matches('input, textarea, select') || isRichText(element) ? element : safe(element).closest(css) ?? element;
}

/**
 * What a click on the element activates. A hit anywhere in it is as good.
 * @param {Element} element
 */
export function clickReceiver(element) {
  return widenTo(element, 'a, button, [role=button], [role=link]');
}

/**
 * The control that the element is a part or the label of.
 * @param {Element} element
 */
export function controlFor(element) {
  const widened = widenTo(element, 'button, [role=button], [role=checkbox], [role=radio]');
  const interactive = 'a, button, input, select, textarea, [role=button], [role=checkbox], [role=link], [role=radio]';
  if (safe(widened).matches(interactive) || isRichText(widened)) return widened;
  return safe(widened).closest('label')?.control ?? widened;
}

/**
 * @param {Element} element
 * @param {boolean} mustBeEnabled
 * @returns {Wait | null}
 */
export function unreadiness(element, mustBeEnabled) {
  if (!safe(element).isConnected) return MISSING;
  return survey(() => {
    if (!isVisible(factsOf(element))) return { wait: 'element is not visible' };
    return mustBeEnabled && isDisabled(factsOf(controlFor(element))) ? { wait: 'element is not enabled' } : null;
  });
}
