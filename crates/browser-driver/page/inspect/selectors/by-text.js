// Matching elements by their text.
import { factsOf } from '../dom/facts.js';
import { safe } from '../dom/safe.js';
import { treesUnder } from '../dom/search.js';
import { isTextless, someInnerText, textOf, textRuns } from '../dom/text.js';
import { escapePattern, patternFinds, tidy } from '../strings.js';
/** @import { Facts } from '../dom/facts.js' */
/** @import { Scope } from '../dom/search.js' */
/** @import { OwnText } from '../dom/text.js' */

/** @typedef {(text: OwnText) => boolean} TextTest */

const UNSEEN = '\\u200b\\u00ad';
/** Keeps the patterns below small. */
const LONGEST_PATTERN = 100;

/**
 * Finds the start of a tidy text in an untidy one. Tidying all the text of a page costs far more.
 * @param {string} needle
 */
function untidyPattern(needle) {
  return [...needle].slice(0, LONGEST_PATTERN).map(char => char === ' ' ? `\\s[\\s${UNSEEN}]*` : `${escapePattern(char)}[${UNSEEN}]*`).join('');
}

/**
 * A pattern sees the text as written. A string is the whole of it, or else a part in any case.
 * @param {{ text: string | RegExp, exact: boolean }} wanted
 * @returns {TextTest}
 */
export function textTest({ text, exact }) {
  if (typeof text !== 'string') return found => patternFinds(text, found.raw);
  const needle = tidy(text);
  const start = exact ? new RegExp(`^[\\s${UNSEEN}]*${untidyPattern(needle)}`, 'u') : new RegExp(untidyPattern(needle), 'iu');
  if (exact) return found => start.test(found.raw) && found.tidied === needle;
  return found => start.test(found.raw) && (needle.length <= LONGEST_PATTERN || found.tidied.toLowerCase().includes(needle.toLowerCase()));
}

/**
 * Whether the text passes here and in no child.
 * @param {Facts} facts
 * @param {TextTest} test
 */
export function isInnermostMatch(facts, test) {
  return !isTextless(facts) && test(textOf(facts)) && !someInnerText(facts, test);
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
export function* textCandidates(scope, text, pierce) {
  const holds = typeof text === 'string' ? textTest({ text, exact: false }) : () => true;
  for (const tree of treesUnder(scope, pierce)) {
    const stack = [tree instanceof Element ? tree : safe(tree).firstElementChild];
    while (stack.length) {
      const element = stack.pop();
      if (!element) continue;
      const facts = factsOf(element);
      if (element !== tree) stack.push(facts.dom.nextElementSibling);
      if (!holds(textOf(facts))) continue;
      yield facts;
      stack.push(facts.dom.firstElementChild);
    }
  }
}
