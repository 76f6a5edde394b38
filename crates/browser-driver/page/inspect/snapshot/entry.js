// One line of a snapshot, and "Lines that a snapshot leaves out" in docs/locators.md.
import { tidy } from '../strings.js';
/** @import { Facts } from '../dom/facts.js' */

export class Entry {
  name = '';
  /** @type {readonly Facts[]} The elements that the name was read from. */
  nameSources = [];
  /** Zero for what cannot be pointed at. */
  ref = 0;
  /** @type {boolean | undefined} */
  #clickable;
  active = false;
  ariaHidden = false;
  /** @type {string | undefined} */
  url;
  /** @type {string | undefined} */
  placeholder;
  /** @type {(Entry | string)[]} */
  children = [];
  /** Text since the last child that was kept. */
  #looseText = '';
  endsInWord = false;
  /** True if the entry had children before any were dropped. */
  branches = false;
  /** The clock when its text was last known to appear in the snapshot, or zero. */
  toldAt = 0;

  /**
   * @param {Facts} facts
   * @param {string} role
   * @param {Entry | null} parent Null for the holder of the top-level entries.
   * @param {number} openedAt The clock, which counts entries in document order.
   */
  constructor(facts, role, parent, openedAt) {
    this.facts = facts;
    this.role = role;
    this.parent = parent;
    this.openedAt = openedAt;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : -1;
    if (parent) parent.branches = true;
  }

  get clickable() {
    return this.#clickable ??= this.ref > 0 && this.facts.style.cursor === 'pointer';
  }

  /** Whether the pointer cursor starts here, which is reason to keep an entry that has nothing else. */
  get startsClickable() {
    if (!this.clickable) return false;
    let above = this.parent;
    while (above && !above.clickable) above = above.parent;
    return !above;
  }

  /** @returns {Entry | string | undefined} */
  get soleChild() {
    return this.children.length === 1 ? this.children[0] : undefined;
  }

  /** The entry's text, if it holds nothing else. */
  get soleText() {
    return typeof this.soleChild === 'string' ? this.soleChild : undefined;
  }

  /** True for a generic with no mark that would be lost with it. */
  get isPlain() {
    return this.role === 'generic' && !this.ariaHidden && !this.active;
  }

  get isEmpty() {
    return !this.name && !this.children.length && !this.startsClickable;
  }

  /**
   * Whether the entry has this text, as its name or as its content, and nothing else.
   * @param {string} text
   */
  saysOnly(text) {
    return this.name ? this.name === text && !this.children.length : this.soleText === text;
  }

  /** @param {string} text */
  addText(text) {
    if (!text) return;
    this.#looseText += text;
    this.endsInWord = !' \n'.includes(text[text.length - 1]);
  }

  flushText() {
    if (!this.#looseText) return;
    const text = tidy(this.#looseText);
    if (text) this.children.push(text);
    this.#looseText = '';
    this.endsInWord = false;
  }
}

/**
 * Drops a name that only repeats the text of the entries inside. A name that stays marks as shown
 * its sources, for the entries further out.
 * @param {Entry} entry
 * @param {number} clock
 */
function dropRetoldName(entry, clock) {
  let sourced = false;
  let retold = true;
  for (const { entry: source } of entry.nameSources) {
    if (!source?.ref || source === entry) continue;
    sourced = true;
    if (source.toldAt > entry.openedAt) continue;
    retold = false;
    source.toldAt = clock;
  }
  if (sourced && retold) entry.name = '';
}

/** @type {WeakMap<Element, boolean>} Whether each wrapper gave way in the last steady snapshot. */
const gaveWay = new WeakMap();

/**
 * Whether an unnamed wrapper gives way to what it holds. If that flips, as when a portal is added beside its only
 * child, every line under it moves, so a steady snapshot keeps to its last choice.
 * @param {Entry} entry
 * @param {boolean} isSteady
 */
function givesWay(entry, isSteady) {
  const { children, facts, soleChild } = entry;
  const holdsOne = soleChild instanceof Entry && soleChild.ref > 0;
  if (!isSteady) return holdsOne;
  const holdsMuch = !entry.startsClickable && children.some(child => child instanceof Entry && child.children.length > 1);
  const choice = holdsMuch ? gaveWay.get(facts.element) ?? holdsOne : holdsOne;
  gaveWay.set(facts.element, choice);
  return choice;
}

/**
 * What stands for a generic entry in its parent: the entry, its children, or nothing.
 * @param {Entry} entry
 * @param {Entry} parent
 * @param {boolean} isSteady
 */
function reduceGeneric(entry, parent, isSteady) {
  const inner = entry.soleChild;
  if (!entry.ariaHidden && inner instanceof Entry && inner.isPlain && !inner.name && inner.soleText) entry.children = inner.children;
  if (entry.isPlain && entry.saysOnly(parent.name)) {
    entry.toldAt = 0;
    return [];
  }
  if (entry.isEmpty) return [];
  return !entry.name && givesWay(entry, isSteady) ? entry.children : [entry];
}

/**
 * Completes an entry whose children are complete, and adds what is worth keeping to its parent.
 * @param {Entry} entry
 * @param {Entry} parent
 * @param {number} clock
 * @param {{ depthLimit: number, isSteady: boolean }} options
 */
export function closeEntry(entry, parent, clock, { depthLimit, isSteady }) {
  entry.flushText();
  if (entry.soleText === entry.name) entry.children = [];
  // A generic that holds only text may yet be left out, so it does not count as showing that text.
  if (entry.depth <= depthLimit && (entry.branches || entry.role !== 'generic')) entry.toldAt ||= entry.openedAt;
  if (entry.role === 'img' && entry.isEmpty) return;
  if (entry.ref) dropRetoldName(entry, clock);
  for (const kept of entry.role === 'generic' ? reduceGeneric(entry, parent, isSteady) : [entry]) {
    parent.flushText();
    parent.children.push(kept);
  }
}
