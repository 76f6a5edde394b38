// Which elements an audit checks. On a large page those are the first few of each kind, wherever they are.
import { Kept } from '../inspect/dom/kept.js';
import { flatParent, safe } from '../inspect/dom/safe.js';
import { selectAll, treesUnder } from '../inspect/dom/search.js';
import { selected } from '../view/inspector.js';
import { ownTexts } from './mention.js';

const MOST_CHECKED = 4000;
/** The rules on the order of headings and on frames need all of these. */
const ALWAYS_CHECKED = /^(h[1-6]|iframe|frame)$/;

/**
 * Elements are of one kind if their parents are, and if they agree in tag, classes, role, the names of their
 * attributes, and in having text.
 * @param {Element[]} elements Each comes after its parent.
 * @returns {number[]} How many of its kind come before each.
 */
function placesInKind(elements) {
  /** @type {Map<string, { id: number, count: number }>} */
  const kinds = new Map();
  /** @type {Map<Element | null, number>} */
  const ids = new Map();
  return elements.map(element => {
    const dom = safe(element);
    const role = dom.getAttribute('role');
    const marks = [
      dom.getAttribute('class'),
      dom.getAttributeNames(),
      !!dom.firstElementChild,
      !!ownTexts(element).length,
    ];
    const key = [ids.get(flatParent(element)), dom.localName, role, ...marks].join('|');
    const kind = kinds.get(key) ?? { id: kinds.size, count: 0 };
    kinds.set(key, kind);
    ids.set(element, kind.id);
    return ALWAYS_CHECKED.test(dom.localName) || role === 'heading' ? 0 : kind.count++;
  });
}

/** @param {Element} root */
function drawSample(root) {
  const all = [root, ...selectAll(root, '*')];
  if (all.length <= MOST_CHECKED) return { root, checked: all, total: all.length };
  const places = placesInKind(all);
  const firsts = [...all.keys()].sort((one, other) => places[one] - places[other]).slice(0, MOST_CHECKED);
  return { root, checked: firsts.sort((one, other) => one - other).map(index => all[index]), total: all.length };
}

/** @type {Kept<ReturnType<typeof drawSample>>} Our own checks and axe-core's share one sample. */
const keptSample = new Kept(() => true);

/** @param {string | undefined} selector The part of the document that is audited, if not all of it. */
export function sampleOf(selector) {
  const root = selector ? selected(selector) : safe(document).documentElement;
  const last = keptSample.recall();
  return last?.root === root ? last : keptSample.keep(drawSample(root), treesUnder(document, true));
}
