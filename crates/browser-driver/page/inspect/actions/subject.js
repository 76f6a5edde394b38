// "The element that an action is for" in docs/locators.md, and whether that element is ready.
import { isDisabled } from '../aria/states.js';
import { factsOf, survey } from '../dom/facts.js';
import { safe } from '../dom/safe.js';
import { isVisible } from '../dom/visibility.js';
import { findOne } from '../selectors/find.js';

/**
 * Why an attempt cannot go ahead. The driver's `NotReady` puts it into words.
 * @typedef {'missing' | 'hidden' | 'disabled' | 'readOnly' | 'moving' | 'outsideViewport' | 'optionDisabled' | 'optionMissing'} State
 * @typedef {{ wait: State | { covered: { by: string, within: string | null } } }} Wait
 */

const BUTTON_CSS = 'button, [role=button]';
const LINK_CSS = 'a, [role=link]';
const TICK_CSS = '[role=checkbox], [role=radio]';

/** @type {(state: State) => Wait} */
export const waitBecause = state => ({ wait: state });
export const MISSING = waitBecause('missing');

/** @param {string} selector */
export function findStrictly(selector) {
  return survey(() => findOne(selector, true));
}

/** @param {Element} element */
export function isRichText(element) {
  return element instanceof HTMLElement && safe(element).isContentEditable;
}

/**
 * The element, if it takes text or a choice itself.
 * @param {Element} element
 */
function asOwnField(element) {
  return safe(element).matches('input, textarea, select') || isRichText(element) ? element : null;
}

/**
 * The element that a click on this one activates. A click may land anywhere in it.
 * @param {Element} element
 */
export function clickReceiver(element) {
  return asOwnField(element) ?? safe(element).closest(`${BUTTON_CSS}, ${LINK_CSS}`) ?? element;
}

/**
 * The control that holds the value and the states of this element.
 * @param {Element} element
 */
export function controlFor(element) {
  const dom = safe(element);
  const labelled = dom.matches(LINK_CSS) ? null : dom.closest('label')?.control;
  return asOwnField(element) ?? dom.closest(`${BUTTON_CSS}, ${TICK_CSS}`) ?? labelled ?? element;
}

/**
 * @param {Element} element
 * @param {boolean} mustBeEnabled
 * @returns {Wait | null}
 */
export function unreadiness(element, mustBeEnabled) {
  if (!safe(element).isConnected) return MISSING;
  return survey(() => {
    if (!isVisible(factsOf(element))) return waitBecause('hidden');
    return mustBeEnabled && isDisabled(factsOf(controlFor(element))) ? waitBecause('disabled') : null;
  });
}
