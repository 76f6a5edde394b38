// What cuts an element off, and what lies over it.
import { topmostAt } from '../inspect/actions/hit.js';
import { factsOf } from '../inspect/dom/facts.js';
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { ownTexts } from './mention.js';

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Edges */

/** @param {Element} element */
export const styleOf = element => factsOf(element).style;
/** @param {Element} element */
export const boxOf = element => safe(element).getBoundingClientRect();
/** @param {Element} element */
export const isDrawn = element => safe(element).checkVisibility({ visibilityProperty: true, opacityProperty: true });
/** @param {string} overflow */
export const cutsOff = overflow => overflow === 'hidden' || overflow === 'clip';

/**
 * @param {Edges} one
 * @param {Edges} other
 */
export function overlap(one, other) {
  const width = Math.min(one.right, other.right) - Math.max(one.left, other.left);
  const height = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
  return Math.max(0, width) * Math.max(0, height);
}

/**
 * The boxes of the lines of its own text.
 * @param {Element} element
 */
export function textBoxes(element) {
  const range = new Range();
  return ownTexts(element).flatMap(text => {
    range.selectNodeContents(text);
    return [...range.getClientRects()];
  }).filter(box => box.width > 0);
}

/** @param {Element} element */
function givesOverflowToViewport(element) {
  const root = safe(document).documentElement;
  return element === root || (element === safe(document).body && styleOf(root).overflow === 'visible');
}

/**
 * The element and those around it whose overflow applies to its content, innermost first.
 * @param {Element} element
 */
export function clippersOf(element) {
  let position = 'static';
  return lineage(element, flatParent).filter(around => {
    const style = styleOf(around);
    const holdsAll = style.transform !== 'none' || style.filter !== 'none' || /paint|layout|strict|content/.test(style.contain);
    if (!holdsAll && (position === 'fixed' || (position === 'absolute' && style.position === 'static'))) return false;
    position = style.position;
    return style.overflow !== 'visible' && !['inline', 'contents'].includes(style.display) && !givesOverflowToViewport(around);
  });
}

/**
 * What a click at its middle would hit in its place, as the page is scrolled now. Undefined if that is off the screen.
 * @param {Element} element
 */
export function coverNow(element) {
  const box = [...safe(element).getClientRects()].find(it => it.width && it.height);
  const hit = box && topmostAt(element, { x: box.x + box.width / 2, y: box.y + box.height / 2 });
  if (!hit || lineage(element, flatParent).includes(hit) && hit !== element) return undefined;
  const isItsOwn = (/** @type {Element} */ it) => it === element || (it instanceof HTMLLabelElement && it.control === element);
  return lineage(hit, flatParent).some(isItsOwn) ? null : hit;
}

/**
 * What covers it even when it is scrolled to. The page is put back before it is drawn again.
 * @param {Element} element
 */
export function coverOf(element) {
  if (coverNow(element) === null) return null;
  const places = lineage(element, flatParent).map(safe).map(pane => ({ pane, left: pane.scrollLeft, top: pane.scrollTop }));
  // Scrolling into view would move the page around a frame too, which cannot be put back from here.
  for (const pane of [...clippersOf(element).filter(it => it !== element), safe(document).scrollingElement ?? []].flat()) {
    const box = boxOf(element);
    const view = givesOverflowToViewport(pane) ? new DOMRect(0, 0, innerWidth, innerHeight) : boxOf(pane);
    const left = box.x + box.width / 2 - view.x - view.width / 2;
    const top = box.y + box.height / 2 - view.y - view.height / 2;
    safe(pane).scrollBy({ left, top, behavior: 'instant' });
  }
  const found = coverNow(element) ?? null;
  for (const { pane, left, top } of places) {
    if (pane.scrollLeft !== left || pane.scrollTop !== top) pane.scrollTo({ left, top, behavior: 'instant' });
  }
  return found;
}
