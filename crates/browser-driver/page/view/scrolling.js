// Scrolls the page or a pane by screens.
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { readElement, readPage } from './follow/page.js';
import { selected } from './inspector.js';
import { SLACK, WheeledPane, paneOf, scrollsByItself } from './panes.js';
import { LISTENS, listensFor, probe } from './read/probe.js';
import { linesOnScreen } from './screen.js';
/** @import { Line } from './read/line.js' */

/** A screen's last tenth stays in sight. */
export const SCREEN_SHARE = 0.9;
const MOST_WHEELED_SCREENS = 200;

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
  const top = readPage({ isForScreen: true });
  const panes = top ? linesOnScreen(top).filter(line => line.scrolls) : [];
  const inDialog = panes.filter(pane => safe(pane.element).closest(':modal, [aria-modal=true]'));
  return largestOf(inDialog) ?? (page.scrollHeight > page.clientHeight + SLACK ? page : (largestOf(panes) ?? page));
}

/**
 * Scrolls something that draws other content as the wheel turns, and whose position cannot be measured.
 * @param {Element} element
 * @param {number | null | undefined} pages
 * @param {'top' | 'bottom' | null | undefined} to
 */
async function turnWheel(element, pages, to) {
  const pane = new WheeledPane(element);
  const screens = to ? (to === 'top' ? -MOST_WHEELED_SCREENS : MOST_WHEELED_SCREENS) : (pages ?? 1);
  for (let left = Math.abs(screens); left > 0; left--) {
    const before = safe(element).textContent;
    await pane.turn(Math.sign(screens) * Math.min(left, 1) * pane.clientHeight * SCREEN_SHARE);
    if (safe(element).textContent === before) break;
  }
  return null;
}

/** @param {{ selector?: string | null, pages?: number | null, to?: 'top' | 'bottom' | null }} request */
export async function scrollPane({ selector, pages, to }) {
  const element = selector ? selected(selector) : null;
  if (element) probe(element);
  const scroller = scrollerFor(element);
  if (element && !lineage(scroller, flatParent).includes(element) && listensFor(element, LISTENS.wheel))
    return turnWheel(element, pages, to);
  const dom = paneOf(scroller);
  const isAcross = dom.scrollHeight <= dom.clientHeight + SLACK && dom.scrollWidth > dom.clientWidth + SLACK;
  const [edge, size, whole] = isAcross
    ? ['left', dom.clientWidth, dom.scrollWidth]
    : ['top', dom.clientHeight, dom.scrollHeight];
  const position = () => Math.abs(isAcross ? dom.scrollLeft : dom.scrollTop);
  const before = position();
  const isOutside = !!element && !lineage(scroller, flatParent).includes(element);
  if (element && (!isOutside || (!to && typeof pages !== 'number')))
    safe(element).scrollIntoView({ block: isOutside ? 'start' : 'nearest', behavior: 'instant' });
  const step = (pages ?? 1) * size * SCREEN_SHARE;
  const wanted = to ? (to === 'top' ? -whole : whole) : (isAcross ? dom.scrollLeft : dom.scrollTop) + step;
  if (to || !isOutside || typeof pages === 'number') await dom.scrollTo({ [edge]: wanted, behavior: 'instant' });
  return { before, after: position(), end: Math.max(0, whole - size) };
}
