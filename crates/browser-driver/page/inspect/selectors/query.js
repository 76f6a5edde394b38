// Runs a selector's steps, each on what the one before found.
import { inDocumentOrder } from '../dom/search.js';
import { engineSearch, keepIf } from './engines.js';
import { Chain } from './steps.js';
/** @import { Scope } from '../dom/search.js' */
/** @import { Search } from './engines.js' */
/** @import { Step } from './steps.js' */

/** @typedef {(found: Iterable<Scope>, start: Scope) => Iterable<Scope>} Stage */

/**
 * @param {Iterable<Scope>} found
 * @param {number} limit
 */
function firstElements(found, limit) {
  const elements = [];
  for (const node of found) if (node instanceof Element && elements.push(node) >= limit) break;
  return elements;
}

/**
 * @param {Search} search
 * @returns {Stage}
 */
function fromEach(search) {
  return function* (found) {
    const seen = new Set();
    for (const scope of found) {
      for (const element of search(scope)) if (!seen.has(element) && seen.add(element)) yield element;
    }
  };
}

/**
 * @param {Step} step
 * @returns {Stage}
 */
function compileStep(step) {
  if (step.engine === 'nth') {
    const index = Number(step.body);
    return found => firstElements(found, index < 0 ? Infinity : index + 1).slice(index, index === -1 ? undefined : index + 1);
  }
  if (!step.inner) return fromEach(engineSearch(step));
  const inner = compileSteps(step.inner);
  switch (step.engine) {
    case 'internal:and':
      return (found, start) => {
        const sofar = new Set(found);
        return [...inner(start)].filter(element => sofar.has(element));
      };
    case 'internal:or': return (found, start) => inDocumentOrder([...firstElements(found, Infinity), ...inner(start)]);
    case 'internal:chain': return fromEach(inner);
    default: return fromEach(keepIf(element => firstElements(inner(element), 1).length > 0 === (step.engine === 'internal:has')));
  }
}

/**
 * @param {Step[]} steps
 * @returns {Search}
 */
function compileSteps(steps) {
  const captured = steps.findIndex(step => step.captures) + 1;
  if (captured && steps.some(step => step.engine === 'nth')) throw new Error("Can't query n-th element in a request with the capture.");
  const leading = captured && captured < steps.length
    ? [...steps.slice(0, captured), { engine: 'internal:has', body: '', text: '', captures: false, inner: steps.slice(captured) }]
    : steps;
  const stages = leading.map(compileStep);
  // Every stage gives elements only.
  return start => /** @type {Iterable<Element>} */ (stages.reduce((found, stage) => stage(found, start), /** @type {Iterable<Scope>} */ ([start])));
}

/**
 * The matches in this frame. Call it inside a survey.
 * @param {string} selector
 * @param {number} [limit] The search stops at this many.
 */
export function queryAll(selector, limit = Infinity) {
  return firstElements(compileSteps(new Chain(selector).runnable)(document), limit);
}
