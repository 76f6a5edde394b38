// Boxes and points in this frame's viewport.
import { safe } from '../dom/safe.js';

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

export const OUTSIDE_VIEWPORT = { wait: 'element is outside of the viewport' };

/**
 * What to measure: an element with `display: contents` has no box, but what it holds has.
 * @param {Element} element
 * @returns {Element | Range}
 */
function measurable(element) {
  if (getComputedStyle(element).display !== 'contents') return safe(element);
  const range = new Range();
  range.selectNodeContents(element);
  return range;
}

/**
 * @param {Box} rect
 * @returns {Box}
 */
export function plainBox({ x, y, width, height }) {
  return { x, y, width, height };
}

/** @param {Element} element */
export function boxOf(element) {
  return plainBox(measurable(element).getBoundingClientRect());
}

/**
 * @param {Box} a
 * @param {Box} b
 */
export function sameBox(a, b) {
  return a.x === b.x && a.y === b.y && a.width === b.width && a.height === b.height;
}

/**
 * The middle of the part in view of the first fragment that has such a part. The middle of the
 * whole box would miss a link that wraps over two lines.
 * @param {Element} element
 * @returns {Point | null}
 */
export function pointInView(element) {
  for (const rect of measurable(element).getClientRects()) {
    const [left, right] = [Math.max(rect.left, 0), Math.min(rect.right, innerWidth)];
    const [top, bottom] = [Math.max(rect.top, 0), Math.min(rect.bottom, innerHeight)];
    if (right > left && (right - left) * (bottom - top) > 0.99) return { x: (left + right) / 2, y: (top + bottom) / 2 };
  }
  return null;
}
