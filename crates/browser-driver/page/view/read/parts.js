// Reads the page into lines, and reads again only what is stale.
import { factsOf } from '../../inspect/dom/facts.js';
import { generatedText } from '../../inspect/dom/generated.js';
import { NEVER_CONTENT, isHidden, isVisible } from '../../inspect/dom/visibility.js';
import { wordSet } from '../../inspect/strings.js';
import { describeElement } from './describe.js';
import { formatsOf, formatted } from './formatting.js';
import { NONE, areSame } from './line.js';
import { readEnds } from './long-lists.js';
import { inDrawnOrder } from './order.js';
import { closedRootOf, probe } from './probe.js';
import { isUsableUnseen, openSight, sightOf } from './sight.js';
import { withSpan } from './tables.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Staleness } from '../follow/staleness.js' */
/** @import { Item } from './line.js' */
/** @import { Sight } from './sight.js' */

/**
 * An element as it was last read.
 * @typedef {object} Part
 * @property {Element} element
 * @property {Item[]} items What it adds to its parent.
 * @property {number} weight How many elements it has.
 * @property {(Part | string)[] | null} children Null for a small part, which is read again as a whole.
 * @property {string} legacy What its children's lines depend on.
 * @property {boolean} [isPlaced] True if a style puts it where it is, whatever its place among its siblings.
 * @property {boolean} [isArranged] True if its children are put in the order in which they are drawn.
 */

/**
 * What an element's children inherit.
 * @typedef {object} Setting
 * @property {Sight} sight
 * @property {string} cursor
 * @property {number} formats
 * @property {boolean} isEdited True within `contenteditable`.
 * @property {boolean} isProbed True if the tracker has told of all elements here.
 */

const SMALL_PART = 40;
/** Below this, markup is read as plain text, which keeps the stack bounded. */
const DEEPEST_READING = 1000;
const CHILDLESS_TAGS = wordSet('iframe input select textarea');
/** The cursors that offer an action. */
const ACTING_CURSOR = /pointer|grab|move|resize|all-scroll|zoom/;
const INHERITED_ATTRIBUTES = ['aria-disabled', 'contenteditable', 'disabled', 'hidden', 'open', 'role'];

/** @type {Set<Element>} The elements that had `aria-busy` when they were read. */
export const markedBusy = new Set();
/** @type {Map<Element, DOMRect>} The positioned elements that could be seen when they were read, with their boxes then. */
export const floats = new Map();

/** @param {Facts} facts */
function childrenOf(facts) {
  if (CHILDLESS_TAGS.has(facts.tag)) return NONE;
  // Only what the shadow tree has or slots is drawn.
  const tree = facts.shadowRoot ?? closedRootOf(facts.element);
  if (tree)
    return [...tree.childNodes].flatMap(node =>
      node instanceof Element ? factsOf(node) : node instanceof Text ? node.data : [],
    );
  const hidesText = facts.tag === 'details' ? !facts.has('open') : facts.attribute('hidden') === 'until-found';
  // What is folded away has boxes once anything has measured it, so only being painted tells what shows.
  return hidesText
    ? facts.children.filter(child => typeof child !== 'string' && (child.painted || child.tag === 'summary'))
    : facts.children;
}

/**
 * @param {Facts} facts
 * @param {Setting} outer
 * @param {boolean} isProbed
 * @returns {Setting}
 */
function settingOf(facts, outer, isProbed) {
  const isEdited = facts.has('contenteditable') ? facts.attribute('contenteditable') !== 'false' : outer.isEdited;
  const formats = formatsOf(facts, outer.formats, isEdited);
  return { sight: sightOf(facts, outer.sight), cursor: facts.style.cursor, formats, isEdited, isProbed };
}

/**
 * What an element's children and its own texts add, in order.
 * @param {Facts} facts
 * @param {(Part | string)[]} children
 * @param {Setting | null} setting Null if its own texts are not shown.
 */
function innerItems(facts, children, setting) {
  const { before, after } = generatedText(facts);
  /** @type {Item[]} */
  const items = [];
  for (const child of before || after ? [before, ...children, after] : children) {
    if (typeof child !== 'string') for (const item of child.items) items.push(item);
    else if (setting && child && (!child.trim() || facts.style.fontSize !== '0px'))
      items.push(formatted(child, facts, setting.formats));
  }
  return items;
}

export class Reader {
  /** @type {Element[]} The long lists that may have rows which were not read. */
  deferred = [];

  /**
   * @param {Staleness | null} staleness Without one, nothing is kept for the next reading.
   * @param {boolean} [defersLists]
   */
  constructor(staleness, defersLists = false) {
    this.staleness = staleness;
    this.defersLists = defersLists;
  }

  /**
   * @param {Element} element
   * @param {Part | undefined} old
   * @param {Setting} [outer] Its parent's.
   * @param {number} [depth]
   * @returns {Part}
   */
  read(
    element,
    old,
    outer = { sight: openSight(), cursor: '', formats: 0, isEdited: false, isProbed: false },
    depth = 0,
  ) {
    const { staleness } = this;
    if (old && !staleness?.reaches(element)) return old;
    const facts = factsOf(element);
    if (NEVER_CONTENT.has(facts.tag)) return { element, items: NONE, weight: 1, children: null, legacy: '' };
    staleness?.follow(facts);
    const isDrawn = facts.painted || !isHidden(facts) || isVisible(facts);
    if (!isDrawn && facts.display === 'none') return { element, items: NONE, weight: 1, children: null, legacy: '' };
    if (depth > DEEPEST_READING)
      return { element, items: [facts.dom.textContent ?? ''], weight: 1, children: null, legacy: '' };

    if (facts.attribute('aria-busy') === 'true') markedBusy.add(element);
    if (!outer.isProbed && !old?.children) probe(element);
    const closedRoot = closedRootOf(element);
    if (closedRoot) staleness?.observe(closedRoot);
    const setting = settingOf(facts, outer, outer.isProbed || !old?.children);
    const { hiddenBy, isVeiled, offset, clip } = setting.sight;
    if (hiddenBy === element) staleness?.followUnseen(element);
    const isShown = isDrawn && (!hiddenBy || isUsableUnseen(facts, hiddenBy));
    const { position } = facts.style;
    const isFloat = position === 'absolute' || position === 'fixed';
    if (isFloat && !hiddenBy) floats.set(element, facts.dom.getBoundingClientRect());
    else if (isFloat || old) floats.delete(element);

    const legacy = () =>
      JSON.stringify([
        [isShown, isVeiled, offset, clip.isTight && clip.bottom - clip.top, setting.cursor, setting.formats],
        facts.style.contentVisibility,
        ...INHERITED_ATTRIBUTES.map(name => facts.attribute(name)),
      ]);
    const isWhole = staleness?.whole.has(element) || !!closedRoot;
    const kept = old?.children && !isWhole && old.legacy === legacy() ? old.children : null;
    const children = this.#readChildren(facts, kept, setting, depth + 1);
    if (old && children === kept && !old.isArranged && !staleness?.own.has(element)) return old;

    const arranged = inDrawnOrder(facts, children);
    const inner = innerItems(facts, arranged ?? children, isShown ? setting : null);
    const startsPointer = setting.cursor !== outer.cursor && ACTING_CURSOR.test(setting.cursor);
    const described = isShown ? describeElement(facts, inner, startsPointer) : inner;
    const items = position === 'absolute' ? withSpan(facts, described) : described;
    const isPlaced =
      position === 'absolute' ||
      (facts.has('style') && facts.style.transform !== 'none' && !(element instanceof SVGElement));
    let weight = 1;
    for (const child of children) if (typeof child !== 'string') weight += child.weight;
    if (weight > SMALL_PART && staleness)
      return { element, items, weight, children, legacy: legacy(), isPlaced, isArranged: !!arranged };
    return old && !old.children && old.isPlaced === isPlaced && areSame(old.items, items)
      ? old
      : { element, items, weight, children: null, legacy: '', isPlaced };
  }

  /**
   * Gives `kept` itself if nothing in it has changed.
   * @param {Facts} facts
   * @param {(Part | string)[] | null} kept
   * @param {Setting} setting
   * @param {number} depth
   */
  #readChildren(facts, kept, setting, depth) {
    if (kept && !this.staleness?.relisted.has(facts.element)) {
      let children = kept;
      for (let index = 0; index < kept.length; index++) {
        const old = kept[index];
        const now = typeof old === 'string' ? old : this.read(old.element, old, setting, depth);
        if (now === old) continue;
        if (children === kept) children = [...kept];
        children[index] = now;
      }
      return children;
    }
    const ends = this.defersLists && readEnds(childrenOf(facts), row => this.read(row, undefined, setting, depth));
    if (ends) {
      this.deferred.push(facts.element);
      return ends;
    }
    const known =
      kept && new Map(kept.map(part => (typeof part === 'string' ? [null, undefined] : [part.element, part])));
    const children = [];
    for (const child of childrenOf(facts)) {
      children.push(
        typeof child === 'string' ? child : this.read(child.element, known?.get(child.element), setting, depth),
      );
    }
    return children;
  }
}
