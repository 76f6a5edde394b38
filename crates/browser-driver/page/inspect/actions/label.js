// Clicking a control through its label, where the page draws that in place of the control.
import { factsOf, survey } from '../dom/facts.js';
import { flatParent, lineage, safe } from '../dom/safe.js';
import { isVisible } from '../dom/visibility.js';
import { pointInView } from './geometry.js';
import { topmostAt } from './hit.js';

/** A click on one of these in a label does not reach the label's control. */
const INTERACTIVE_CSS =
  'a[href], button, details, embed, iframe, input, select, textarea, video, [role=button], [role=link]';
/** Where along a label's line to try, from its start. */
const LABEL_SPOTS = [0.5, 0.02, 0.15, 0.3, 0.7, 0.85, 0.98];

/**
 * The label that a person would click for a control that they cannot hit itself.
 * @param {Element} control
 */
export function labelInFrontOf(control) {
  const labels = control instanceof HTMLInputElement ? [...(control.labels ?? [])] : [];
  return survey(() => labels.find(label => isVisible(factsOf(label))));
}

/**
 * A point at which a click goes to the label, and not to a link in it.
 * @param {HTMLLabelElement} label
 */
export function plainPointOf(label) {
  const points = [...label.getClientRects()].flatMap(({ x, y, width, height }) =>
    LABEL_SPOTS.map(share => ({ x: x + width * share, y: y + height / 2 })),
  );
  const paths = points.map(point => lineage(topmostAt(label, point), flatParent));
  // Something else covers it, which the caller will name.
  if (!paths.some(path => path.includes(label))) return pointInView(label);
  const isPlain = (/** @type {Element} */ element) =>
    element === label.control || !safe(element).matches(INTERACTIVE_CSS);
  return (
    points.find(
      (_, index) => paths[index].includes(label) && paths[index].slice(0, paths[index].indexOf(label)).every(isPlain),
    ) ?? null
  );
}
