// Whether a person can see or reach an element that the browser paints: it may be clipped, transparent, inert or off
// the canvas.
import { standInFor } from '../../inspect/actions/stand-in.js';
import { oncePerSurvey } from '../../inspect/dom/facts.js';
import { lineage, safe } from '../../inspect/dom/safe.js';
import { saysAriaHidden } from '../../inspect/dom/visibility.js';
import { hasHoverRule } from './hover-rules.js';
import { LISTENS, listensFor } from './probe.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Edges } from '../screen.js' */

/**
 * The part of the viewport's plane in which content can be seen or scrolled to.
 * @typedef {Edges & { isTight?: boolean }} Clip `isTight` if no scrolling brings more into it.
 */

/**
 * An element's verdict, and what its children inherit.
 * @typedef {object} Sight
 * @property {Element | null} hiddenBy The outermost element that is unseen, if this one is.
 * @property {boolean} isVeiled True if nothing under the element can be seen, wherever it lies.
 * @property {Clip} clip The clip of the children that are in the flow.
 * @property {Clip} absoluteClip The clip of the children that are positioned absolutely.
 * @property {number} reach For how many more levels elements in the flow are measured against `clip`.
 * @property {string} offset Where the element lies in a tight clip, on which its children's verdicts depend.
 */

/** @type {Clip} */
const SHUT = { top: 0, bottom: 0, left: 0, right: 0 };
/** Slides and drawers lie within this many levels of what clips them. Measuring every element would cost too much. */
const MEASURED_LEVELS = 4;
/** A box of at most this size in both directions is there to hide its content, and is no folded panel. */
const TINY_BOX = 4;
const OPERABLE_CSS = 'a[href], button, input, select, textarea, summary, [tabindex], [role=button], [onclick]';
const DIALOG_CSS = 'dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]';
export const LIVE_CSS = '[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], output';
/** How long after it has been scrolled to an element may begin to fade in. */
const FADE_DELAY_MS = 2000;

/** @type {WeakMap<Element, number>} Until when each transparent element that was off the screen is expected to fade in. */
const fadeDeadlines = new WeakMap();

/** @returns {Sight} What the root element inherits. */
export function openSight() {
  const { documentElement, body } = safe(document);
  const styles = [documentElement, body].filter(Boolean).map(root => getComputedStyle(root));
  const isLeftToRight = styles.every(style => style.direction === 'ltr' && style.writingMode === 'horizontal-tb');
  const isCutOff = styles.some(style => /hidden|clip/.test(style.overflowX));
  const clip = {
    top: -scrollY,
    bottom: Infinity,
    left: isLeftToRight ? -scrollX : -Infinity,
    right: isCutOff && !scrollX ? innerWidth : Infinity,
  };
  return { hiddenBy: null, isVeiled: false, clip, absoluteClip: clip, reach: MEASURED_LEVELS, offset: '' };
}

/**
 * @param {DOMRect} box
 * @param {Clip} clip
 */
function liesOutside(box, clip) {
  return (
    box.right < clip.left + 1 || box.left > clip.right - 1 || box.bottom < clip.top + 1 || box.top > clip.bottom - 1
  );
}

/**
 * The clip that an element with `overflow` gives its children.
 * @param {Facts} facts
 * @param {DOMRect} box
 * @returns {Clip}
 */
function clipOf({ style, dom, element, tag }, box) {
  const { overflowX, overflowY } = style;
  if ((overflowX !== 'visible' && box.width <= 1) || (overflowY !== 'visible' && box.height <= 1)) return SHUT;
  const isMovedByHand =
    tag === 'svg' ||
    /grab|move/.test(style.cursor) ||
    lineage(element)
      .slice(0, 3)
      .some(it => listensFor(it, LISTENS.wheel));
  const cutsAcross = !isMovedByHand && /hidden|clip/.test(overflowX);
  // A box as tall as the screen is scrolled by a script, or is only locked while a dialog is open.
  const cutsDown = !isMovedByHand && /hidden|clip/.test(overflowY) && box.height < innerHeight * 0.9;
  return {
    top: cutsDown ? box.top : isMovedByHand ? -Infinity : box.top - dom.scrollHeight,
    bottom: cutsDown ? box.bottom : Infinity,
    left: cutsAcross ? box.left : isMovedByHand ? -Infinity : box.left - dom.scrollWidth,
    right: cutsAcross ? box.right : Infinity,
    isTight: cutsAcross || cutsDown,
  };
}

/**
 * True for a transparent element that shows once a person scrolls or points to it, or that is fading in.
 * @param {Facts} facts
 * @param {boolean} isInFlow
 */
function willShow({ dom, element, style }, isInFlow) {
  const { top, bottom } = dom.getBoundingClientRect();
  const isAway = isInFlow && (top < 0 || bottom > innerHeight);
  // An element that has stayed transparent on the screen will not fade in when it is scrolled to again.
  const deadline = fadeDeadlines.get(element) ?? (isAway ? Infinity : 0);
  fadeDeadlines.set(element, deadline === Infinity && !isAway ? performance.now() + FADE_DELAY_MS : deadline);
  if (performance.now() < deadline) return true;
  if (dom.getAnimations().some(animation => animation.playState === 'running')) return true;
  if (style.cursor !== 'pointer' && !dom.matches(OPERABLE_CSS) && !dom.querySelector(OPERABLE_CSS)) return false;
  const isSwitched = () =>
    /[1-9]/.test(style.transitionDuration) ||
    lineage(element)
      .slice(0, 4)
      .some(it => listensFor(it, LISTENS.hover));
  return (style.pointerEvents !== 'none' && isSwitched()) || hasHoverRule(element);
}

/**
 * A page also makes itself inert behind a dialog. It then stays in the view, where it is folded.
 * @param {Facts} facts
 */
function isInertForGood(facts) {
  const hasDialog = () => [...safe(document).querySelectorAll(DIALOG_CSS)].some(it => safe(it).checkVisibility());
  return facts.has('inert') && !facts.dom.matches('main, :has(main)') && !oncePerSurvey(DIALOG_CSS, hasDialog);
}

/**
 * True for a text for screen readers that is all that an icon or a cell says.
 * @param {Facts} facts
 */
function namesItsParent(facts) {
  const { dom, parent } = facts;
  if (
    !parent ||
    saysAriaHidden(facts) ||
    dom.matches(`${LIVE_CSS}, ${OPERABLE_CSS}`) ||
    dom.querySelector(OPERABLE_CSS)
  )
    return false;
  const text = dom.textContent?.trim();
  return !!text && parent.tag !== 'body' && parent.dom.childElementCount < 4 && parent.dom.textContent?.trim() === text;
}

/**
 * The verdict on an element that is drawn.
 * @param {Facts} facts
 * @param {Sight} outer Its parent's.
 * @returns {Sight}
 */
export function sightOf(facts, outer) {
  if (outer.isVeiled) return outer;
  const { style, display, dom, element, tag } = facts;
  if (tag === 'html' || tag === 'body') return outer;
  const { position } = style;
  const isInFlow = position !== 'absolute' && position !== 'fixed';
  const hiddenHere = outer.hiddenBy ?? element;
  if ((style.opacity === '0' && !willShow(facts, isInFlow)) || isInertForGood(facts))
    return { ...outer, hiddenBy: hiddenHere, isVeiled: true };
  if (display === 'contents' || (display === 'inline' && position === 'static')) return outer;
  const isRowOrCell = display.startsWith('table-');
  const clips = style.overflow !== 'visible' && display !== 'inline' && (!isRowOrCell || display === 'table-cell');
  const isMeasured = !isInFlow || (outer.reach > 0 && (!isRowOrCell || !!outer.clip.isTight));
  if (!isMeasured && !clips && position === 'static') return outer;

  const box = dom.getBoundingClientRect();
  const isOnViewport = position === 'fixed' && !(/** @type {HTMLElement} */ (dom).offsetParent);
  const viewport = { top: 0, bottom: innerHeight, left: 0, right: innerWidth };
  /** @type {Clip} */
  let clip = isOnViewport ? viewport : isInFlow ? outer.clip : outer.absoluteClip;
  const hasBox = box.width > 0 && box.height > 0;
  const isOutside = clip === SHUT || (isMeasured && hasBox ? liesOutside(box, clip) : isInFlow && !!outer.hiddenBy);
  const offset =
    clip.isTight && isMeasured ? [box.left - clip.left, box.top - clip.top, clip.bottom - box.top].join() : '';
  let reach = isOutside || !hasBox ? Math.max(1, outer.reach) : isOnViewport ? 0 : outer.reach - 1;
  // A script scrolls fixed content that is taller than the screen.
  if (isOnViewport && box.height > innerHeight) clip = { ...viewport, top: -Infinity, bottom: Infinity };
  if (clips) {
    clip = isOutside ? SHUT : clipOf(facts, box);
    reach = clip.isTight ? MEASURED_LEVELS : 0;
  }
  const isCutAway =
    !isInFlow &&
    (/^rect\((?:[01]px,? ?){4}\)$/.test(style.clip) ||
      /^inset\((?:50|100)%\)$/.test(style.clipPath) ||
      (!hasBox && /^matrix\((?:0,|[^,]*, [^,]*, [^,]*, 0,)/.test(style.transform)));
  if (isCutAway) clip = SHUT;
  if (clip === SHUT && !isOutside && box.width <= TINY_BOX && box.height <= TINY_BOX && namesItsParent(facts))
    return outer;
  const isContainingBlock = position !== 'static' || (clips && style.transform !== 'none');
  return {
    hiddenBy: isOutside || clip === SHUT ? hiddenHere : null,
    isVeiled: false,
    clip,
    absoluteClip: isContainingBlock ? clip : outer.absoluteClip,
    reach,
    offset,
  };
}

/**
 * @param {Facts} facts
 * @param {Element} hiddenBy
 */
function isSkipLink({ dom, element }, hiddenBy) {
  const isAlone =
    hiddenBy === element ||
    (safe(hiddenBy).matches('div, p, span') && safe(hiddenBy).textContent?.trim() === dom.textContent?.trim());
  const isLaidAside = /absolute|fixed/.test(getComputedStyle(hiddenBy).position);
  return (
    isAlone &&
    isLaidAside &&
    dom.matches('[href^="#"]:not([href="#"], [tabindex="-1"])') &&
    !dom.closest('[aria-hidden=true], [inert]')
  );
}

/**
 * True for an unseen control that a person can use all the same: a link that skips ahead and shows when the Tab key reaches
 * it, or a field that is worked through something else, as a styled checkbox or a code editor is.
 * @param {Facts} facts
 * @param {Element} hiddenBy
 */
export function isUsableUnseen(facts, hiddenBy) {
  const { dom, element } = facts;
  if (facts.tag === 'a') return isSkipLink(facts, hiddenBy);
  if (!dom.matches('input, select, textarea, [role=textbox]') || safe(hiddenBy).hasAttribute('inert')) return false;
  if (saysAriaHidden(facts) && facts.attribute('tabindex') === '-1') return false;
  // An editor moves the element that takes its keys along with the caret.
  if (hiddenBy === element && /** @type {any} */ (element).editContext) return true;
  const { width, height } = safe(hiddenBy).getBoundingClientRect();
  const isTiny = width <= TINY_BOX && height <= TINY_BOX;
  const isFaded = getComputedStyle(hiddenBy).opacity === '0';
  const isHiddenForItself = hiddenBy === element || ((isTiny || isFaded) && !safe(hiddenBy).textContent?.trim());
  // A text field that lies off the canvas is a trap for robots, unless the page has given it the focus.
  const isWorked = isTiny || isFaded || width <= 1 || dom.matches(':focus, [type=checkbox], [type=radio], [type=file]');
  return isHiddenForItself && isWorked && !!standInFor(element);
}
