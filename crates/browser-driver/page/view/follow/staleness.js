// Which elements of a large page may read differently than they did: those that the page has changed, and those
// that have changed with no mutation.
import { EVERY_MUTATION } from '../../inspect/dom/kept.js';
import { flatParent, parentOrHost, safe } from '../../inspect/dom/safe.js';
import { Watch } from './watch.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */

/** A page that changes more than this between two looks is read whole. */
const MOST_MARKS = 50_000;

export class Staleness {
  /** @type {Set<Element>} Those whose own line is stale. */
  own = new Set();
  /** @type {Set<Element>} Those of them whose list of children is stale, and those in which everything is. */
  relisted = new Set();
  /** @type {Set<Element>} */
  whole = new Set();
  /** @type {Set<Element>} All of those, and their ancestors. */
  #paths = new Set();
  /** @type {Map<string, Set<Element>>} The elements that take their name from the one with this id. */
  #namedBy = new Map();
  #watch = new Watch();
  #observer = new MutationObserver(records => this.#note(records));
  #hasLostElements = false;
  hasOverflowed = false;

  constructor() {
    this.#observer.observe(document, EVERY_MUTATION);
  }

  /** @param {Element} element */
  reaches(element) {
    return this.#paths.has(element);
  }

  /** @param {ShadowRoot} tree */
  observe(tree) {
    this.#observer.observe(tree, EVERY_MUTATION);
  }

  /** @param {Element} element One that is painted, and that nobody can see. */
  followUnseen(element) {
    this.#watch.considerUnseen(element);
  }

  /**
   * Is told of each element that is read.
   * @param {Facts} facts
   */
  follow(facts) {
    if (facts.shadowRoot) this.observe(facts.shadowRoot);
    for (const id of facts.attribute('aria-labelledby')?.split(' ') ?? []) {
      this.#namedBy.set(id, (this.#namedBy.get(id) ?? new Set()).add(facts.element));
    }
    this.#watch.consider(facts);
  }

  /**
   * @param {Element} element
   * @param {Set<Element>} [extent] `relisted` or `whole`, if more than its own line is stale.
   */
  mark(element, extent) {
    this.own.add(element);
    extent?.add(element);
    for (let at = /** @type {Element | null} */ (element); at && !this.#paths.has(at); at = flatParent(at)) {
      this.#paths.add(at);
      this.#markNamedBy(at);
    }
  }

  /** @param {Element} element */
  #markNamedBy(element) {
    const named = [...(this.#namedBy.get(safe(element).id) ?? [])];
    if (element instanceof HTMLLabelElement && element.control) named.push(element.control);
    // A label can stand for a box that is hidden, and then shows its state.
    if (element instanceof HTMLInputElement && !element.checkVisibility()) named.push(...(element.labels ?? []));
    for (const other of named) this.mark(other);
  }

  /** @param {MutationRecord[]} records */
  #note(records) {
    for (const { target, type, attributeName, addedNodes, removedNodes } of records) {
      if (this.#paths.size > MOST_MARKS) return this.stop();
      this.#hasLostElements ||= removedNodes.length > 0;
      const holder = type === 'characterData' ? target.parentNode : target;
      const element = holder instanceof ShadowRoot ? holder.host : holder;
      if (!(element instanceof Element)) continue;
      const isSlotting = attributeName === 'slot' || (attributeName === 'name' && element instanceof HTMLSlotElement);
      const host =
        isSlotting &&
        (attributeName === 'slot' ? parentOrHost(element) : /** @type {ShadowRoot} */ (element.getRootNode()).host);
      if (host) this.mark(host, this.whole);
      // What a host's children are drawn in is up to its slots.
      else if (type !== 'attributes') this.mark(element, safe(element).shadowRoot ? this.whole : this.relisted);
      else this.mark(element);
      for (const node of [...addedNodes, ...removedNodes]) if (node instanceof Element) this.#markNamedWithin(node);
    }
  }

  /**
   * A label that comes or goes changes a name elsewhere.
   * @param {Element} element
   */
  #markNamedWithin(element) {
    for (const source of [element, ...safe(element).querySelectorAll('label[for], [id]')]) {
      const control = source instanceof HTMLLabelElement && safe(document).getElementById(source.htmlFor);
      for (const named of control ? [control] : (this.#namedBy.get(safe(source).id) ?? [])) this.mark(named);
    }
    // An element that has moved may inherit differently.
    if (safe(element).isConnected) this.mark(element, this.whole);
  }

  /** Finds what mutations have made stale since the last reading. */
  gather() {
    this.#note(this.#observer.takeRecords());
    if (this.#hasLostElements) this.#forgetRemoved();
  }

  /**
   * Finds what has become stale with no mutation.
   * @param {number} weight How many elements the page has.
   */
  sweep(weight) {
    const changed = this.#watch.sweep(weight);
    if (!changed) this.stop();
    for (const element of changed ?? []) this.mark(element, this.whole);
  }

  #forgetRemoved() {
    this.#hasLostElements = false;
    for (const [id, named] of this.#namedBy) {
      for (const element of named) if (!safe(element).isConnected) named.delete(element);
      if (!named.size) this.#namedBy.delete(id);
    }
  }

  /** Nothing is stale after a reading. */
  clear() {
    for (const set of [this.own, this.relisted, this.whole, this.#paths]) set.clear();
  }

  stop() {
    this.hasOverflowed = true;
    this.#observer.disconnect();
    this.clear();
  }
}
