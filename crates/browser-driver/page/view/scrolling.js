// Scrolls the page or a pane by screens.
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { readElement, readPage } from './follow/page.js';
import { selected } from './inspector.js';
import { scrollsByItself } from './read/describe.js';
import { linesOnScreen } from './screen.js';
/** @import { Line } from './read/line.js' */

/** A screen's last tenth stays in sight. */
export const SCREEN_SHARE = 0.9;

export function pageScroller() {
  return safe(document).scrollingElement ?? safe(document).documentElement;
}

/** @param {Element} element */
export function scrollerAround(element) {
  const { body, documentElement } = safe(document);
  const isPage = (/** @type {Element} */ one) =>
    one === documentElement || (one === body && getComputedStyle(documentElement).overflow === 'visible');
  return lineage(element, flatParent).find(around => !isPage(around) && scrollsByItself(around)) ?? pageScroller();
}

/**
 * @param {Line} line
 * @returns {Line[]}
 */
function panesIn(line) {
  return line.scrolls ? [line] : line.children.flatMap(panesIn);
}

/** @param {Line[]} panes */
function largestOf(panes) {
  const area = (/** @type {Line} */ { element }) => safe(element).clientWidth * safe(element).clientHeight;
  return panes.toSorted((a, b) => area(b) - area(a))[0]?.element;
}

/**
 * An element's own pane, the largest in it, or the one around it. An application's page often scrolls in a pane.
 * @param {Element | null} element
 */
function scrollerFor(element) {
  const page = pageScroller();
  if (element && scrollsByItself(element)) return scrollerAround(element);
  if (element) return largestOf(panesIn(readElement(element))) ?? scrollerAround(element);
  const top = readPage();
  const panes = top ? linesOnScreen(top).filter(line => line.scrolls) : [];
  const inDialog = panes.filter(pane => safe(pane.element).closest(':modal, [aria-modal=true]'));
  return largestOf(inDialog) ?? (page.scrollHeight > page.clientHeight + 8 ? page : (largestOf(panes) ?? page));
}

/** @param {{ selector?: string | null, pages?: number | null, to?: 'top' | 'bottom' | null }} request */
export function scrollPane({ selector, pages, to }) {
  const element = selector ? selected(selector) : null;
  const scroller = scrollerFor(element);
  const dom = safe(scroller);
  const isAcross = dom.scrollHeight <= dom.clientHeight + 8 && dom.scrollWidth > dom.clientWidth + 8;
  const [edge, size, whole] = isAcross
    ? ['left', dom.clientWidth, dom.scrollWidth]
    : ['top', dom.clientHeight, dom.scrollHeight];
  const position = () => Math.abs(isAcross ? dom.scrollLeft : dom.scrollTop);
  const before = position();
  const isOutside = !!element && !lineage(scroller, flatParent).includes(element);
  if (element && (!isOutside || (!to && typeof pages !== 'number')))
    safe(element).scrollIntoView({ block: isOutside ? 'start' : 'nearest', behavior: 'instant' });
  if (to) dom.scrollTo({ [edge]: to === 'top' ? -whole : whole, behavior: 'instant' });
  else if (!isOutside || typeof pages === 'number')
    dom.scrollBy({ [edge]: (pages ?? 1) * size * SCREEN_SHARE, behavior: 'instant' });
  return { before, after: position(), end: Math.max(0, whole - size) };
}
