// Boxes and points in this frame's viewport.
import { safe, treeOf } from '../dom/safe.js';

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

/**
 * The point at these fractions of an element's box, if it is on the screen.
 * @param {Element} element
 * @param {Point} fractions
 * @returns {Point | null}
 */
export function pointAt(element, fractions) {
  const { x, y, width, height } = boxOf(element);
  // The far edges of a box are not a part of it.
  const point = { x: x + Math.min(width * fractions.x, width - 0.5), y: y + Math.min(height * fractions.y, height - 0.5) };
  return isOnScreen(point) ? point : null;
}

/**
 * The image that an area of a map is a part of, and the middle of the area in fractions of that image.
 * @param {HTMLAreaElement} area
 */
export function placeOfArea(area) {
  const map = area.closest('map');
  const images = [...safe(treeOf(area)).querySelectorAll('img')];
  const image = images.find(({ useMap }) => useMap && [map?.name, map?.id].includes(useMap.slice(1)));
  if (!image) return null;
  const numbers = area.coords.split(/[\s,]+/).filter(Boolean).map(Number);
  const corners = area.shape.startsWith('circ') ? numbers.slice(0, 2) : numbers;
  const [x, y] = [image.width, image.height].map((size, axis) => {
    const own = corners.filter((_, index) => index % 2 === axis);
    return own.length ? own.reduce((sum, it) => sum + it) / own.length / size : 0.5;
  });
  return { image, at: { x, y } };
}
