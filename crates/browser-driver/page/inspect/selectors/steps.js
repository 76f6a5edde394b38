// The outer grammar of a selector: steps of the form `engine=body`, joined by `>>`.
import { wordSet } from '../strings.js';
import { DEEPEST_NESTING, parseCss } from './css-parse.js';
/** @import { Complex } from './css-parse.js' */

/**
 * @typedef {object} Step
 * @property {string} engine
 * @property {string} body
 * @property {boolean} [captures] Marked `*`: later steps only filter what this one finds.
 * @property {Complex[]} [css]
 * @property {Step[]} [inner] The selector that the body quotes.
 */

const QUOTING_ENGINES = wordSet('internal:has internal:has-not internal:and internal:or internal:chain');
const OTHER_ENGINES = wordSet(`css xpath xpath:light role text text:light id id:light data-testid data-testid:light data-test-id
  data-test-id:light data-test data-test:light nth visible aria-ref internal:control internal:label internal:text
  internal:has-text internal:has-not-text internal:attr internal:testid internal:role internal:describe`);

export const ENTER_FRAME = 'internal:control=enter-frame';

/** @param {Step} step */
export function entersFrame({ engine, body }) {
  return engine === 'internal:control' && body === 'enter-frame';
}

/**
 * Splits at each `>>` that is not quoted or escaped.
 * @param {string} selector
 */
function splitSteps(selector) {
  const pieces = [];
  let start = 0;
  let quote = '';
  for (const { 0: mark, index } of selector.matchAll(/\\[^]|>>|["'`]/g)) {
    if (quote) {
      if (mark === quote) quote = '';
    } else if (mark === '>>') {
      pieces.push(selector.slice(start, index));
      start = index + 2;
    } else if (mark.length === 1 && !/^\s*text\s*=./.test(selector.slice(start, index))) {
      // The exception is the apostrophe of `text=it's`.
      quote = mark;
    }
  }
  return [...pieces, selector.slice(start)].map(piece => piece.trim());
}

/**
 * @param {string} piece
 * @returns {Step}
 */
function readStep(piece) {
  const [prefix, star, engine] = /^(\*?)([\w+:*-]+)\s*=/.exec(piece) ?? [];
  if (prefix) return { engine, body: piece.slice(prefix.length), captures: !!star };
  if (/^(["'])[^]*\1$/.test(piece)) return { engine: 'text', body: piece };
  return { engine: /^(?:\(*\/\/|\.\.)/.test(piece) ? 'xpath' : 'css', body: piece };
}

/** @param {Step} step */
function quotedSelector({ engine, body }) {
  try {
    const selector = JSON.parse(body);
    if (typeof selector === 'string') return selector;
  } catch {
    // Reported below, with what is valid JSON but no string.
  }
  throw new Error(`Malformed selector: ${engine}=${body}`);
}

/**
 * A locator inside `has` or `and` spells out the way into its frame again, which is already behind us.
 * @param {Step[]} inner
 * @param {Step[]} outer
 */
function withoutSharedFrames(inner, outer) {
  const length = inner.findLastIndex(entersFrame) + 1;
  return joinSteps(inner.slice(0, length)) === joinSteps(outer.slice(0, length)) ? inner.slice(length) : inner;
}

/**
 * Checks the syntax only; see `checkEngines`.
 * @param {string} selector
 * @param {number} [depth]
 * @returns {Step[]}
 */
export function parseSteps(selector, depth = 0) {
  if (depth > DEEPEST_NESTING) throw new Error('Selector is nested too deeply');
  const steps = splitSteps(selector).map(readStep);
  if (steps.filter(step => step.captures).length > 1) throw new Error('Only one of the selectors can capture using * modifier');
  for (const step of steps) {
    if (step.engine === 'css:light') Object.assign(step, { engine: 'css', body: `:light(${step.body})` });
    if (step.engine === 'css') step.css = parseCss(step.body);
    if (!QUOTING_ENGINES.has(step.engine)) continue;
    const inner = parseSteps(quotedSelector(step), depth + 1);
    step.inner = withoutSharedFrames(inner, steps);
    if (step.inner.length < inner.length) step.body = JSON.stringify(joinSteps(step.inner));
  }
  if (steps[0].inner) throw new Error(`"${steps[0].engine}" selector cannot be first`);
  return steps;
}

/**
 * @param {Step[]} steps
 * @param {string} selector
 */
export function checkEngines(steps, selector) {
  for (const { engine, inner } of steps) {
    if (inner) checkEngines(inner, selector);
    else if (!OTHER_ENGINES.has(engine)) throw new Error(`Unknown engine "${engine}" while parsing selector ${selector}`);
  }
}

/**
 * The shortest spelling of the steps.
 * @param {Step[]} steps
 */
export function joinSteps(steps) {
  return steps.map(({ engine, body, captures }) => {
    if (captures) return `*${engine}=${body}`;
    const implied = engine === 'css' || (engine === 'xpath' && /^(?:\/\/|\.\.)/.test(body));
    return implied ? body : `${engine}=${body}`;
  }).join(' >> ');
}

/**
 * One selector for each frame on the way.
 * @param {Step[]} steps
 * @param {string} selector
 */
export function splitAtFrames(steps, selector) {
  /** @type {Step[][]} */
  const hops = [[]];
  for (const step of steps) {
    const hop = hops[hops.length - 1];
    if (!entersFrame(step)) hop.push(step);
    else if (!hop.length) throw new Error('Selector cannot start with entering frame, select the iframe first');
    else if (hop.some(earlier => earlier.captures)) throw new Error('Can not capture the selector before diving into the frame. Only use * after the last frame has been selected');
    else hops.push([]);
  }
  if (!hops[hops.length - 1].length) throw new Error(`Selector cannot end with entering frame, while parsing selector ${selector}`);
  return hops.map(joinSteps);
}
