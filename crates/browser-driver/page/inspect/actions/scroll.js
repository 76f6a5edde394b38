// Brings an element into view at once, through nested scrollers and parent frames.
import { flatParent, lineage, safe } from '../dom/safe.js';
import { boxOf, isOnScreen, sameBox } from './geometry.js';

/** @type {ScrollLogicalPosition[]} Later attempts try each edge, to get out from under sticky bars. */
const RETRY_ALIGNMENTS = ['end', 'center', 'start'];

/** The iframes around this document, as far out as their origins let us see. */
function visibleFrames() {
  const frames = [];
  /** @type {Window} */
  let view = window;
  for (; view.frameElement; view = view.parent) {
    frames.push(view.frameElement);
  }
  return { frames, reachesTop: view === view.parent };
}

/**
 * Elements of a parent frame are of another realm, where `instanceof` and so `flatParent` fail.
 * @param {Element} element
 */
function foreignParent(element) {
  const parent = Reflect.get(Node.prototype, 'parentElement', element);
  return parent ?? /** @type {ShadowRoot} */ (Node.prototype.getRootNode.call(element)).host ?? null;
}

/**
 * Scrolling needs a box.
 * @param {Element} element
 */
function boxedStandIn(element) {
  if (getComputedStyle(element).display !== 'contents') return element;
  const inside = [...safe(element).querySelectorAll('*')];
  return [...inside, ...lineage(element, flatParent)].find(other => safe(other).checkVisibility()) ?? element;
}

/**
 * @param {Element} element
 * @param {number} attempt
 * @returns {boolean} Whether anything moved. Frames of another origin scroll later and unseen.
 */
export function scrollIntoSight(element, attempt) {
  const subject = boxedStandIn(element);
  const dom = /** @type {Element & { scrollIntoViewIfNeeded(center: boolean): void }} */ (safe(subject));
  const { frames, reachesTop } = visibleFrames();
  const watched = [subject, ...frames];
  const before = watched.map(boxOf);

  const alignment = RETRY_ALIGNMENTS[attempt % (RETRY_ALIGNMENTS.length + 1) - 1];
  const around = [...lineage(subject, flatParent), ...frames.flatMap(frame => lineage(frame, foreignParent))];
  if (alignment) {
    dom.scrollIntoView({ block: alignment, inline: alignment, behavior: 'instant' });
  } else if (reachesTop && around.every(scroller => getComputedStyle(scroller).scrollBehavior !== 'smooth')) {
    dom.scrollIntoViewIfNeeded(true);
  } else {
    // `scrollIntoViewIfNeeded` would scroll smoothly, so this imitates it with an instant scroll.
    const [{ x, y, width, height }] = before;
    const block = y + height <= 0 || y >= innerHeight ? 'center' : 'nearest';
    const inline = x + width <= 0 || x >= innerWidth ? 'center' : 'nearest';
    const inTopView = window === window.parent && isOnScreen(before[0]);
    // Scroll padding would move even what is in plain sight.
    const inPlainSight = inTopView && dom.contains(safe(document).elementFromPoint(x + width / 2, y + height / 2));
    if (!inPlainSight) dom.scrollIntoView({ block, inline, behavior: 'instant' });
  }
  return watched.some((one, index) => !sameBox(boxOf(one), before[index]));
}
