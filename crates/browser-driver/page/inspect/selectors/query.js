// Runs a selector's steps, each on what the one before found.
import { inDocumentOrder } from '../dom/search.js';
import { engineSearch, keepIf } from './engines.js';
import { checkEngines, parseSteps } from './steps.js';
/** @import { Scope } from '../dom/search.js' */
/** @import { Search } from './engines.js' */
/** @import { Step } from './steps.js' */

/** @typedef {(found: Scope[], start: Scope) => Scope[]} Stage */

/**
 * @param {Search} search
 * @returns {Stage}
 */
function fromEach(search) {
  return found => found.length === 1 ? search(found[0]) : [...new Set(found.flatMap(search))];
}

/**
 * @param {Step} step
 * @returns {Stage}
 */
function compileStep(step) {
  if (step.engine === 'nth') {
    const index = Number(step.body);
    return found => found.slice(index, index === -1 ? undefined : index + 1);
  }
  if (!step.inner) return fromEach(engineSearch(step));
  const inner = compileSteps(step.inner);
  switch (step.engine) {
    case 'internal:and':
      return (found, start) => {
        const sofar = new Set(found);
        return inner(start).filter(element => sofar.has(element));
      };
    case 'internal:or': return (found, start) => inDocumentOrder([...found.filter(node => node instanceof Element), ...inner(start)]);
    case 'internal:chain': return fromEach(inner);
    default: return fromEach(keepIf(element => inner(element).length > 0 === (step.engine === 'internal:has')));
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
    ? [...steps.slice(0, captured), { engine: 'internal:has', body: '', inner: steps.slice(captured) }]
    : steps;
  const stages = leading.map(compileStep);
  return start => stages.reduce((found, stage) => stage(found, start), [start]).filter(node => node instanceof Element);
}

/**
 * Every match in this frame. Call it inside a survey.
 * @param {string} selector
 */
export function queryAll(selector) {
  const steps = parseSteps(selector);
  checkEngines(steps, selector);
  return compileSteps(steps)(document);
}
