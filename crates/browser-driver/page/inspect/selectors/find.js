// Resolves a selector to the one element that an action is for.
import { preview } from '../dom/preview.js';
import { selectorFor } from '../locators/choice/choose.js';
import { renderLocator } from '../locators/notation/write.js';
import { queryAll } from './query.js';

const MOST_RIVALS_LISTED = 10;

/** The driver recognises this failure by the name of its class. */
class AmbiguousTargetError extends Error {}

/**
 * Call it inside a survey.
 * @param {string} selector
 * @param {boolean} strict Several matches are an error, which offers a locator for each.
 * @returns {Element | null}
 */
export function findOne(selector, strict) {
  const found = queryAll(selector, strict ? Infinity : 1);
  if (!strict || found.length < 2) return found[0] ?? null;
  const rivals = found.slice(0, MOST_RIVALS_LISTED).map((element, index) =>
    `    ${index + 1}) ${preview(element)} aka ${renderLocator(selectorFor(element), 'javascript')}\n`);
  if (found.length > rivals.length) rivals.push('    ...\n');
  throw new AmbiguousTargetError(`strict mode violation: ${renderLocator(selector, 'javascript')} resolved to ${found.length} elements:\n${rivals.join('')}`);
}
