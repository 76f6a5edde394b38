// Matching elements by their text.
import { factsOf } from '../dom/facts.js';
import { selectAll } from '../dom/search.js';
import { innerTexts, isTextless, textOf, textRuns } from '../dom/text.js';
import { patternFinds, tidy } from '../strings.js';
/** @import { Facts } from '../dom/facts.js' */
/** @import { Scope } from '../dom/search.js' */
/** @import { OwnText } from '../dom/text.js' */

/** @typedef {(text: OwnText) => boolean} TextTest */

/**
 * A pattern sees the text as written. A string is the whole of it, or else a part in any case.
 * @param {{ text: string | RegExp, exact: boolean }} wanted
 * @returns {TextTest}
 */
export function textTest({ text, exact }) {
  if (typeof text !== 'string') return found => patternFinds(text, found.raw);
  const needle = exact ? tidy(text) : tidy(text).toLowerCase();
  return exact ? found => found.tidied === needle : found => found.tidied.toLowerCase().includes(needle);
}

/**
 * Whether the text passes here and in no child.
 * @param {Facts} facts
 * @param {TextTest} test
 */
export function isInnermostMatch(facts, test) {
  return !isTextless(facts) && test(textOf(facts)) && !innerTexts(facts).some(test);
}

/**
 * Whether one stretch of the element's own text is exactly this.
 * @param {Facts} facts
 * @param {string} text
 */
export function hasTextRun(facts, text) {
  if (isTextless(facts)) return false;
  const runs = textRuns(facts);
  const needle = tidy(text);
  return runs.length ? runs.some(run => tidy(run) === needle) : !needle;
}

/**
 * The scope and what is under it, less the subtrees that do not hold `text` at all.
 * @param {Scope} scope
 * @param {string | RegExp} text
 * @param {boolean} pierce
 */
export function textCandidates(scope, text, pierce) {
  const elements = selectAll(scope, '*', pierce);
  const all = (scope instanceof Element ? [scope, ...elements] : elements).map(factsOf);
  if (typeof text !== 'string') return all;
  const holds = textTest({ text, exact: false });
  /** @type {Set<Facts | null>} */
  const holders = new Set();
  // Parents come before their children.
  return all.filter((facts, index) => (index === 0 || holders.has(facts.parent)) && holds(textOf(facts)) && holders.add(facts));
}
