// The elements that could be the one in a description, by their kind, their words, their dialog and their row.
import { factsOf } from '../inspect/dom/facts.js';
import { selectAll } from '../inspect/dom/search.js';
import { textOf } from '../inspect/dom/text.js';
import { ancestorsOf, columnOf, dialogOf, hasItemText, itemBoxOf, ownBoxes, sectionsOf } from './surroundings.js';
import { isItem, textsIn } from './texts.js';
import { CONTROL_CSS, IDENTIFIERS, iconOf, identifiersOf, isShown, kindOf, roleAndTag, wordsOf } from './traits.js';
import { NEARNESS, addsTermTo, hasLetters, nearness, plainly, saysAsMuch, withoutNumbers } from './words.js';
/** @import { Facts } from '../inspect/dom/facts.js' */
/** @import { ElementDescription } from './traits.js' */

/** What can tell look-alikes apart. */
export const TELLING = /** @type {const} */ ([...IDENTIFIERS, 'icon', 'section', 'column', 'role']);

/** A control with one of these may have a name that is not its text. A button with an id may have a label. */
const NAMED_OTHERWISE_CSS = '[aria-label], [aria-labelledby], [role], [contenteditable], button[id], label *';

export class Candidate {
  /** @type {string[] | undefined} */
  #sections;
  /** @type {ReturnType<typeof identifiersOf> | undefined} */
  #identifiers;
  nearness = NEARNESS.none;

  /** @param {Facts} facts */
  constructor(facts) {
    this.facts = facts;
    /** @type {ElementDescription} */
    this.traits = roleAndTag(facts);
    this.kind = kindOf(this.traits);
    Object.assign(this.traits, wordsOf(facts, this.kind));
  }

  get words() {
    return [this.traits.name ?? [], this.traits.text ?? []].flat();
  }

  get sections() {
    return this.#sections ??= sectionsOf(this.facts);
  }

  get identifiers() {
    return this.#identifiers ??= identifiersOf(this.facts);
  }

  /**
   * @param {ElementDescription} description
   * @param {string} trait
   */
  agrees(description, trait) {
    const wanted = description[/** @type {typeof TELLING[number]} */ (trait)];
    if (typeof wanted !== 'string') return false;
    if (trait === 'section') return this.sections.some(title => nearness(wanted, title) >= NEARNESS.close);
    if (trait === 'column') return nearness(wanted, columnOf(this.facts) ?? '') >= NEARNESS.close;
    if (trait === 'icon') return wanted === iconOf(this.facts);
    return wanted === (trait === 'role' ? this.traits.role : this.identifiers[/** @type {'id'} */ (trait)]);
  }

  /** @param {ElementDescription} description */
  isIdentified(description) {
    return IDENTIFIERS.some(trait => this.agrees(description, trait));
  }

  /**
   * @param {ElementDescription} description
   * @param {boolean} reads Whether the step only reads the element, so that its words are data.
   */
  judgeWords(description, reads) {
    const wanted = description.name ?? description.text;
    const { words } = this;
    const best = wanted === undefined ? (words.length ? NEARNESS.none : NEARNESS.same) : Math.max(NEARNESS.none, ...words.map(it => nearness(wanted, it)));
    if (description.exact && !reads) return best === NEARNESS.same ? best : NEARNESS.none;
    if (best >= NEARNESS.close) return best;
    if (this.kind === 'other' && (reads || wanted === undefined)) {
      const isSameCell = description.item && this.agrees(description, 'column') && this.agrees(description, 'role');
      const isSameLine = wanted && hasLetters(wanted) && words.some(it => plainly(withoutNumbers(it)) === plainly(withoutNumbers(wanted)));
      if (isSameCell || isSameLine || this.isIdentified(description)) return NEARNESS.close;
    }
    // A control that had no label may have been given one.
    if (wanted === undefined && this.kind !== 'pressable' && this.isIdentified(description)) return NEARNESS.related;
    const isLongerLabel = this.kind === 'field' && wanted !== undefined && words.some(it => saysAsMuch(wanted, it));
    const saysItsTooltip = words.some(it => nearness(description.title ?? '', it) >= NEARNESS.close);
    return (best === NEARNESS.related || isLongerLabel || saysItsTooltip) && this.isIdentified(description) ? NEARNESS.related : NEARNESS.none;
  }
}

/**
 * Makes a test for the links and buttons whose plain text shows that they say something else than a description does.
 * A large page has thousands, and this spares working out a name for each.
 * @param {ElementDescription} description
 * @returns {(element: Element) => boolean}
 */
export function saysOtherThan({ name, text, title }) {
  const wanted = name ?? text;
  const addsTerm = addsTermTo([wanted ?? '', title ?? '']);
  const isPlain = (/** @type {Element} */ it) =>
    (it instanceof HTMLAnchorElement || it instanceof HTMLButtonElement) && !it.firstElementChild && !it.matches(NAMED_OTHERWISE_CSS);
  return element => wanted !== undefined && isPlain(element) && addsTerm(element.textContent ?? '');
}

/**
 * Every shown element that is of the description's kind.
 * @param {ElementDescription} description
 * @param {boolean} reads
 * @param {(element: Element) => boolean} [isPassedOver] Leaves out controls that the caller has no use for.
 */
export function peersOf(description, reads, isPassedOver = () => false) {
  const kind = kindOf(description);
  if (kind !== 'other') {
    const all = selectAll(document, CONTROL_CSS).filter(it => !isPassedOver(it)).map(factsOf);
    return all.filter(facts => kindOf(roleAndTag(facts)) === kind && isShown(facts)).map(facts => new Candidate(facts));
  }
  // Most of a page is ruled out by what needs no style.
  const wanted = description.name ?? description.text;
  const longestWord = plainly(wanted ?? '').split(/[^\p{L}\d]+/u).reduce((one, other) => (other.length > one.length ? other : one));
  const mayBe = (/** @type {Facts} */ facts) => {
    const { role, tag } = roleAndTag(facts);
    if (role === description.role && (role || (tag === description.tag && (reads || !wanted)))) return true;
    if (!facts.bare && (description.testId || description.id)) {
      const { testId, id } = identifiersOf(facts);
      if ((testId && testId === description.testId) || (id && id === description.id)) return true;
    }
    const { raw } = textOf(facts);
    return !!wanted && !isItem(facts) && raw.length < 2000 && raw.toLowerCase().includes(longestWord);
  };
  return selectAll(document, 'body, body *, :host *').map(factsOf).filter(facts => mayBe(facts) && isShown(facts)).map(facts => new Candidate(facts));
}

/**
 * Wrappers have the words of what they wrap. Of each such nest, the one that is most like the description stands for all.
 * @param {Candidate[]} all
 * @param {ElementDescription} description
 * @param {Facts} [own]
 */
function withoutWrappers(all, description, own) {
  if (kindOf(description) !== 'other' || (description.name ?? description.text) === undefined) return all;
  const byFacts = new Map(all.map(it => [it.facts, it]));
  const likeness = (/** @type {Candidate} */ it) =>
    8 * Number(it.facts === own) + 4 * Number(it.isIdentified(description)) + 2 * Number(it.traits.role === description.role) + Number(it.traits.tag === description.tag);
  const dropped = new Set();
  for (const inner of all) {
    for (const outer of ancestorsOf(inner.facts).flatMap(box => byFacts.get(box) ?? [])) {
      dropped.add(likeness(outer) > likeness(inner) ? inner : outer);
    }
  }
  return all.filter(it => !dropped.has(it));
}

/**
 * @param {ElementDescription} description
 * @param {Facts} facts
 */
function isInItsDialog({ dialog }, facts) {
  const found = dialogOf(facts);
  if (dialog === undefined || found === undefined) return dialog === found;
  return !dialog || !found || nearness(withoutNumbers(dialog), withoutNumbers(found)) > NEARNESS.none || saysAsMuch(dialog, found);
}

/**
 * The peers that say what the description does.
 * @param {Candidate[]} peers
 * @param {ElementDescription} description
 * @param {boolean} reads
 * @param {Facts} [own] The element itself, while it is being described.
 */
export function alikesAmong(peers, description, reads, own) {
  for (const peer of peers) peer.nearness = peer.facts === own ? NEARNESS.same : peer.judgeWords(description, reads);
  const worded = peers.filter(peer => peer.nearness > NEARNESS.none);
  return withoutWrappers(worded, description, own).filter(({ facts }) => isInItsDialog(description, facts));
}

/**
 * The texts of each look-alike's row or card.
 * @param {Candidate[]} alikes
 */
export function itemTextsOf(alikes) {
  const boxes = ownBoxes(alikes.map(it => it.facts));
  return new Map(alikes.map(it => [it, textsIn(itemBoxOf(it.facts, boxes.get(it.facts) ?? []), it.facts)]));
}

/**
 * @param {Candidate[]} alikes
 * @param {ElementDescription} description
 */
export function inItem(alikes, { item }) {
  if (!item?.length) return alikes;
  const texts = itemTextsOf(alikes);
  return alikes.filter(it => item.every(wanted => hasItemText(texts.get(it) ?? [], wanted)));
}
