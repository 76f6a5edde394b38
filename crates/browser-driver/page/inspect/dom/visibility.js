// The two senses of "can be seen": taking up room on screen, and being exposed to assistive technology.
import { settings } from '../settings.js';
import { wordSet } from '../strings.js';
import { factsOf, inherited, settleUpwards } from './facts.js';
/** @import { Facts } from './facts.js' */

export const NEVER_CONTENT = wordSet('script style noscript template');

/** @param {DOMRect} box */
export function hasArea(box) {
  return box.width > 0 && box.height > 0;
}

/** @param {Node} node */
function isLaidOutText(node) {
  if (!(node instanceof Text)) return false;
  const range = new Range();
  range.selectNode(node);
  return hasArea(range.getBoundingClientRect());
}

/** @param {Facts} facts */
function isBoxless(facts) {
  return !facts.painted && facts.display === 'contents';
}

/** @param {Facts} facts */
function lightChildren(facts) {
  return Array.from(facts.dom.children, factsOf);
}

/**
 * The first child through which a `display: contents` element shows.
 * @param {Facts} facts
 * @param {(child: Facts) => boolean} shows
 */
function showingChild(facts, shows) {
  return [...facts.dom.childNodes].find(node => node instanceof Element ? shows(factsOf(node)) : isLaidOutText(node));
}

/**
 * Whether the element takes up room. Opacity, and being covered or off screen, do not count.
 * @param {Facts} facts
 * @returns {boolean}
 */
export function isVisible(facts) {
  if (facts.visible !== undefined) return facts.visible;
  if (!isBoxless(facts)) return facts.visible = facts.painted && hasArea(facts.dom.getBoundingClientRect());
  settleUpwards(
    facts,
    above => lightChildren(above).filter(child => child.visible === undefined && isBoxless(child)),
    boxless => { boxless.visible = !!showingChild(boxless, isVisible); },
  );
  return !!facts.visible;
}

/**
 * Whether the element shows as part of a line of text.
 * @param {Facts} facts
 */
export function flowsInline(facts) {
  return isBoxless(facts) ? showingChild(facts, isVisible) instanceof Text : facts.painted && facts.display === 'inline';
}

/** @param {Facts} facts */
export function saysAriaHidden(facts) {
  return facts.attribute('aria-hidden')?.toLowerCase() === 'true';
}

const SELF_LABELLED_CSS = `a[href], button, label, summary, [role=button], [role=link], [role=tab], [role=treeitem],
  [role=option], [role^=menuitem], [role=checkbox], [role=radio], [role=switch]`;

/**
 * `aria-hidden` on something with controls in it sets a part of the page aside. On anything else, and within a control,
 * it marks decoration.
 * @param {Facts} facts
 */
function isDecoration({ dom, parent }) {
  if (parent?.tag === 'body') return false;
  return !dom.querySelector('a[href], button, input, select, textarea, [tabindex]') || !!dom.closest(SELF_LABELLED_CSS);
}

const underAriaHidden = inherited(
  facts => (saysAriaHidden(facts) && (!settings.seesBehindModals || isDecoration(facts))) || undefined,
);

const outsideLayout = inherited(({ dom, display }) => {
  const { parentElement } = dom;
  const unslotted = parentElement && factsOf(parentElement).shadowRoot && !dom.assignedSlot;
  return unslotted || display === 'none' || undefined;
});

/** @param {Facts} facts */
function hiddenWithChildren(facts) {
  return facts.tag !== 'slot' && !NEVER_CONTENT.has(facts.tag) && isBoxless(facts);
}

/**
 * Whether the element is left out of the accessibility tree.
 * @param {Facts} facts
 * @returns {boolean}
 */
export function isHidden(facts) {
  if (facts.hidden !== undefined) return facts.hidden;
  if (NEVER_CONTENT.has(facts.tag)) return facts.hidden = true;
  if (facts.painted) return facts.hidden = underAriaHidden(facts);
  if (hiddenWithChildren(facts)) {
    settleUpwards(
      facts,
      above => lightChildren(above).filter(child => child.hidden === undefined && hiddenWithChildren(child)),
      boxless => { boxless.hidden = !showingChild(boxless, child => !isHidden(child)); },
    );
    return !!facts.hidden;
  }
  // Slots, and the options of a closed drop-down, are there without a box.
  const needsNoBox = facts.tag === 'slot' || (facts.tag === 'option' && !!facts.dom.closest('select'));
  return facts.hidden = !needsNoBox || outsideLayout(facts) || underAriaHidden(facts);
}
