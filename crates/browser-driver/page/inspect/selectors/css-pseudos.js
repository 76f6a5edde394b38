// The pseudo-classes that the browser does not match for us.
import { factsOf } from '../dom/facts.js';
import { safe } from '../dom/safe.js';
import { isTextless, textOf } from '../dom/text.js';
import { isVisible } from '../dom/visibility.js';
import { hasTextRun, isInnermostMatch, textTest } from './by-text.js';
import { cssMatches, cssTest } from './css-search.js';
import { layoutDistance } from './layout.js';
/** @import { Field, Test } from './css-search.js' */
/** @import { Complex, CssArgument, Pseudo } from './css-parse.js' */

/**
 * @param {string} name
 * @param {CssArgument[]} args
 * @returns {Complex[]}
 */
function selectorArguments(name, args) {
  if (!args.length) throw new Error(`"${name}" engine expects non-empty selector list`);
  if (!args.every(arg => Array.isArray(arg))) throw new Error(`Malformed selector "${args.find(arg => !Array.isArray(arg))}"`);
  return args;
}

/** @param {Pseudo} pseudo */
function stringArgument({ name, args }) {
  if (args.length !== 1 || typeof args[0] !== 'string') throw new Error(`"${name}" engine expects a single string`);
  return args[0];
}

/** @param {Pseudo} pseudo */
function patternArgument({ args }) {
  if (!args.length || args.length > 2 || !args.every(arg => typeof arg === 'string')) {
    throw new Error('"text-matches" engine expects a regexp body and optional regexp flags');
  }
  return new RegExp(args[0], args[1]);
}

/**
 * For a pseudo-class that names its matches, the way to list them.
 * @param {Pseudo} pseudo
 * @returns {((field: Field) => Element[]) | undefined}
 */
export function pseudoSource({ name, args }) {
  if (name === 'is' || name === 'where') return field => cssMatches(selectorArguments(name, args), field);
  if (name === 'light') return field => cssMatches(selectorArguments(name, args), { ...field, pierce: false });
  if (name === 'scope') {
    if (args.length) throw new Error('"scope" engine expects no arguments');
    return ({ origin }) => origin instanceof Element ? [origin] : [...safe(origin).children];
  }
  if (name !== 'nth-match') return undefined;
  const place = args.at(-1);
  if (args.length < 2) throw new Error('"nth-match" engine expects non-empty selector list and an index argument');
  if (typeof place !== 'number' || place < 1) throw new Error('"nth-match" engine expects a one-based index as the last argument');
  return field => cssMatches(selectorArguments(name, args.slice(0, -1)), field).slice(place - 1, place);
}

/**
 * @param {Pseudo} pseudo
 * @param {Field} field
 * @returns {Test}
 */
function layoutTest({ name, args }, field) {
  const last = args.at(-1);
  const limit = typeof last === 'number' ? last : undefined;
  const list = limit === undefined ? args : args.slice(0, -1);
  if (!list.length) throw new Error(`"${name}" engine expects a selector list and optional maximum distance in pixels`);
  const anchors = cssMatches(selectorArguments(name, list), field).map(anchor => ({ anchor, box: safe(anchor).getBoundingClientRect() }));
  return element => {
    const own = safe(element).getBoundingClientRect();
    const distance = anchors.reduce((least, { anchor, box }) => anchor === element ? least : Math.min(least, layoutDistance(name, own, box, limit)), Infinity);
    if (distance < Infinity) field.distances?.set(element, distance);
    return distance < Infinity;
  };
}

/**
 * Checks the arguments, and does once whatever does not depend on the element.
 * @param {Pseudo} pseudo
 * @param {Field} field
 * @returns {Test}
 */
export function pseudoTest(pseudo, field) {
  const { name, args } = pseudo;
  switch (name) {
    case 'is': case 'where': case 'not': case 'light': {
      const test = cssTest(selectorArguments(name, args), name === 'light' ? { ...field, pierce: false } : field);
      return element => test(element) !== (name === 'not');
    }
    case 'has': {
      const list = selectorArguments(name, args);
      return element => list.some(complex => cssMatches([complex], { fence: element, origin: element, pierce: field.pierce }).length > 0);
    }
    case 'scope': case 'nth-match': {
      const named = pseudoSource(pseudo)?.(field)[0];
      return element => element === named;
    }
    case 'visible':
      if (args.length) throw new Error('"visible" engine expects no arguments');
      return element => isVisible(factsOf(element));
    case 'text': case 'text-matches': {
      const test = textTest({ text: name === 'text' ? stringArgument(pseudo) : patternArgument(pseudo), exact: false });
      return element => isInnermostMatch(factsOf(element), test);
    }
    case 'text-is': {
      const text = stringArgument(pseudo);
      return element => hasTextRun(factsOf(element), text);
    }
    case 'has-text': {
      const test = textTest({ text: stringArgument(pseudo), exact: false });
      return element => !isTextless(factsOf(element)) && test(textOf(factsOf(element)));
    }
    default: return layoutTest(pseudo, field);
  }
}
