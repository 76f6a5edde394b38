// What a page draws in place of a control that cannot be hit itself: its label, or the box around it.
import { flatParent, lineage, safe } from '../dom/safe.js';
import { hasArea } from '../dom/visibility.js';
import { pointInView } from './geometry.js';
import { topmostAt } from './hit.js';

/** A click on one of these in a label does not reach the label's control. */
const INTERACTIVE_CSS =
  'a[href], button, details, embed, iframe, input, select, textarea, video, [role=button], [role=link]';
/** Where along a label's line to try, from its start. */
const LABEL_SPOTS = [0.5, 0.02, 0.15, 0.3, 0.7, 0.85, 0.98];
/** A box that is no larger in either direction is not meant to be seen. */
const SHRUNK_SIZE = 4;
/** How many levels above a field the box that is drawn for it may be. */
const MOST_FIELD_WRAPPERS = 4;
const FIELD_CSS = 'input:not([type=hidden]), select, textarea, [role=textbox]';

/**
 * True if the element, or a near wrapper that clips it, has next to no size.
 * @param {Element} element
 */
export function isShrunk(element) {
  return lineage(element)
    .slice(0, 3)
    .some(it => {
      const { width, height } = safe(it).getBoundingClientRect();
      if (Math.min(width, height) > (it === element ? 1 : 0) && Math.max(width, height) > SHRUNK_SIZE) return false;
      return it === element || (it !== safe(document).body && getComputedStyle(it).overflow !== 'visible');
    });
}

/**
 * The element that a person would click for a field that they cannot hit itself.
 * @param {Element} control
 */
export function standInFor(control) {
  const dom = safe(control);
  const isDrawn = (/** @type {Element} */ it) =>
    safe(it).checkVisibility({ visibilityProperty: true }) && hasArea(safe(it).getBoundingClientRect());
  const label = control instanceof HTMLInputElement && [...(control.labels ?? [])].find(isDrawn);
  if (label) return label;
  if (!dom.matches(FIELD_CSS) || !dom.checkVisibility({ visibilityProperty: true })) return null;
  const isHidden = isShrunk(control) || getComputedStyle(control).opacity === '0';
  // A select's search field lies under the text that shows its choice.
  if (!isHidden && !dom.matches('[role=combobox]')) return null;
  const box = lineage(control)
    .slice(1, 1 + MOST_FIELD_WRAPPERS)
    .find(it => isDrawn(it) && !isShrunk(it));
  if (!box || box === safe(document).body || box === safe(document).documentElement) return null;
  const others = [...safe(box).querySelectorAll(FIELD_CSS)].filter(it => it !== control && safe(it).checkVisibility());
  return others.every(it => isShrunk(it) || safe(it).closest('[aria-hidden=true]')) ? box : null;
}

/**
 * A point at which a click goes to a stand-in, and not to a link in it.
 * @param {Element} label
 */
export function plainPointOf(label) {
  const points = [...safe(label).getClientRects()].flatMap(({ x, y, width, height }) =>
    LABEL_SPOTS.map(share => ({ x: x + width * share, y: y + height / 2 })),
  );
  const paths = points.map(point => lineage(topmostAt(label, point), flatParent));
  // Something else covers it, which the caller will name.
  if (!paths.some(path => path.includes(label))) return pointInView(label);
  const isPlain = (/** @type {Element} */ element) =>
    element === /** @type {HTMLLabelElement} */ (label).control ||
    safe(element).matches('[role=combobox]') ||
    !safe(element).matches(INTERACTIVE_CSS);
  return (
    points.find(
      (_, index) => paths[index].includes(label) && paths[index].slice(0, paths[index].indexOf(label)).every(isPlain),
    ) ?? null
  );
}

/**
 * A widget that draws a box in place of a hidden input draws what `aria-checked` says, whatever the input's own state.
 * @param {Element} control
 */
export function drawnTick(control) {
  const said = control instanceof HTMLInputElement ? control.getAttribute('aria-checked') : null;
  if (said !== 'true' && said !== 'false') return undefined;
  return isShrunk(control) || getComputedStyle(control).opacity === '0' ? said === 'true' : undefined;
}
