// Matches CSS right to left, so that combinators cross shadow boundaries. Unlike in
// `querySelectorAll`, every part of a selector must match inside the scope.
import { parentOrHost, safe } from '../dom/safe.js';
import { inDocumentOrder, pageHasShadowRoots, selectAll } from '../dom/search.js';
import { pseudoTest, selectorArguments } from './css-pseudos.js';
/** @import { Scope } from '../dom/search.js' */
/** @import { Complex, Compound, Pseudo } from './css-parse.js' */

/** @param {Compound} compound */
function namesScope({ pseudos }) {
  return pseudos.some(({ name }) => name === 'scope');
}

export class CssSearch {
  /** @type {Map<Pseudo, (element: Element) => boolean>} */
  #tests = new Map();
  /** @type {Map<Compound, Map<Element, boolean>>} For each compound, whether it matches at or beyond an element. */
  #reachable = new Map();
  /** @type {Map<Element, number>} Left by the layout pseudo-classes, which put the nearest first. */
  distances = new Map();

  /**
   * @param {Scope} scope
   * @param {boolean} pierce
   */
  constructor(scope, pierce) {
    this.scope = scope;
    this.pierce = pierce;
    /** What `:scope` means. */
    this.origin = scope instanceof Element ? scope : safe(scope).documentElement;
  }

  /** @param {Element} element */
  under(element) {
    return new CssSearch(element, this.pierce);
  }

  light() {
    return new CssSearch(this.scope, false);
  }

  /**
   * @param {Complex[]} list
   * @returns {Element[]}
   */
  all(list) {
    return list.length === 1 ? this.#allOf(list[0]) : inDocumentOrder(list.flatMap(complex => this.#allOf(complex)));
  }

  /** @param {Complex} complex */
  #allOf(complex) {
    if (this.scope === document && complex.every(({ pseudos }) => !pseudos.length) && !pageHasShadowRoots()) {
      return selectAll(document, complex.map(({ combinator, native }) => combinator + native).join('').trimStart());
    }
    const found = this.#candidates(complex).filter(element => this.matches(element, complex));
    const { distances } = this;
    return distances.size ? found.sort((a, b) => (distances.get(a) ?? Number.MAX_VALUE) - (distances.get(b) ?? Number.MAX_VALUE)) : found;
  }

  /** @param {Complex} complex */
  #candidates(complex) {
    const last = complex[complex.length - 1];
    if (namesScope(last)) return this.origin ? [this.origin] : [];
    const union = !last.native && last.pseudos.find(({ name }) => name === 'is' || name === 'where');
    if (union && complex.length === 1) return this.all(selectorArguments(union.name, union.args));
    const scoped = complex.findIndex(namesScope);
    const sideways = scoped >= 0 && /[+~]/.test(complex[scoped + 1].combinator);
    const root = sideways && this.scope instanceof Element ? parentOrHost(this.scope) ?? this.scope : this.scope;
    return selectAll(root, last.native || '*', this.pierce);
  }

  /**
   * @param {Element} element
   * @param {Complex} complex
   */
  matches(element, complex) {
    // A selector that names the scope may match it and its siblings.
    const fence = this.scope instanceof Element && complex.some(namesScope) ? parentOrHost(this.scope) : this.scope;
    return element !== fence && this.#matchesUpTo(element, complex, complex.length - 1, fence);
  }

  /**
   * @param {Element} element
   * @param {Complex} complex
   * @param {number} index
   * @param {Scope | null} fence
   * @returns {boolean}
   */
  #matchesUpTo(element, complex, index, fence) {
    const { native, pseudos, combinator } = complex[index];
    if (native && !safe(element).matches(native)) return false;
    if (!pseudos.every(pseudo => this.#test(pseudo)(element))) return false;
    if (index === 0) return true;

    /** @param {Element} from */
    const step = from => {
      if (combinator === '+' || combinator === '~') return safe(from).previousElementSibling;
      const parent = this.pierce ? parentOrHost(from) : safe(from).parentElement;
      return parent === fence ? null : parent;
    };
    let at = step(element);
    if (combinator === '>' || combinator === '+') return !!at && this.#matchesUpTo(at, complex, index - 1, fence);

    const known = this.#reachable.get(complex[index]) ?? new Map();
    this.#reachable.set(complex[index], known);
    const passed = [];
    for (; at && !known.has(at); at = step(at)) {
      passed.push(at);
      if (this.#matchesUpTo(at, complex, index - 1, fence)) break;
    }
    const answer = !!at && (known.get(at) ?? true);
    for (const one of passed) known.set(one, answer);
    return answer;
  }

  /** @param {Pseudo} pseudo */
  #test(pseudo) {
    let test = this.#tests.get(pseudo);
    if (!test) this.#tests.set(pseudo, test = pseudoTest(pseudo, this));
    return test;
  }
}
