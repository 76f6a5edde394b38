// Maps a point from an iframe's viewport into the viewport of the frame that holds it.
import { flatParent, lineage, safe, treeOf } from '../dom/safe.js';
import { isOnScreen, onScreen } from './geometry.js';
import { obstruction } from './hit.js';
import { waitBecause } from './subject.js';
/** @import { Point } from './geometry.js' */

/**
 * The `rotate` property as a transform function.
 * @param {string} rotate
 */
function rotation(rotate) {
  const parts = rotate.split(' ');
  if (parts.length === 4) return `rotate3d(${parts})`;
  return parts.length === 2 ? `rotate${parts[0].toUpperCase()}(${parts[1]})` : `rotate(${rotate})`;
}

/**
 * How the element turns and stretches what it holds, flattened to the plane.
 * @param {Element} element
 */
function ownDistortion(element) {
  const { rotate, scale, transform, display } = getComputedStyle(element);
  const transformable = display !== 'contents' && (display !== 'inline' || element instanceof HTMLIFrameElement);
  const functions = [
    rotate === 'none' ? '' : rotation(rotate),
    scale === 'none' ? '' : `scale(${scale.split(' ').slice(0, 2)})`,
    transform === 'none' ? '' : transform,
  ];
  const { a, b, c, d } = new DOMMatrix(transformable ? functions.join(' ').trim() : '');
  return new DOMMatrix([a, b, c, d, 0, 0]);
}

/**
 * An affine transform keeps the middle of a box in the middle of its bounds. So only turning and
 * stretching need working out, and the bounds supply every shift. Perspective is not allowed for.
 * @param {HTMLElement} frame
 * @param {Point} point
 * @returns {Point}
 */
function mapOutOfFrame(frame, point) {
  const style = getComputedStyle(frame);
  const distortion = lineage(frame, flatParent).reduce((inner, element) => ownDistortion(element).multiply(inner), new DOMMatrix().scale(frame.currentCSSZoom ?? 1));
  const x = point.x + parseFloat(style.borderLeftWidth) + parseFloat(style.paddingLeft);
  const y = point.y + parseFloat(style.borderTopWidth) + parseFloat(style.paddingTop);
  const bounds = frame.getBoundingClientRect();
  // The layout size below is rounded to whole pixels.
  if (distortion.isIdentity) return { x: bounds.x + x, y: bounds.y + y };
  const fromMiddle = distortion.transformPoint({ x: x - frame.offsetWidth / 2, y: y - frame.offsetHeight / 2 });
  return { x: bounds.x + bounds.width / 2 + fromMiddle.x, y: bounds.y + bounds.height / 2 + fromMiddle.y };
}

/**
 * @param {HTMLElement} frame
 * @param {{ point: Point, check?: boolean | null }} options
 */
export function offsetFromFrame(frame, { point: inner, check }) {
  const point = mapOutOfFrame(frame, inner);
  if (check === false) return { point };
  if (!frame.checkVisibility({ visibilityProperty: true })) return waitBecause('hidden');
  if (!isOnScreen(point)) return waitBecause('outsideViewport');
  return obstruction(frame, point) ?? { point: onScreen(point) };
}

/**
 * Whether the iframe is the topmost thing at a point of the frame that holds it.
 * @param {HTMLElement} frame
 * @param {Point} point
 */
export function frameIsAt(frame, { x, y }) {
  return safe(treeOf(frame)).elementFromPoint(x, y) === frame;
}
