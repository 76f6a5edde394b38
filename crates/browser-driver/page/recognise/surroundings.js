// Where an element stands: in which dialog, under which headings, and in which row or card.
import { nameOf } from '../inspect/aria/name.js';
import { roleOf } from '../inspect/aria/roles.js';
import { factsOf, oncePerSurvey } from '../inspect/dom/facts.js';
import { selectAll } from '../inspect/dom/search.js';
import { isHidden, isVisible } from '../inspect/dom/visibility.js';
import { ellipsize, wordSet } from '../inspect/strings.js';
import { isItem, textsIn } from './texts.js';
import { plainly } from './words.js';
/** @import { Facts } from '../inspect/dom/facts.js' */

const NAMED_PARTS = wordSet('group radiogroup region form grid table listbox menu tabpanel navigation toolbar complementary search');
/** What these hold does not belong under a heading that stands before them. */
const SELF_CONTAINED = wordSet('navigation banner contentinfo complementary dialog alertdialog menu listbox');
const LONGEST_TITLE = 120;

/** @param {Facts} facts */
export function ancestorsOf(facts) {
  const all = [];
  for (let at = facts.parent; at; at = at.parent) all.push(at);
  return all;
}

/** @param {Facts} facts */
export const titleOf = facts => ellipsize(nameOf(facts, isHidden(facts)), LONGEST_TITLE).toWellFormed();

/** @param {Facts} heading */
export const levelOf = heading => Number(heading.attribute('aria-level') ?? heading.tag[1]) || 2;

export const allHeadings = () => selectAll(document, 'h1, h2, h3, h4, h5, h6, [role=heading]').map(factsOf);

export function shownHeadings() {
  return oncePerSurvey(shownHeadings, () => allHeadings().filter(isVisible));
}

/** The heading that each element is, or opens with. A box with several headings is no heading of what follows it. */
function headingsByBox() {
  /** @type {Map<Facts, Facts>} */
  const boxes = new Map();
  const ones = shownHeadings().filter(heading => levelOf(heading) === 1);
  for (const heading of shownHeadings()) {
    // A page's only main heading says nothing of a place within it.
    if (ones.length === 1 && heading === ones[0]) continue;
    boxes.set(heading, heading);
    const isOnlyTitle = (/** @type {Facts} */ box) => !box.dom.querySelector('input, select, textarea, button, a[href]') && textsIn(box).length <= 3;
    for (let box = heading.parent; box && !boxes.has(box) && isOnlyTitle(box); box = box.parent) boxes.set(box, heading);
  }
  return boxes;
}

/**
 * The titles of the parts that an element is in, innermost first.
 * @param {Facts} facts
 */
export function sectionsOf(facts) {
  const boxes = oncePerSurvey(headingsByBox, headingsByBox);
  const titles = [];
  let level = Infinity;
  for (let at = facts; at.parent; at = at.parent) {
    const siblings = boxes.size ? at.parent.children : [];
    for (let index = siblings.indexOf(at) - 1; index >= 0; index--) {
      const heading = boxes.get(/** @type {Facts} */ (siblings[index]));
      if (!heading || levelOf(heading) >= level) continue;
      level = levelOf(heading);
      titles.push(titleOf(heading));
    }
    const role = roleOf(at.parent);
    if (NAMED_PARTS.has(role)) titles.push(titleOf(at.parent));
    if (SELF_CONTAINED.has(role)) break;
  }
  return titles.filter(Boolean);
}

/**
 * The title of the dialog around an element, which may be empty.
 * @param {Facts} facts
 */
export function dialogOf(facts) {
  const dialog = ancestorsOf(facts).find(box => /dialog$/.test(roleOf(box)));
  return dialog && titleOf(dialog);
}

/**
 * The heading of the column that an element is in.
 * @param {Facts} facts
 */
export function columnOf(facts) {
  const cell = [facts, ...ancestorsOf(facts)].find(box => /^(grid)?cell$/.test(roleOf(box)));
  const table = cell?.dom.closest('table, [role=grid], [role=table], [role=treegrid]');
  if (!cell || !table) return undefined;
  const place = cell.attribute('aria-colindex');
  const headers = [...table.querySelectorAll('thead th, tr:first-child > th, [role=columnheader]')];
  const index = cell.element instanceof HTMLTableCellElement ? cell.element.cellIndex : -1;
  const header = place ? headers.find(it => it.getAttribute('aria-colindex') === place) : headers[index];
  return (header && textsIn(factsOf(header))[0]) || undefined;
}

/**
 * For each of some look-alikes, the boxes around it that hold none of the others, innermost first.
 * @param {Facts[]} alikes
 */
export function ownBoxes(alikes) {
  /** @type {Map<Facts, number>} */
  const counts = new Map();
  const chains = alikes.map(ancestorsOf);
  for (const box of chains.flat()) counts.set(box, (counts.get(box) ?? 0) + 1);
  return new Map(alikes.map((facts, index) => [facts, chains[index].filter(box => counts.get(box) === 1)]));
}

/**
 * The row or card of an element: the nearest that has other texts, or else the widest of its own boxes.
 * @param {Facts} facts
 * @param {Facts[]} boxes Its own.
 */
export function itemBoxOf(facts, boxes) {
  const isList = (/** @type {Facts} */ box) => roleOf(box) === 'listitem';
  // Nobody reads a row's buttons as belonging to the row above, however few buttons there are.
  const rows = ancestorsOf(facts).filter(box => isItem(box) && (boxes.includes(box) || !isList(box)));
  return rows.find(box => textsIn(box, facts).length) ?? boxes.at(-1) ?? facts;
}

/**
 * Whether a box has this as one of its texts, or as several in a row.
 * @param {string[]} texts
 * @param {string} wanted
 */
export function hasItemText(texts, wanted) {
  const squeeze = (/** @type {string} */ text) => plainly(text).replace(/\s/g, '');
  const goal = squeeze(wanted);
  return texts.some((_, from) => [1, 2, 3, 4].some(count => squeeze(texts.slice(from, from + count).join('')) === goal));
}
