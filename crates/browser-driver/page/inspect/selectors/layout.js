// The pseudo-classes that go by position: `:right-of()`, `:near()` and the like.

const NEAR_PIXELS = 50;

/** @param {number} value */
function positivePart(value) {
  return Math.max(value, 0);
}

/**
 * How far `box` is from `anchor` in the given relation, or Infinity if it is not in it.
 * @param {string} relation
 * @param {DOMRect} box
 * @param {DOMRect} anchor
 * @param {number | undefined} limit
 */
export function layoutDistance(relation, box, anchor, limit) {
  /** @type {Record<string, number>} */
  const gaps = {
    'right-of': box.left - anchor.right,
    'left-of': anchor.left - box.right,
    above: anchor.top - box.bottom,
    below: box.top - anchor.bottom,
  };
  if (relation === 'near') {
    const distance = Object.values(gaps).reduce((sum, gap) => sum + positivePart(gap), 0);
    return distance > (limit ?? NEAR_PIXELS) ? Infinity : distance;
  }
  const gap = gaps[relation];
  if (gap < 0 || gap > (limit ?? Infinity)) return Infinity;
  // Being out of line with the anchor counts as distance too.
  return relation.endsWith('-of')
    ? gap + positivePart(box.top - anchor.top) + positivePart(anchor.bottom - box.bottom)
    : gap + positivePart(box.left - anchor.left) + positivePart(anchor.right - box.right);
}
