// How the screen has changed where no line says so: in colours, sizes, pictures, the selection, or by scrolling.
import { deepestFocus, flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { pointedElement, takeScrolling } from './attention.js';
import { encloses } from './layers.js';
import { Line } from './read/line.js';
import { candidatesIn, overlapOf, viewportEdges } from './screen.js';

/**
 * One element as it was drawn.
 * @typedef {object} Appearance
 * @property {string} box
 * @property {string} paint
 * @property {string} picture
 * @property {string} markup The attributes through which a page usually changes a look.
 * @property {boolean} isAttended True if the pointer or the focus is in the element.
 * @property {boolean} isAnimated
 */
/** @typedef {'look' | 'place' | 'picture' | 'selection' | 'scroll'} Aspect */

const PAINT_PROPERTIES = /** @type {const} */ ([
  'color',
  'background',
  'borderBottomColor',
  'borderLeftColor',
  'boxShadow',
  'opacity',
  'fontWeight',
  'fontStyle',
  'textDecorationLine',
  'transform',
  'fill',
]);
/** The elements beyond this many on one screen are not compared. */
const MOST_ELEMENTS = 2500;
const MOST_REPORTED = 3;
const THUMBNAIL_SIDE = 96;
/** A box that is no wider is a caret. */
const CARET_WIDTH = 2;

/** @type {{ appearances: Map<Element, Appearance>, selection: string } | null} */
let lastScreen = null;

/**
 * A number that follows from what a canvas shows.
 * @param {HTMLCanvasElement} canvas
 */
function digestOf(canvas) {
  try {
    const context = new OffscreenCanvas(THUMBNAIL_SIDE, THUMBNAIL_SIDE).getContext('2d', { willReadFrequently: true });
    if (!context) return 0;
    context.imageSmoothingQuality = 'high';
    context.drawImage(canvas, 0, 0, THUMBNAIL_SIDE, THUMBNAIL_SIDE);
    const pixels = new Int32Array(context.getImageData(0, 0, THUMBNAIL_SIDE, THUMBNAIL_SIDE).data.buffer);
    return pixels.reduce((digest, pixel) => (Math.imul(digest, 31) + pixel) | 0, 0);
  } catch {
    // The canvas is empty, or shows a picture from another origin.
    return 0;
  }
}

/** @param {Element} element */
function pictureOf(element) {
  if (element instanceof HTMLCanvasElement) return `${digestOf(element)}`;
  if (element instanceof HTMLImageElement) return element.currentSrc.slice(-200);
  if (element instanceof HTMLMediaElement) return `${element.paused}`;
  return element instanceof SVGElement ? (element.getAttribute('d') ?? element.getAttribute('href') ?? '') : '';
}

/** How each element on the screen is drawn. */
function readScreen() {
  const viewport = viewportEdges();
  const attended = new Set([pointedElement(), deepestFocus()].flatMap(element => lineage(element, flatParent)));
  /** @type {Map<Element | null, boolean>} The elements that are animated, with true if that never ends. */
  const animated = new Map();
  for (const { effect, playState } of safe(document).getAnimations())
    if (playState === 'running' && effect instanceof KeyframeEffect)
      animated.set(effect.target, effect.getTiming().iterations === Infinity);
  /** @type {Map<Element, Appearance>} */
  const appearances = new Map();
  /**
   * @param {Element} element
   * @param {boolean} isUnderAnimation
   */
  const visit = (element, isUnderAnimation) => {
    const dom = safe(element);
    const box = dom.getBoundingClientRect();
    const isRoot = element === safe(document).body || element === safe(document).documentElement;
    const isOnScreen = isRoot || !!overlapOf(box, viewport);
    if (appearances.size >= MOST_ELEMENTS || animated.get(element) || (!isOnScreen && box.width && box.height)) return;
    const style = getComputedStyle(element);
    const isAnimated = isUnderAnimation || animated.has(element);
    if (style.display === 'none' || (style.opacity === '0' && !isAnimated)) return;
    if (isOnScreen && box.width > CARET_WIDTH && style.visibility === 'visible')
      appearances.set(element, {
        box: [box.left, box.top, box.width, box.height].map(Math.round).join(),
        paint: PAINT_PROPERTIES.map(name => style[name]).join(),
        picture: pictureOf(element),
        markup: `${dom.getAttribute('class')}${dom.getAttribute('style')}${dom.getAttribute('data-state')}`,
        isAttended: !isRoot && attended.has(element),
        isAnimated,
      });
    for (const parent of [dom.shadowRoot, dom])
      if (parent?.firstElementChild)
        for (const child of candidatesIn(parent.children, viewport, it => it)) visit(child, isAnimated);
  };
  visit(safe(document).documentElement, false);
  return appearances;
}

/**
 * The elements that are drawn differently, with what differs.
 * @param {Map<Element, Appearance>} before
 * @param {Map<Element, Appearance>} after
 * @param {boolean} hasScrolled
 * @returns {[Element, Aspect][]}
 */
function differences(before, after, hasScrolled) {
  /**
   * @param {Element} element
   * @param {'markup' | 'isAttended'} key
   */
  const hasChangedAround = (element, key) =>
    lineage(element, flatParent).some(
      it => before.has(it) && after.has(it) && before.get(it)?.[key] !== after.get(it)?.[key],
    );
  // Hover effects and focus rings are no news.
  const isNews = (/** @type {Element} */ element) =>
    hasChangedAround(element, 'markup') || !hasChangedAround(element, 'isAttended');
  const whole = (/** @type {Appearance} */ it) => it.box + it.paint + it.picture;
  // An element that is drawn anew as it was has not changed.
  const gone = new Map(
    [...before]
      .filter(([element, it]) => !after.has(element) && !it.isAnimated)
      .map(([element, it]) => [whole(it), element]),
  );
  const replaced = new Set();
  /** @type {[Element, Aspect][]} */
  const found = [];
  for (const [element, now] of after) {
    const old = before.get(element);
    if (!old) {
      if (gone.has(whole(now))) replaced.add(whole(now));
      else if (!hasScrolled && !now.isAnimated && isNews(element)) found.push([element, 'look']);
    } else if (old.picture !== now.picture) {
      found.push([element, 'picture']);
    } else if (!old.isAnimated || old.markup !== now.markup) {
      const hasMoved = hasScrolled
        ? old.box.split(',').slice(2).join() !== now.box.split(',').slice(2).join()
        : old.box !== now.box;
      const isRestyled = old.paint !== now.paint || (now.isAnimated && old.markup !== now.markup);
      if ((hasMoved || isRestyled) && isNews(element)) found.push([element, hasMoved ? 'place' : 'look']);
    }
  }
  for (const [look, element] of hasScrolled ? [] : gone)
    if (!replaced.has(look) && (!safe(element).isConnected || isNews(element))) found.push([element, 'look']);
  return found;
}

/**
 * The key of the line that is nearest to an element.
 * @param {Element} element
 * @param {Line[]} onScreen
 */
function keyNear(element, onScreen) {
  /** @type {(line: Line, wanted: Element) => boolean} */
  const isOf = (line, wanted) =>
    line.element === wanted || line.pieces.some(piece => piece instanceof Line && isOf(piece, wanted));
  for (const around of lineage(element, flatParent).slice(0, 5)) {
    if (around === safe(document).body || around === safe(document).documentElement) break;
    const line = onScreen.find(it => isOf(it, around)) ?? onScreen.find(it => encloses(around, it.element));
    if (line) return line.key;
  }
  return null;
}

/**
 * What looks different since this was last asked.
 * @param {Line[]} onScreen
 * @param {boolean} isWanted False if only the screen as it is now is to be noted.
 * @returns {{ key: number | null, aspect: Aspect }[]}
 */
export function takeRestyled(onScreen, isWanted) {
  const last = lastScreen;
  const { hasScrolled, byInput } = takeScrolling();
  const selection = getSelection();
  lastScreen = { appearances: readScreen(), selection: `${selection}` };
  if (!last || !isWanted) return [];
  const found = differences(last.appearances, lastScreen.appearances, hasScrolled);
  const selected = selection?.anchorNode?.parentElement;
  if (last.selection !== lastScreen.selection) found.unshift([selected ?? safe(document).documentElement, 'selection']);
  if (byInput) found.unshift([byInput, 'scroll']);
  // The smallest element at the pointer says most about what a click did.
  const pointed = lineage(pointedElement(), flatParent).slice(0, 4);
  found.sort(([a], [b]) => Number(pointed.includes(b)) - Number(pointed.includes(a)));
  /** @type {Map<number | null, Aspect>} */
  const byLine = new Map();
  for (const [element, aspect] of found.slice(0, 10 * MOST_REPORTED)) {
    const key = keyNear(element, onScreen);
    if (byLine.size < MOST_REPORTED && !byLine.has(key)) byLine.set(key, aspect);
  }
  return Array.from(byLine, ([key, aspect]) => ({ key, aspect }));
}
