// The order in which children are drawn, where a style makes that differ from their order in the DOM.
import { factsOf } from '../../inspect/dom/facts.js';
import { safe } from '../../inspect/dom/safe.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Part } from './parts.js' */

/** A list with more children than this is taken to be in order. Virtual lists draw far fewer. */
const MOST_ARRANGED = 2000;

/**
 * True if the element's children are placed one by one, so that any of them may move.
 * @param {Facts} facts
 * @param {Part[]} parts The children that add something to the view.
 */
function placesChildren({ display, style }, parts) {
  const placed = parts.filter(part => part.isPlaced);
  if (placed.length > 1)
    return placed.every(({ element }) => safe(element).localName === safe(placed[0].element).localName);
  if (!/flex|grid/.test(display)) return false;
  return style.flexDirection.endsWith('reverse') || parts.some(({ element }) => factsOf(element).style.order !== '0');
}

/**
 * The children in reading order, or null if their order in the DOM is that already, wherever they move.
 * @param {Facts} facts
 * @param {(Part | string)[]} children
 */
export function inDrawnOrder(facts, children) {
  if (children.length < 2 || children.length > MOST_ARRANGED) return null;
  /** @type {Part[]} */
  const parts = [];
  for (const child of children) {
    if (typeof child === 'string' && child.trim()) return null;
    if (typeof child !== 'string' && child.items.some(item => !Array.isArray(item) || item.length)) parts.push(child);
  }
  if (parts.length < 2 || !placesChildren(facts, parts)) return null;
  const across = facts.style.direction === 'rtl' ? -1 : 1;
  const boxed = parts.map(part => ({ part, box: safe(part.element).getBoundingClientRect() }));
  // A wrapper with no box of its own does not say where its content is.
  if (boxed.some(({ box }) => !box.height)) return null;
  boxed.sort(({ box: a }, { box: b }) =>
    Math.abs(a.top - b.top) > Math.min(a.height, b.height) / 2 ? a.top - b.top : across * (a.left - b.left),
  );
  return boxed.map(({ part }) => part);
}
