// Reads the page into lines, and reads again only what is stale.
import { factsOf } from '../../inspect/dom/facts.js';
import { generatedText } from '../../inspect/dom/generated.js';
import { NEVER_CONTENT, isHidden, isVisible } from '../../inspect/dom/visibility.js';
import { wordSet } from '../../inspect/strings.js';
import { describeElement } from './describe.js';
import { NONE, areSame } from './line.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Staleness } from '../follow/staleness.js' */
/** @import { Item } from './line.js' */

/**
 * An element as it was last read.
 * @typedef {object} Part
 * @property {Element} element
 * @property {Item[]} items What it adds to its parent.
 * @property {number} weight How many elements it has.
 * @property {(Part | string)[] | null} children Null for a small part, which is read again as a whole.
 * @property {string} legacy What its children's lines depend on.
 */

const SMALL_PART = 40;
/** Below this, markup is read as plain text, which keeps the stack bounded. */
const DEEPEST_READING = 1000;
const CHILDLESS_TAGS = wordSet('iframe input select textarea');
const INHERITED_ATTRIBUTES = ['aria-disabled', 'contenteditable', 'disabled', 'hidden', 'open', 'role'];

/** @type {Set<Element>} The elements that had `aria-busy` when they were read. */
export const markedBusy = new Set();

/** @param {Facts} facts */
function childrenOf(facts) {
  if (CHILDLESS_TAGS.has(facts.tag)) return NONE;
  const hidesText = facts.tag === 'details' ? !facts.has('open') : facts.attribute('hidden') === 'until-found';
  // What is folded away has boxes once anything has measured it, so only being painted tells what shows.
  return hidesText
    ? facts.children.filter(child => typeof child !== 'string' && (child.painted || child.tag === 'summary'))
    : facts.children;
}

export class Reader {
  /** @param {Staleness | null} staleness Without one, nothing is kept for the next reading. */
  constructor(staleness) {
    this.staleness = staleness;
  }

  /**
   * @param {Element} element
   * @param {Part | undefined} old
   * @param {boolean} [underPointer] Whether its parent has the pointer cursor.
   * @param {number} [depth]
   * @returns {Part}
   */
  read(element, old, underPointer = false, depth = 0) {
    const { staleness } = this;
    if (old && !staleness?.reaches(element)) return old;
    const facts = factsOf(element);
    if (NEVER_CONTENT.has(facts.tag)) return { element, items: NONE, weight: 1, children: null, legacy: '' };
    staleness?.follow(facts);
    const isShown = facts.painted || !isHidden(facts) || isVisible(facts);
    if (!isShown && facts.display === 'none') return { element, items: NONE, weight: 1, children: null, legacy: '' };
    if (depth > DEEPEST_READING)
      return { element, items: [facts.dom.textContent ?? ''], weight: 1, children: null, legacy: '' };

    if (facts.attribute('aria-busy') === 'true') markedBusy.add(element);
    const hasPointer = facts.style.cursor === 'pointer';
    const legacy = () =>
      JSON.stringify([
        isShown,
        hasPointer,
        facts.style.contentVisibility,
        ...INHERITED_ATTRIBUTES.map(name => facts.attribute(name)),
      ]);
    const kept = old?.children && !staleness?.whole.has(element) && old.legacy === legacy() ? old.children : null;
    const children = this.#readChildren(facts, kept, hasPointer, depth + 1);
    if (old && children === kept && !staleness?.own.has(element)) return old;

    const { before, after } = generatedText(facts);
    /** @type {Item[]} */
    const inner = before && isShown ? [before] : [];
    let weight = 1;
    for (const child of children) {
      if (typeof child !== 'string') {
        weight += child.weight;
        for (const item of child.items) inner.push(item);
      } else if (isShown) {
        inner.push(child);
      }
    }
    if (after && isShown) inner.push(after);
    const items = isShown ? describeElement(facts, inner, hasPointer && !underPointer) : inner;
    if (weight > SMALL_PART && staleness) return { element, items, weight, children, legacy: legacy() };
    return old && !old.children && areSame(old.items, items)
      ? old
      : { element, items, weight, children: null, legacy: '' };
  }

  /**
   * Gives `kept` itself if nothing in it has changed.
   * @param {Facts} facts
   * @param {(Part | string)[] | null} kept
   * @param {boolean} hasPointer
   * @param {number} depth
   */
  #readChildren(facts, kept, hasPointer, depth) {
    if (kept && !this.staleness?.relisted.has(facts.element)) {
      let children = kept;
      for (let index = 0; index < kept.length; index++) {
        const old = kept[index];
        const now = typeof old === 'string' ? old : this.read(old.element, old, hasPointer, depth);
        if (now === old) continue;
        if (children === kept) children = [...kept];
        children[index] = now;
      }
      return children;
    }
    const known =
      kept && new Map(kept.map(part => (typeof part === 'string' ? [null, undefined] : [part.element, part])));
    const children = [];
    for (const child of childrenOf(facts)) {
      children.push(
        typeof child === 'string' ? child : this.read(child.element, known?.get(child.element), hasPointer, depth),
      );
    }
    return children;
  }
}
