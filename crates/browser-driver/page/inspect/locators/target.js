// Turns what an agent types as a target, a selector or a locator expression, into a selector.
import { spellCondition, spellText } from '../selectors/spell.js';
import { ENTER_FRAME, checkEngines, joinSteps, parseSteps, splitAtFrames } from '../selectors/steps.js';
import { settings } from '../settings.js';
import { messageOf, wordSet } from '../strings.js';
import { parseExpression } from './expression.js';
/** @import { Call, Literal } from './expression.js' */

/** On a frame locator these choose among the iframes, and so come before entering one. */
const FRAME_CHOOSERS = wordSet('first last nth');
const FILTER_OPTIONS = ['hasText', 'hasNotText', 'has', 'hasNot', 'visible'];
const ROLE_OPTIONS = ['name', 'description', 'exact', 'checked', 'disabled', 'expanded', 'includeHidden', 'level', 'pressed', 'selected'];

/** @type {Record<string, string>} */
const ATTRIBUTE_BY_METHOD = { getByAltText: 'alt', getByPlaceholder: 'placeholder', getByTitle: 'title' };

/** @param {Literal | undefined} value */
function asString(value) {
  if (typeof value !== 'string') throw new Error('Expected a string');
  return value;
}

/** @param {Literal | undefined} value */
function asText(value) {
  return value instanceof RegExp ? value : asString(value);
}

/**
 * @param {Literal | undefined} value
 * @param {'number' | 'boolean'} type
 */
function asScalar(value, type) {
  if (typeof value !== type) throw new Error(`Expected a ${type}`);
  return String(value);
}

/**
 * @param {Literal | undefined} value
 * @returns {string}
 */
function asQuotedSelector(value) {
  if (!Array.isArray(value)) throw new Error('Expected a locator');
  const selector = chainSelector(value);
  // Each level of quoting doubles the backslashes.
  if (selector.length > 1e6) throw new Error('The locator is nested too deeply');
  return JSON.stringify(selector);
}

/**
 * @param {Call} call
 * @param {number} argumentCount
 * @param {string[]} [optionNames]
 */
function checkShape({ method, args, options }, argumentCount, optionNames = []) {
  if (args.length !== argumentCount) throw new Error(`${method}() takes ${argumentCount ? 'one argument' : 'no argument'}`);
  const unknown = [...options.keys()].find(name => !optionNames.includes(name));
  if (unknown) throw new Error(`${method}() has no option "${unknown}"`);
}

/** @param {Call['options']} options */
function filterSteps(options) {
  return FILTER_OPTIONS.filter(name => options.has(name)).map(name => {
    const value = options.get(name);
    if (name === 'visible') return `visible=${asScalar(value, 'boolean')}`;
    const engine = `internal:${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
    return `${engine}=${name.endsWith('Text') ? spellText(asText(value), false) : asQuotedSelector(value)}`;
  });
}

/**
 * @param {Call} call
 * @param {boolean} exact
 */
function roleStep({ args, options }, exact) {
  const conditions = [...options].map(([name, value]) => {
    if (name === 'exact') return '';
    if (name === 'name' || name === 'description') return spellCondition(name, asText(value), exact);
    const spelled = value === 'mixed' ? value : asScalar(value, name === 'level' ? 'number' : 'boolean');
    return `[${name === 'includeHidden' ? 'include-hidden' : name}=${spelled}]`;
  });
  return `internal:role=${asString(args[0])}${conditions.join('')}`;
}

/**
 * @param {Call} call
 * @returns {string[]}
 */
function callSteps(call) {
  const { method, args: [first], options } = call;
  const exact = asScalar(options.get('exact') ?? false, 'boolean') === 'true';
  switch (method) {
    case 'locator': case 'frameLocator':
      checkShape(call, 1, method === 'locator' ? FILTER_OPTIONS : []);
      return [Array.isArray(first) ? `internal:chain=${asQuotedSelector(first)}` : joinSteps(parseSteps(asString(first))), ...filterSteps(options)];
    case 'filter':
      checkShape(call, 0, FILTER_OPTIONS);
      return filterSteps(options);
    case 'getByRole':
      checkShape(call, 1, ROLE_OPTIONS);
      return [roleStep(call, exact)];
    case 'getByText': case 'getByLabel':
      checkShape(call, 1, ['exact']);
      return [`internal:${method === 'getByText' ? 'text' : 'label'}=${spellText(asText(first), exact)}`];
    case 'getByAltText': case 'getByPlaceholder': case 'getByTitle':
      checkShape(call, 1, ['exact']);
      return [`internal:attr=${spellCondition(ATTRIBUTE_BY_METHOD[method], asText(first), exact)}`];
    case 'getByTestId': {
      checkShape(call, 1);
      const names = settings.testIdAttribute;
      return [`internal:testid=${spellCondition(names.includes(',') ? JSON.stringify(names) : names, asText(first), true)}`];
    }
    case 'and': case 'or': case 'nth': case 'describe':
      checkShape(call, 1);
      if (method === 'nth') return [`nth=${asScalar(first, 'number')}`];
      return [`internal:${method}=${method === 'describe' ? JSON.stringify(asString(first)) : asQuotedSelector(first)}`];
    case 'first': case 'last': case 'visible': case 'contentFrame':
      checkShape(call, 0);
      return { first: ['nth=0'], last: ['nth=-1'], visible: ['visible=true'], contentFrame: [] }[method];
    default: throw new Error(`${method}() is not a locator method`);
  }
}

/** @param {Call[]} calls */
function chainSelector(calls) {
  const steps = [];
  let atFrame = false;
  for (const call of calls) {
    if (atFrame && !FRAME_CHOOSERS.has(call.method)) {
      if (call.method !== 'owner') steps.push(ENTER_FRAME);
      atFrame = false;
      if (call.method === 'owner') continue;
    }
    steps.push(...callSteps(call));
    atFrame ||= call.method === 'frameLocator' || call.method === 'contentFrame';
  }
  if (atFrame) steps.push(ENTER_FRAME);
  return steps.join(' >> ');
}

/** @param {string} target */
function readTarget(target) {
  let problem;
  try {
    return { selector: target, steps: parseSteps(target) };
  } catch (error) {
    problem = error;
  }
  try {
    const selector = chainSelector(parseExpression(target));
    return { selector, steps: parseSteps(selector) };
  } catch (error) {
    if (/^\s*(?:page\.)?\w+\(/.test(target)) problem = error;
  }
  // Upstream has this first line for any target that it cannot read, so the reason goes below it.
  throw new Error(`Unexpected token "" while parsing css selector "". Did you mean to CSS.escape it?
The target is neither a selector nor a locator: ${messageOf(problem)}`);
}

/**
 * @param {string} target
 * @returns {{ selector: string, hops: string[] }} Each hop but the last selects an iframe.
 */
export function parseTarget(target) {
  const { selector, steps } = readTarget(target);
  checkEngines(steps, selector);
  return { selector, hops: splitAtFrames(steps, selector) };
}
