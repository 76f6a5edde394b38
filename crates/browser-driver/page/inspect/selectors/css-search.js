// Turns parsed CSS into functions. Combinators cross shadow boundaries, and unlike in `querySelectorAll` every part of
// a selector must match inside the scope. "CSS as a target" in docs/locators.md has the rules.
import { parentOrHost, safe } from '../dom/safe.js';
import { inDocumentOrder, pageHasShadowRoots, selectAll } from '../dom/search.js';
import { pseudoSource, pseudoTest } from './css-pseudos.js';
/** @import { Scope } from '../dom/search.js' */
/** @import { Complex, Compound } from './css-parse.js' */

/** @typedef {(element: Element) => boolean} Test */

/**
 * @typedef {object} Field Where a selector is matched.
 * @property {Scope} fence Matches lie inside it, and no combinator leads out of it.
 * @property {Scope} origin What `:scope` means.
 * @property {boolean} pierce
 * @property {Map<Element, number>} [distances] Left by the layout pseudo-classes, which put the nearest first.
 */

/**
 * A selector that names the scope may match it and its siblings.
 * @param {Complex} complex
 * @param {Field} field
 */
function fieldFor(complex, field) {
  const widens = field.fence instanceof Element && complex.some(({ pseudos }) => pseudos.some(({ name }) => name === 'scope'));
  return widens ? { ...field, fence: parentOrHost(/** @type {Element} */ (field.fence)) ?? document } : field;
}

/**
 * @param {Compound} compound
 * @param {Field} field
 * @returns {Test}
 */
function compoundTest({ native, pseudos }, field) {
  /** @type {Test[]} Built on first use, since some search the page. */
  const tests = [];
  return element => (!native || safe(element).matches(native)) && pseudos.every((pseudo, index) => (tests[index] ??= pseudoTest(pseudo, field))(element));
}

/**
 * Whether a combinator leads from an element to one that passes.
 * @param {string} combinator
 * @param {Test} passes
 * @param {Field} field
 * @returns {Test}
 */
function leadsTo(combinator, passes, { fence, pierce }) {
  const sideways = combinator === '+' || combinator === '~';
  /** @param {Element} from */
  const next = from => {
    const to = sideways ? safe(from).previousElementSibling : pierce ? parentOrHost(from) : safe(from).parentElement;
    return from === fence || to === fence ? null : to;
  };
  if (combinator === '>' || combinator === '+') {
    return element => {
      const neighbour = next(element);
      return !!neighbour && passes(neighbour);
    };
  }
  /** @type {Map<Element, boolean>} Whether an element or one beyond it passes, so that no way is walked twice. */
  const known = new Map();
  return element => {
    const walked = [];
    let at = next(element);
    while (at && !known.has(at) && walked.push(at) && !passes(at)) at = next(at);
    const answer = !!at && (known.get(at) ?? true);
    for (const one of walked) known.set(one, answer);
    return answer;
  };
}

/**
 * Whether all that comes before the last compound holds for an element.
 * @param {Complex} complex
 * @param {Field} field
 */
function surroundingsTest(complex, field) {
  return complex.slice(1).reduce((before, { combinator }, index) => {
    const fits = compoundTest(complex[index], field);
    return leadsTo(combinator, element => fits(element) && before(element), field);
  }, /** @type {Test} */ (() => true));
}

/**
 * @param {Complex[]} list
 * @param {Field} outer
 * @returns {Test}
 */
export function cssTest(list, outer) {
  const tests = list.map(complex => {
    const field = fieldFor(complex, outer);
    const fits = compoundTest(complex[complex.length - 1], field);
    const placed = surroundingsTest(complex, field);
    return (/** @type {Element} */ element) => element !== field.fence && fits(element) && placed(element);
  });
  return element => tests.some(test => test(element));
}

/**
 * @param {Complex[]} list
 * @param {Field} outer
 * @returns {Element[]}
 */
export function cssMatches(list, outer) {
  if (list.length > 1) return inDocumentOrder(list.flatMap(complex => cssMatches([complex], outer)));
  const [complex] = list;
  if (outer.fence === document && complex.every(({ pseudos }) => !pseudos.length) && !pageHasShadowRoots()) {
    return selectAll(document, complex.map(({ combinator, native }) => combinator + native).join('').trimStart());
  }
  /** @type {Map<Element, number>} */
  const distances = new Map();
  const field = { ...fieldFor(complex, outer), distances };
  const { native, pseudos } = complex[complex.length - 1];
  const supplier = native && native !== '*' ? undefined : pseudos.find(pseudoSource);
  const candidates = (supplier && pseudoSource(supplier)?.(field)) ?? selectAll(searchRoot(complex, field), native || '*', field.pierce);
  const fits = compoundTest({ combinator: '', native: '', pseudos: pseudos.filter(pseudo => pseudo !== supplier) }, field);
  const found = candidates.filter(fits).filter(surroundingsTest(complex, field));
  return distances.size ? found.sort((a, b) => (distances.get(a) ?? Number.MAX_VALUE) - (distances.get(b) ?? Number.MAX_VALUE)) : found;
}

/**
 * What goes down from the scope need not be looked for among its siblings, which `:has(> b)` would do for each row of a table.
 * @param {Complex} complex
 * @param {Field} field
 */
function searchRoot([first, second], { fence, origin }) {
  const descends = first.pseudos.some(({ name }) => name === 'scope') && /[ >]/.test(second?.combinator ?? '');
  return descends ? origin : fence;
}
