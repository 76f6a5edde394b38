// Where a person's eye goes: what is on the screen, and what lies on top of it.
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { POPUP_ROLES } from './read/describe.js';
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
 * The lines that may be within `clip`. The first and last few always may, since bars and toasts are fixed there.
 * @param {Line[]} lines
 * @param {Edges} clip
 */
function candidatesIn(lines, clip) {
  if (lines.length <= MOST_MEASURED) return lines;
  let low = 0;
  let high = lines.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (edgesOf(lines[middle].element).bottom <= clip.top) low = middle + 1;
    else high = middle;
  }
  return [
    ...new Set([
      ...lines.slice(0, 10),
      ...lines.slice(Math.max(0, low - 10), low + MOST_MEASURED),
      ...lines.slice(-10),
    ]),
  ];
}

/**
 * @param {Line} line
 * @param {Edges} [clip]
 * @param {Line[]} [found]
 */
export function linesOnScreen(line, clip = viewportEdges(), found = []) {
  for (const child of candidatesIn(line.children, clip)) {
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

/**
 * Whether a person sees the element, with nothing over its middle.
 * @param {Element} element
 */
function isOnTop(element) {
  const seen = overlapOf(edgesOf(element), viewportEdges());
  if (!seen) return false;
  const x = (seen.left + seen.right) / 2;
  const y = (seen.top + seen.bottom) / 2;
  let hit = safe(document).elementFromPoint(x, y);
  for (let inner; hit && (inner = safe(hit).shadowRoot?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
  return lineage(hit, flatParent).includes(element);
}

/** @param {Element} element */
function isSetAside(element) {
  const dom = safe(element);
  if (dom.getAttribute('aria-hidden') !== 'true' && !dom.hasAttribute('inert')) return false;
  return !!dom.shadowRoot || !!dom.querySelector('a[href], button, input, select, textarea, [tabindex="0"] *');
}

/**
 * Whether the page has set everything aside for this popup.
 * @param {Element} popup
 */
function isModal(popup) {
  if (safe(popup).matches(':modal, [aria-modal=true]')) return true;
  const layer = lineage(popup).find(element => element.parentNode === safe(document).body);
  const others = [...(safe(document).body?.children ?? [])].filter(other => other !== layer);
  return others.some(other => safe(other).checkVisibility() && isSetAside(other));
}

/**
 * The open dialogs and menus.
 * @param {Line[]} notable
 */
export function popupsAmong(notable) {
  /** @param {Element} element */
  const floats = element =>
    lineage(element, flatParent).some(around => /fixed|absolute/.test(getComputedStyle(around).position));
  const popups = notable.filter(
    ({ role, element }) =>
      (POPUP_ROLES.has(role) || safe(element).hasAttribute('popover')) && floats(element) && isOnTop(element),
  );
  return popups.map(({ key, element }) => ({ key, isModal: isModal(element) }));
}
