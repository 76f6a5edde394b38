// Boxes and points in this frame's viewport.
import { safe } from '../dom/safe.js';

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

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
 * The part of the viewport that is on the screen. A phone shows less than all of it on a page that overflows sideways.
 * @returns {Box}
 */
export function screenBox() {
  const view = window === window.top ? visualViewport : null;
  if (!view) return { x: 0, y: 0, width: innerWidth, height: innerHeight };
  return { x: view.offsetLeft, y: view.offsetTop, width: view.width, height: view.height };
}

/**
 * Input is placed on the screen, and events and boxes in the viewport.
 * @param {Point} point
 * @returns {Point}
 */
export function onScreen({ x, y }) {
  const screen = screenBox();
  return { x: x - screen.x, y: y - screen.y };
}

/**
 * Whether all of a box, or a point, is on the screen.
 * @param {Point & Partial<Box>} box
 */
export function isOnScreen({ x, y, width = 0, height = 0 }) {
  const screen = screenBox();
  return x >= screen.x && y >= screen.y && x + width <= screen.x + screen.width && y + height <= screen.y + screen.height;
}

/**
 * The middle of the part in view of the first fragment that has such a part. The middle of the
 * whole box would miss a link that wraps over two lines.
 * @param {Element} element
 * @returns {Point | null}
 */
export function pointInView(element) {
  const screen = screenBox();
  for (const rect of measurable(element).getClientRects()) {
    const left = Math.max(rect.left, screen.x);
    const right = Math.min(rect.right, screen.x + screen.width);
    const top = Math.max(rect.top, screen.y);
    const bottom = Math.min(rect.bottom, screen.y + screen.height);
    if (right > left && (right - left) * (bottom - top) > 0.99) return { x: (left + right) / 2, y: (top + bottom) / 2 };
  }
  return null;
}
