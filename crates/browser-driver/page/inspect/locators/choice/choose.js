// Chooses the selector that stands for an element in generated code: "The locator for a ref" in docs/locators.md.
import { factsOf } from '../../dom/facts.js';
import { lineage, safe } from '../../dom/safe.js';
import { pageHasShadowRoots } from '../../dom/search.js';
import { isVisible } from '../../dom/visibility.js';
import { pathTo } from './path.js';
import { cluesTo } from './price-list.js';
/** @import { Facts } from '../../dom/facts.js' */
/** @import { Clue } from './clue.js' */

/** @typedef {{ clue: Clue, spoken: boolean, position: number }} SharedClue A clue that other elements match too. */

/** A clue is too weak to build on if the element is not among this many of its first matches. */
const FIRST_FEW = 6;
const CONTROL_CSS = 'a,button,input,select,[role=button],[role=checkbox],[role=link],[role=radio]';

/**
 * The ancestors that hold no other match of a clue, nearest first.
 * @param {Facts} target
 * @param {SharedClue} shared
 */
function* privateAncestors(target, { clue, position }) {
  // In document order the nearest rivals are the matches on either side. Shadow trees are listed out of that order.
  const rivals = clue.matches(pageHasShadowRoots() ? Infinity : position + 2).filter(match => match !== target.element);
  const crowded = new Set();
  for (const rival of rivals) {
    for (let above = factsOf(rival).parent; above && !crowded.has(above); above = above.parent) crowded.add(above);
  }
  for (let above = target.parent; above && !crowded.has(above); above = above.parent) yield above;
}

/**
 * The cheapest pair of an ancestor's own clue and a shared one, if any costs less than `budget`.
 * @param {Facts} target
 * @param {SharedClue[]} sharedClues
 * @param {number} budget
 */
function anchoredSelector(target, sharedClues, budget) {
  let selector;
  for (const shared of sharedClues) {
    const { clue, spoken } = shared;
    for (const ancestor of privateAncestors(target, shared)) {
      for (const { clue: anchor } of cluesTo(ancestor, spoken ? 'mute anchor' : 'anchor', budget - clue.price)) {
        const price = anchor.price + anchor.toll * clue.steps + clue.price;
        if (price >= budget) break;
        const matches = anchor.matches(2);
        if (matches.length !== 1 || matches[0] !== ancestor.element) continue;
        budget = price;
        selector = anchor.selector + (anchor.engine === 'css' && !anchor.filter && clue.engine === 'css' ? ' ' : ' >> ') + clue.selector;
        break;
      }
    }
  }
  return selector;
}

/**
 * Call it inside a survey.
 * @param {Element} element
 * @returns {string}
 */
export function selectorFor(element) {
  const dom = /** @type {HTMLElement} */ (safe(element));
  // The icon in a button stands for the button.
  const control = !dom.isContentEditable && !dom.matches('textarea') && lineage(element).find(above => safe(above).matches(CONTROL_CSS));
  const target = factsOf(control && isVisible(factsOf(control)) ? control : element);
  if (target.element === safe(document).documentElement) return 'html';

  /** @type {SharedClue[]} */
  const shared = [];
  for (const { clue, spoken } of cluesTo(target, 'target')) {
    const matches = clue.matches(FIRST_FEW);
    const position = matches.indexOf(target.element);
    if (position < 0 || position >= FIRST_FEW) continue;
    // A pair wins a tie, since its own clue is the cheaper one.
    if (matches.length === 1) return anchoredSelector(target, shared, clue.price + 1) ?? clue.selector;
    shared.push({ clue, spoken, position });
  }
  if (!shared.length) return pathTo(target);
  return anchoredSelector(target, shared, Infinity) ?? `${shared[0].clue.selector} >> nth=${shared[0].position}`;
}
