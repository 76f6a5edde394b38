// Whether a pointer at some point would reach an element.
import { preview } from '../dom/preview.js';
import { flatParent, lineage, safe, treeOf } from '../dom/safe.js';
/** @import { Point } from './geometry.js' */
/** @import { Wait } from './subject.js' */

/**
 * The topmost element at the point, looking only into the shadow trees that hold the target.
 * @param {Element} target
 * @param {Point} point
 */
export function topmostAt(target, { x, y }) {
  const trees = new Set(lineage(target).map(treeOf));
  let hit = safe(document).elementFromPoint(x, y);
  while (hit) {
    // A closed tree cannot be had from its host.
    const tree = [...trees].find(it => it instanceof ShadowRoot && it.host === hit);
    if (!tree) break;
    // Slotted text is reported as its parent outside, though it is drawn in the element around its slot.
    const outside = new Set(lineage(hit));
    const inner = [tree.elementFromPoint(x, y), ...tree.elementsFromPoint(x, y)].find(element => element && !outside.has(element));
    if (!inner || treeOf(inner) !== tree) break;
    hit = inner;
  }
  return hit;
}

/**
 * Null if the point hits the target or something in it; otherwise what is in the way.
 * @param {Element} target
 * @param {Point} point
 * @returns {Wait | null}
 */
export function obstruction(target, point) {
  const hit = topmostAt(target, point) ?? safe(document).documentElement;
  const path = lineage(hit, flatParent);
  if (path.includes(target)) return null;
  const shared = new Set(lineage(target));
  const branch = path[path.findIndex(element => shared.has(element)) - 1];
  return { wait: { covered: { by: preview(hit), within: branch && branch !== hit ? preview(branch) : null } } };
}

/**
 * Whether input at the point goes to a frame, a plug-in or the browser's own controls, past this document's listeners.
 * @param {Element} target
 * @param {Point} point
 */
export function isOpaqueAt(target, point) {
  const hit = topmostAt(target, point);
  return !!hit && safe(hit).matches('iframe, frame, embed, object, audio, video');
}
