// Holds a document still for a picture that can be compared, and lets it go again.
import { after, nextFrame } from '../delay.js';
import { survey } from '../inspect/dom/facts.js';
import { safe } from '../inspect/dom/safe.js';
import { selectAll, treesUnder } from '../inspect/dom/search.js';
import { boxOf, isDrawn, overlap } from './boxes.js';
import { mention } from './mention.js';
/** @import { Edges } from './boxes.js' */

const LOADING_LIMIT_MS = 10_000;
/** A document is calm once nothing has changed for this long. */
const CALM_MS = 150;
/** What still moves after this long never stops. */
const MOTION_LIMIT_MS = 2000;
/** An element whose attributes have changed this often by then is moved by a script. */
const LEAST_MOVES = 8;
/** The page is released after this long, even if the call never ends. */
const HOLD_LIMIT_MS = 120_000;
const STILL_CSS = '* { caret-color: transparent !important }';

/** @type {(() => void)[]} */
let undoings = [];

/** @param {number} milliseconds */
const pause = milliseconds => new Promise(resolve => after(milliseconds, () => resolve(false)));
const allTrees = () => /** @type {(Document | ShadowRoot)[]} */ (survey(() => treesUnder(document, true)));
/** @param {string} css */
const everything = css => survey(() => selectAll(document, css));

export function letGo() {
  for (const undo of undoings.splice(0).reverse()) undo();
}

/** Whether the fonts and images came in time. */
async function loadAll() {
  const images = /** @type {HTMLImageElement[]} */ (everything('img').filter(isDrawn));
  for (const image of images.filter(it => it.loading === 'lazy' && !it.complete)) {
    image.loading = 'eager';
    undoings.push(() => { image.loading = 'lazy'; });
  }
  const loading = Promise.allSettled([safe(document).fonts.ready, ...images.filter(it => !it.complete).map(it => it.decode())]);
  return Promise.race([loading.then(() => true), pause(LOADING_LIMIT_MS)]);
}

/** An animation with an end is taken to it, and an endless one is taken off its element. */
function stopAnimations() {
  for (const animation of allTrees().flatMap(tree => safe(tree).getAnimations())) {
    if (animation.playState !== 'running' || !animation.playbackRate || !(animation.timeline instanceof DocumentTimeline)) continue;
    if (Number.isFinite(animation.effect?.getComputedTiming().endTime)) {
      animation.finish();
      continue;
    }
    // Unlike `pause` and `cancel`, this leaves its clock and the page's own `animation-play-state` alone.
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    const { target } = effect;
    effect.target = null;
    undoings.push(() => { effect.target = target; });
  }
  for (const drawing of /** @type {SVGSVGElement[]} */ (everything('svg:has(animate, animateTransform, animateMotion)'))) {
    if (drawing.animationsPaused()) continue;
    const time = drawing.getCurrentTime();
    drawing.pauseAnimations();
    drawing.setCurrentTime(MOTION_LIMIT_MS);
    undoings.push(() => drawing.setCurrentTime(time), () => drawing.unpauseAnimations());
  }
}

/** Waits for calm, and gives the elements that scripts go on moving. */
async function restless() {
  /** @type {Map<Element, number>} */
  const moves = new Map();
  let changedAt = performance.now();
  const observer = new MutationObserver(records => {
    changedAt = performance.now();
    const moved = records.filter(it => it.type === 'attributes').map(it => /** @type {Element} */ (it.target));
    for (const element of new Set(moved)) moves.set(element, (moves.get(element) ?? 0) + 1);
  });
  for (const tree of allTrees()) observer.observe(tree, { subtree: true, attributes: true, childList: true, characterData: true });
  const limit = changedAt + MOTION_LIMIT_MS;
  const isCalm = () => performance.now() - changedAt >= CALM_MS;
  while (!isCalm() && performance.now() < limit) {
    if (performance.now() < limit - MOTION_LIMIT_MS / 2) moves.clear();
    await pause(CALM_MS / 3);
    await nextFrame(CALM_MS);
  }
  observer.disconnect();
  const isPage = (/** @type {Element} */ it) => safe(it).matches('html, body');
  return isCalm() ? [] : [...moves].filter(([it, count]) => count >= LEAST_MOVES && !isPage(it) && isDrawn(it)).map(([it]) => it);
}

/** @param {{ isTop: boolean }} options */
export async function holdStill({ isTop }) {
  letGo();
  const own = undoings = /** @type {typeof undoings} */ ([]);
  after(HOLD_LIMIT_MS, () => own === undoings && letGo());
  if (isTop && (scrollX || scrollY)) {
    // What is fixed or sticky is drawn where the page is scrolled to.
    const left = scrollX;
    const top = scrollY;
    scrollTo({ left: 0, top: 0, behavior: 'instant' });
    undoings.push(() => scrollTo({ left, top, behavior: 'instant' }));
  }
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STILL_CSS);
  for (const tree of allTrees().filter(it => safe(it).activeElement)) {
    tree.adoptedStyleSheets.push(sheet);
    undoings.push(() => tree.adoptedStyleSheets.includes(sheet) && tree.adoptedStyleSheets.splice(tree.adoptedStyleSheets.indexOf(sheet), 1));
  }
  stopAnimations();
  const moving = await restless();
  const isLoaded = await loadAll();
  stopAnimations();
  const leftOut = moving.map(mention);
  for (const element of moving) {
    const hiding = safe(element).animate({ opacity: [0, 0] }, { duration: HOLD_LIMIT_MS });
    undoings.push(() => hiding.cancel());
  }
  await nextFrame(CALM_MS);
  return { isLoaded, leftOut };
}

/**
 * The videos that play, and the canvases and images that meet one of these areas.
 * @param {Edges[]} areas
 */
export function picturesIn(areas) {
  const moves = (/** @type {Element} */ it) => (it instanceof HTMLVideoElement && !it.paused) || areas.some(area => overlap(area, boxOf(it)));
  const pictures = everything('video, canvas, img, progress, marquee').filter(it => isDrawn(it) && moves(it));
  return pictures.map(picture => ({ element: mention(picture), area: boxOf(picture).toJSON() }));
}
