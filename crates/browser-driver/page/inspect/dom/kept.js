// Keeps what a survey has learnt of a large page for later surveys, for as long as the page does not change.
import { safe } from './safe.js';

/** A page with no more elements than this is read whole every time, which misses nothing and costs little. */
export const SMALL_PAGE = 1000;
export const EVERY_MUTATION = { subtree: true, childList: true, attributes: true, characterData: true };
/** More shadow trees cost more to watch than to read again. */
const MOST_WATCHED_TREES = 50;

/** @template T */
export class Kept {
  /** @type {T | undefined} */
  #value;
  #observer = new MutationObserver(records => this.#note(records));
  /** @type {AbortController | undefined} */
  #listening;
  #outdates;
  #eventTypes;

  /**
   * @param {(record: MutationRecord) => boolean} outdates Whether a mutation makes the value stale.
   * @param {string[]} [eventTypes] The events that do so too.
   */
  constructor(outdates, eventTypes = []) {
    this.#outdates = outdates;
    this.#eventTypes = eventTypes;
  }

  recall() {
    this.#note(this.#observer.takeRecords());
    return this.#value;
  }

  /**
   * Returns `value`, and keeps it if the page is large and has loaded.
   * @param {T} value
   * @param {Node[]} trees What it has been read from.
   */
  keep(value, trees) {
    this.#forget();
    const page = safe(document);
    const isWorthIt = trees.length <= MOST_WATCHED_TREES && page.getElementsByTagName('*').length > SMALL_PAGE;
    if (!isWorthIt || page.readyState !== 'complete') return value;
    const { signal } = (this.#listening = new AbortController());
    for (const tree of trees) this.#observer.observe(tree, EVERY_MUTATION);
    for (const target of [window, ...trees.map(safe)]) {
      for (const type of this.#eventTypes) {
        target.addEventListener(type, () => this.#forget(), { capture: true, passive: true, signal });
      }
    }
    return (this.#value = value);
  }

  /** @param {MutationRecord[]} records */
  #note(records) {
    if (records.some(this.#outdates)) this.#forget();
  }

  #forget() {
    this.#value = undefined;
    this.#observer.disconnect();
    this.#listening?.abort();
  }
}
