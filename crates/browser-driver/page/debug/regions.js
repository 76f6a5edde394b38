// The elements that lie in a region of the screen.
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { selectAll } from '../inspect/dom/search.js';
import { boxOf, isDrawn, overlap, textBoxes } from './boxes.js';
import { CONTROL_CSS, mention } from './mention.js';
/** @import { Edges } from './boxes.js' */

const MOST_IN_REGION = 3;
const EDGE_SLACK = 4;

/**
 * For each region the first controls, pictures and texts in it, and the smallest element that holds all of it.
 * @param {Edges[]} regions
 */
export function mentionsIn(regions) {
  const drawn = selectAll(document, '*').filter(isDrawn).map(element => ({ element, box: boxOf(element) }));
  const contents = drawn.map(({ element, box }) =>
    ({ element, boxes: safe(element).matches(`${CONTROL_CSS}, img, svg, canvas, video`) ? [box] : textBoxes(element) }));
  return regions.map(region => {
    const inside = contents.filter(({ boxes }) => boxes.some(box => overlap(box, region)))
      .map(({ element }) => lineage(element, flatParent).find(it => safe(it).matches(CONTROL_CSS)) ?? element);
    const holds = (/** @type {DOMRect} */ box) => Math.max(box.left - region.left, box.top - region.top, region.right - box.right, region.bottom - box.bottom) <= EDGE_SLACK;
    const holder = drawn.filter(({ box }) => holds(box)).reverse().sort((one, other) => overlap(one.box, one.box) - overlap(other.box, other.box))[0];
    const named = [...new Set(inside)];
    // A region that is just one element's box is about that element, as when its background changes.
    const isExact = holder && overlap(holder.box, region) > 0.9 * overlap(holder.box, holder.box) && !named.includes(holder.element);
    return { contents: [...isExact ? [holder.element] : [], ...named].slice(0, MOST_IN_REGION).map(mention), holder: holder && mention(holder.element) };
  });
}
