// Which lines are on the screen.
import { safe } from '../inspect/dom/safe.js';
import { Line } from './read/line.js';

/** @typedef {{ top: number, bottom: number, left: number, right: number }} Edges */

/** More lines than this under one are taken to run down the page, and are searched by halves. */
const MOST_MEASURED = 150;

/** @returns {Edges} */
export function viewportEdges() {
  return { top: 0, bottom: innerHeight, left: 0, right: innerWidth };
}

/** @param {Element} element */
export function edgesOf(element) {
  const box = safe(element).getBoundingClientRect();
  if (box.width || box.height || !safe(element).isConnected) return box;
  const range = new Range();
  range.selectNodeContents(element);
  return range.getBoundingClientRect();
}

/**
 * @param {Edges} a
 * @param {Edges} b
 * @returns {Edges | null}
 */
export function overlapOf(a, b) {
  const both = {
    top: Math.max(a.top, b.top),
    bottom: Math.min(a.bottom, b.bottom),
    left: Math.max(a.left, b.left),
    right: Math.min(a.right, b.right),
  };
  return both.top < both.bottom && both.left < both.right ? both : null;
}

/**
 * The siblings that may be within `clip`. The first and last few always may, since bars and toasts are fixed there.
 * @template T
 * @param {ArrayLike<T> & Iterable<T>} siblings
 * @param {Edges} clip
 * @param {(sibling: T) => Element} elementOf
 * @returns {Iterable<T>}
 */
export function candidatesIn(siblings, clip, elementOf) {
  const { length } = siblings;
  if (length <= MOST_MEASURED) return siblings;
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (edgesOf(elementOf(siblings[middle])).bottom <= clip.top) low = middle + 1;
    else high = middle;
  }
  const runs = [
    [0, 10],
    [Math.max(0, low - 10), low + MOST_MEASURED],
    [length - 10, length],
  ];
  return new Set(runs.flatMap(([start, end]) => Array.prototype.slice.call(siblings, start, end)));
}

/**
 * @param {Line} line
 * @param {Edges} [clip]
 * @param {Line[]} [found]
 */
export function linesOnScreen(line, clip = viewportEdges(), found = []) {
  for (const child of candidatesIn(line.children, clip, it => it.element)) {
    const edges = edgesOf(child.element);
    const overlap = overlapOf(edges, clip);
    if (overlap) found.push(child);
    if (child.children.length && (overlap || child.isNotable || edges.top === edges.bottom)) {
      linesOnScreen(child, child.scrolls && overlap ? overlap : clip, found);
    }
  }
  return found;
}

/**
 * The frames, popups and progress bars, outermost first.
 * @param {Line} line
 * @param {Line[]} [found]
 */
export function notableLines(line, found = []) {
  for (const inner of [line.pieces, line.children]) {
    for (const child of inner) {
      if (!(child instanceof Line) || !child.isNotable) continue;
      found.push(child);
      notableLines(child, found);
    }
  }
  return found;
}
