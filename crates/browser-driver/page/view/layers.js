// What lies on top of the page: dialogs and menus that say so, and layers that only paint order shows to be such.
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { POPUP_ROLES } from './read/describe.js';
import { floats } from './read/parts.js';
import { edgesOf, overlapOf, viewportEdges } from './screen.js';
/** @import { Line } from './read/line.js' */

/** A layer that takes this much of the viewport in each direction may be an overlay. */
const COVERING_SHARE = 0.9;
const MOST_NEW_LAYERS = 12;
const MOST_SAMPLES = 5;
const SEEN = { opacityProperty: true, visibilityProperty: true };

/** @type {Set<Element>} The layers that showed at the last look, and those of them that an action has opened. */
let knownLayers = new Set();
/** @type {Set<Element>} */
const openedLayers = new Set();
/** @type {string | undefined} */
let lastPath;

/**
 * The middle of what is on the screen of an element.
 * @param {Element} element
 * @returns {[number, number] | null}
 */
function middleOf(element) {
  const seen = overlapOf(edgesOf(element), viewportEdges());
  return seen && [(seen.left + seen.right) / 2, (seen.top + seen.bottom) / 2];
}

/**
 * @param {Element} outer
 * @param {Element} inner
 */
export function encloses(outer, inner) {
  return (
    safe(outer).contains(inner) ||
    (safe(inner).getRootNode() !== document && lineage(inner, flatParent).includes(outer))
  );
}

/**
 * Whether a person sees the element, with nothing over its middle.
 * @param {Element} element
 * @param {Element} [layer] Anything in this may be over it.
 */
function isOnTop(element, layer = element) {
  const middle = middleOf(element);
  if (!middle) return false;
  let hit = safe(document).elementFromPoint(...middle);
  for (let inner; hit && (inner = safe(hit).shadowRoot?.elementFromPoint(...middle)) && inner !== hit;) hit = inner;
  return lineage(hit, flatParent).includes(layer);
}

/**
 * The outermost lines of what is in a layer.
 * @param {Line} line
 * @param {Element} layer
 * @returns {Line[]}
 */
export function linesWithin(line, layer) {
  return line.children.flatMap(child => {
    if (encloses(layer, child.element)) return child;
    return child.children.length && encloses(child.element, layer) ? linesWithin(child, layer) : [];
  });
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
 * The open dialogs and menus that have a role.
 * @param {Line[]} notable
 */
function declaredPopups(notable) {
  return notable.filter(
    ({ role, element }) =>
      (POPUP_ROLES.has(role) || safe(element).hasAttribute('popover')) &&
      lineage(element, flatParent).some(around => /fixed|absolute/.test(getComputedStyle(around).position)) &&
      isOnTop(element),
  );
}

/**
 * The lines that are left to use if `cover` is an overlay. There are none if it is not.
 * @param {Element} cover
 * @param {Line} top
 * @param {Line[]} onScreen
 */
function linesAbove(cover, top, onScreen) {
  const others = onScreen.filter(
    line => !line.children.length && !encloses(cover, line.element) && !encloses(line.element, cover),
  );
  /** @param {Line} line */
  const isCovered = ({ element }) => {
    const middle = middleOf(element);
    const stack = middle ? safe(document).elementsFromPoint(...middle) : [];
    const depth = stack.findIndex(it => encloses(it, cover) || encloses(cover, it));
    return stack.includes(cover) && !stack.slice(0, depth).some(it => encloses(element, it) || encloses(it, element));
  };
  const samples = others.filter((_, index) => index % Math.ceil(others.length / MOST_SAMPLES) === 0);
  const isInFlow = (/** @type {Line} */ line) => !lineage(line.element, flatParent).some(it => floats.has(it));
  const covered = samples.filter(isCovered);
  if (!covered.length || (covered.length < 2 && !covered.every(isInFlow))) return [];
  const layers = new Set([cover]);
  for (const line of others) {
    const layer = lineage(line.element, flatParent).findLast(it => floats.has(it) && !encloses(it, cover));
    if (layer && !layers.has(layer) && isOnTop(line.element, layer)) layers.add(layer);
  }
  return [...layers].flatMap(layer => linesWithin(top, layer));
}

/**
 * True if a new layer lies over other content, as a menu does and the row of a virtual list does not.
 * @param {Element} layer
 * @param {Line} top
 */
function liesOverContent(layer, top) {
  const lines = linesWithin(top, layer);
  return [lines[0], lines[lines.length - 1]].some(line => {
    const middle = line && isOnTop(line.element, layer) && middleOf(line.element);
    if (!middle) return false;
    const isRaised =
      Number(getComputedStyle(layer).zIndex) > 1 &&
      !floats.has(/** @type {Element} */ (safe(layer).previousElementSibling));
    return (
      isRaised ||
      safe(document)
        .elementsFromPoint(...middle)
        .some(it => !encloses(it, layer) && !encloses(layer, it))
    );
  });
}

/** The positioned elements that show now. */
export function shownLayers() {
  for (const layer of floats.keys()) if (!safe(layer).isConnected) floats.delete(layer);
  return [...floats.keys()].filter(layer => safe(layer).checkVisibility(SEEN));
}

/**
 * The lines of the open dialogs, menus and overlays.
 * @param {Line} top
 * @param {Line[]} notable
 * @param {Line[]} onScreen
 */
export function popupsIn(top, notable, onScreen) {
  const popups = new Map(declaredPopups(notable).map(line => [line, isModal(line.element)]));
  const declared = [...popups.keys()];
  const layers = new Set(shownLayers());
  const fresh = new Set(lastPath === location.pathname ? [...layers].filter(layer => !knownLayers.has(layer)) : []);
  knownLayers = layers;
  lastPath = location.pathname;

  const outermost = [...fresh].filter(
    layer =>
      !lineage(layer, flatParent)
        .slice(1)
        .some(it => fresh.has(it)),
  );
  for (const layer of outermost.slice(-MOST_NEW_LAYERS))
    if (
      !declared.some(({ element }) => encloses(layer, element) || encloses(element, layer)) &&
      liesOverContent(layer, top)
    )
      openedLayers.add(layer);
  for (const layer of openedLayers) {
    if (layers.has(layer)) for (const line of linesWithin(top, layer)) popups.set(line, false);
    else openedLayers.delete(layer);
  }

  /** @param {Element} layer */
  const mayCover = layer => {
    const { width = 0, height = 0 } = floats.get(layer) ?? {};
    return (
      width >= innerWidth * COVERING_SHARE &&
      height >= innerHeight * COVERING_SHARE &&
      getComputedStyle(layer).pointerEvents !== 'none'
    );
  };
  const covers = [...popups.values()].includes(true) ? [] : [...layers].filter(mayCover).slice(-3);
  const [narrowest = []] = covers
    .map(cover => linesAbove(cover, top, onScreen))
    .filter(lines => lines.length)
    .sort((a, b) => a.length - b.length);
  for (const line of narrowest) popups.set(line, true);
  return Array.from(popups, ([{ key }, isModal]) => ({ key, isModal }));
}
