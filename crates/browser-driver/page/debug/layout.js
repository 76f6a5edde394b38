// Our own checks of a document's layout: sideways overflow, covered controls, clipped text and broken images.
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { selectAll } from '../inspect/dom/search.js';
import { boxOf, clippersOf, coverOf, cutsOff, isDrawn, overlap, styleOf, textBoxes } from './boxes.js';
import { CONTROL_CSS, mention } from './mention.js';
import { sampleOf } from './sample.js';

/** Rounding moves edges by less than this. A box no larger is meant for screen readers alone. */
const SLACK = 2;
/** A line's box is taller than its letters, so this much of it can go unnoticed. */
const SPARE_LINE_SHARE = 0.3;
const POPUP_CSS = 'dialog, :popover-open, [role=dialog], [role=alertdialog], [role=menu], [role=listbox], [role=tooltip]';

const RULES = {
  'covered': { impact: 'critical', help: 'A click on these controls would hit something else' },
  'overflow': { impact: 'serious', help: 'Content sticks out sideways' },
  'clipped-text': { impact: 'serious', help: 'Text is cut off, with no ellipsis and no way to scroll' },
  'broken-image': { impact: 'serious', help: 'Images did not load' },
};

/**
 * @param {keyof typeof RULES} rule
 * @param {Element} element
 * @param {string} detail
 * @param {Element} [other] the element that `detail` ends with
 */
function fault(rule, element, detail, other) {
  return { rule, ...RULES[rule], element: mention(element), detail, other: other && mention(other) };
}

/**
 * The outermost elements that make the page scroll sideways.
 * @param {Element[]} elements
 */
function pageOverflows(elements) {
  const page = safe(document).scrollingElement;
  const roots = [safe(document).documentElement, safe(document).body].filter(Boolean);
  const overflowX = roots.map(root => styleOf(root).overflowX).find(it => it !== 'visible') ?? 'visible';
  if (!page || page.scrollWidth <= page.clientWidth + 1 || cutsOff(overflowX)) return [];
  const isRightToLeft = styleOf(roots[roots.length - 1]).direction === 'rtl';
  const excess = (/** @type {DOMRect} */ box) => Math.round(isRightToLeft ? -(box.left + scrollX) : box.right + scrollX - page.clientWidth);
  /** @type {Map<Element, number>} */
  const culprits = new Map();
  for (const element of elements) {
    const own = excess(boxOf(element));
    const text = Math.max(0, ...textBoxes(element).map(excess));
    if (own < 1 && text < 1) continue;
    const isHeld = clippersOf(element).some(it => styleOf(it).overflowX !== 'visible' && (it !== element || own < 1));
    const isExplained = lineage(element, flatParent).some(it => culprits.has(it) || styleOf(it).position === 'fixed');
    if (!isHeld && !isExplained) culprits.set(element, Math.max(own, text));
  }
  return [...culprits].sort((one, other) => other[1] - one[1])
    .map(([element, by]) => fault('overflow', element, `${by} px beyond the page's ${page.clientWidth}`));
}

/**
 * Text that runs over the edge of a box that can be seen.
 * @param {Element} element
 * @param {DOMRect[]} lines
 */
function spill(element, lines) {
  const style = styleOf(element);
  const box = boxOf(element);
  const hasEdge = style.borderRightWidth !== '0px' || style.backgroundColor !== 'rgba(0, 0, 0, 0)';
  const by = Math.round(Math.max(...lines.map(line => line.right - box.right)));
  const spills = hasEdge && style.overflowX === 'visible' && by > SLACK && box.width > SLACK && lines.some(line => overlap(line, box));
  return spills ? [fault('overflow', element, `its text runs ${by} px over its edge`)] : [];
}

/**
 * Text that shows in part. What does not show at all is taken to be put away.
 * @param {Element} element
 * @param {DOMRect[]} lines
 */
function clipping(element, lines) {
  let canScrollX = false;
  let canScrollY = false;
  for (const clipper of clippersOf(element)) {
    const style = styleOf(clipper);
    const box = boxOf(clipper);
    if (box.width <= SLACK || box.height <= SLACK || !lines.some(line => overlap(line, box))) return [];
    if (style.textOverflow !== 'clip' || style.webkitLineClamp !== 'none' || style.maskImage !== 'none') return [];
    const cutX = !canScrollX && cutsOff(style.overflowX) ? Math.max(...lines.flatMap(it => [it.right - box.right, box.left - it.left])) : 0;
    const cutY = !canScrollY && cutsOff(style.overflowY) ? Math.max(...lines.flatMap(it => [it.bottom - box.bottom, box.top - it.top])) : 0;
    if (cutX > SLACK || cutY > Math.max(SLACK, lines[0].height * SPARE_LINE_SHARE)) {
      const detail = `${Math.round(Math.max(cutX, cutY))} px are cut off`;
      return [clipper === element ? fault('clipped-text', element, detail) : fault('clipped-text', element, `${detail} by`, clipper)];
    }
    canScrollX ||= /auto|scroll/.test(style.overflowX);
    canScrollY ||= /auto|scroll/.test(style.overflowY);
  }
  return [];
}

/** @param {Element[]} elements */
function coveredControls(elements) {
  const modals = selectAll(document, ':modal, [aria-modal=true]').filter(isDrawn);
  return elements.filter(it => safe(it).matches(CONTROL_CSS) && !safe(it).matches(':disabled')).flatMap(control => {
    const around = lineage(control, flatParent);
    const box = boxOf(control);
    const isSetAside = around.some(it => safe(it).matches('[inert], [aria-hidden=true]')) || (modals.length && !modals.some(it => around.includes(it)));
    if (isSetAside || box.width <= SLACK || box.height <= SLACK || styleOf(control).pointerEvents === 'none') return [];
    const cover = coverOf(control);
    const isOpenPopup = (/** @type {Element} */ it) => safe(it).matches(POPUP_CSS) && !around.includes(it);
    return cover && !lineage(cover, flatParent).some(isOpenPopup) ? [fault('covered', control, 'under', cover)] : [];
  });
}

/** @param {{ selector?: string }} scope */
export function layoutFaults({ selector }) {
  const { checked, total } = sampleOf(selector);
  const elements = checked.filter(it => safe(it).checkVisibility());
  const drawn = elements.filter(isDrawn);
  const overflows = pageOverflows(elements);
  const ofText = drawn.flatMap(element => {
    const lines = element instanceof HTMLElement ? textBoxes(element) : [];
    return lines.length ? [...spill(element, lines), ...clipping(element, lines)] : [];
  }).filter(found => !overflows.some(it => it.element.ref === found.element.ref));
  const broken = drawn.flatMap(image => {
    const isBroken = image instanceof HTMLImageElement && image.complete && !image.naturalWidth && image.currentSrc;
    return isBroken ? [fault('broken-image', image, image.currentSrc)] : [];
  });
  const faults = [...coveredControls(drawn), ...overflows, ...ofText, ...broken];
  return { faults, checked: checked.length, total, inDocument: safe(document).getElementsByTagName('*').length };
}
