// One way to tell an element from others, with its price and what it matches.
import { oncePerSurvey } from '../../dom/facts.js';
import { selectAll } from '../../dom/search.js';
import { engineSearch } from '../../selectors/engines.js';

export class Clue {
  /** @type {string | undefined} The body of a `has-text` step after it. */
  filter;

  /**
   * @param {string} engine
   * @param {string} body
   * @param {number} price
   */
  constructor(engine, body, price) {
    this.engine = engine;
    this.body = body;
    this.price = price;
    /** What the price rises by for each step that is put after the clue. */
    this.toll = price;
  }

  /**
   * @param {string} filter
   * @param {number} price
   */
  withText(filter, price) {
    return Object.assign(new Clue(this.engine, this.body, this.price + this.toll + price), { filter, toll: this.toll + price });
  }

  get steps() {
    return this.filter ? 2 : 1;
  }

  get selector() {
    const step = this.engine === 'css' ? this.body : `${this.engine}=${this.body}`;
    return this.filter ? `${step} >> internal:has-text=${this.filter}` : step;
  }

  /** @returns {Generator<Element>} */
  *#search() {
    const { engine, body, filter } = this;
    const found = engine === 'css' ? selectIfValid(body) : engineSearch({ engine, body })(document);
    if (!filter) return yield* found;
    const keep = engineSearch({ engine: 'internal:has-text', body: filter });
    for (const element of found) yield* keep(element);
  }

  /**
   * The matches as far as the page has been searched, which is to `count` of them or to its end. Elements share
   * clues, so a search is taken up where the last one stopped.
   * @param {number} count
   */
  matches(count) {
    const { found, rest } = oncePerSurvey(`clue ${this.selector}`, () => ({ found: /** @type {Element[]} */ ([]), rest: this.#search() }));
    for (let next; found.length < count && !(next = rest.next()).done;) found.push(next.value);
    return found;
  }
}

/** @param {string} css */
function selectIfValid(css) {
  try {
    return selectAll(document, css);
  } catch {
    // A tag or an attribute value that CSS cannot spell rules out only its own clue.
    return [];
  }
}
