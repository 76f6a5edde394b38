// One line of a snapshot, and the rules that keep lines which say nothing out of it.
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
  /** Whether it had child entries before any were dropped. */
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

  /** The text, where that is all it holds. */
  get soleText() {
    const [first] = this.children;
    return this.children.length === 1 && typeof first === 'string' ? first : undefined;
  }

  /** A generic with no mark that would be lost with it. */
  get plain() {
    return this.role === 'generic' && !this.ariaHidden;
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
  const { children, facts } = entry;
  const [first] = children;
  const holdsOne = children.length === 1 && first instanceof Entry && first.ref > 0;
  if (!isSteady) return holdsOne;
  const holdsMuch = !entry.startsClickable && children.some(child => child instanceof Entry && child.children.length > 1);
  const choice = holdsMuch ? gaveWay.get(facts.element) ?? holdsOne : holdsOne;
  gaveWay.set(facts.element, choice);
  return choice;
}

/**
 * Completes an entry whose children are complete, and gives its parent whatever is worth keeping.
 * @param {Entry} entry
 * @param {Entry} parent
 * @param {number} clock
 * @param {{ depthLimit: number, isSteady: boolean }} options
 */
export function closeEntry(entry, parent, clock, { depthLimit, isSteady }) {
  entry.flushText();
  if (entry.soleText === entry.name) entry.children = [];
  // A bare wrapper of text may yet be folded away, so a name cannot count on it.
  if (entry.depth <= depthLimit && (entry.branches || entry.role !== 'generic')) entry.toldAt ||= entry.openedAt;

  if (entry.role === 'img' && !entry.name && !entry.children.length && !entry.startsClickable) return;
  if (entry.ref) dropRetoldName(entry, clock);

  /** @type {(Entry | string)[]} */
  let kept = [entry];
  if (entry.role === 'generic') {
    const only = entry.children.length === 1 ? entry.children[0] : undefined;
    if (entry.plain && only instanceof Entry && only.plain && !only.name && !only.active && only.soleText) entry.children = only.children;

    const wholeText = entry.name ? !entry.children.length && entry.name : entry.soleText;
    if (entry.plain && !entry.active && wholeText === parent.name) {
      entry.toldAt = 0;
      return;
    }
    if (!entry.name) {
      const [first] = entry.children;
      if (first === undefined && !entry.startsClickable) return;
      if (givesWay(entry, isSteady)) kept = entry.children;
    }
  }
  parent.flushText();
  for (const one of kept) parent.children.push(one);
}
