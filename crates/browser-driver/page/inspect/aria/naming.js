// The text alternative computation of accname 1.2. Step numbers are the specification's.
import { generatedText, replacementText } from '../dom/generated.js';
import { referredBy } from '../dom/search.js';
import { NEVER_CONTENT, isHidden } from '../dom/visibility.js';
import { wordSet } from '../strings.js';
import { hostSources, valueSources } from './name-sources.js';
import { isPresentational, roleOf } from './roles.js';
import { VIA } from './via.js';
/** @import { Facts } from '../dom/facts.js' */
/** @import { Source } from './name-sources.js' */

const NAMED_BY_CONTENT = wordSet(`button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox
  menuitemradio option radio row rowheader switch tab tooltip treeitem`);
/** Roles whose content counts towards an ancestor's name, though not towards their own. */
const LENDS_CONTENT = wordSet(`caption code contentinfo definition deletion emphasis insertion list listitem mark none
  paragraph presentation region rowgroup strong subscript superscript table term time`);

/** Below this, markup is read as plain text, which keeps the stack bounded. */
const DEEPEST_NAMING = 600;

let namingsSoFar = 0;

/** One computation. It reads each element once, and remembers which of them supplied text. */
export class Naming {
  #id = ++namingsSoFar;
  #depth = 0;
  /** @type {Facts[]} */
  sources = [];
  /** Whether any of the text is the starting element's own content. */
  fromContent = false;

  /** @param {boolean} includeHidden */
  constructor(includeHidden) {
    this.includeHidden = includeHidden;
  }

  /**
   * Notes that an element supplied `text`, and passes it on.
   * @param {Facts} facts
   * @param {string | null | undefined} text
   */
  credit(facts, text) {
    if (text) this.sources.push(facts);
    return text ?? '';
  }

  /**
   * The text of a node that another refers to. If it is hidden, so may be all that it holds.
   * @param {Facts} facts
   * @param {number} via
   */
  follow(facts, via) {
    return this.textFor(facts, isHidden(facts) ? via | VIA.hiddenReference : via);
  }

  /**
   * @param {Facts} facts
   * @param {number} via
   * @returns {string}
   */
  textFor(facts, via) {
    if (facts.namedIn === this.#id) return '';
    // 2A
    if (!this.includeHidden && (via & VIA.hiddenReference ? NEVER_CONTENT.has(facts.tag) : isHidden(facts))) {
      facts.namedIn = this.#id;
      return '';
    }
    if (this.#depth > DEEPEST_NAMING) return facts.dom.textContent ?? '';
    this.#depth++;
    const labellers = referredBy(facts, 'aria-labelledby');
    const text = (labellers.length > 0 && this.#labelledBy(facts, labellers, via)) || this.#ownText(facts, labellers, via);
    this.#depth--;
    return text;
  }

  /**
   * 2B
   * @param {Facts} facts
   * @param {readonly Facts[]} labellers
   * @param {number} via
   */
  #labelledBy(facts, labellers, via) {
    if (via & VIA.labelledBy) return '';
    const text = labellers.map(labeller => this.follow(labeller, VIA.labelledBy)).join(' ');
    if (text && via & (VIA.start | VIA.content)) this.fromContent ||= labellers.some(({ element }) => facts.dom.contains(element));
    return text;
  }

  /**
   * @param {Facts} facts
   * @param {readonly Facts[]} labellers
   * @param {number} via
   */
  #ownText(facts, labellers, via) {
    facts.namedIn = this.#id;
    const role = roleOf(facts);
    const inward = via & VIA.start ? (via & ~VIA.start) | VIA.content : via;
    // 2C
    if (via & (VIA.content | VIA.label | VIA.labelledBy) && !labellers.includes(facts)) {
      const value = this.#firstOf(valueSources(role), facts, inward);
      if (value !== null) return value;
    }
    // 2D
    const label = facts.attribute('aria-label');
    if (label?.trim()) return this.credit(facts, label);
    // 2E
    const presentational = isPresentational(role);
    const native = presentational ? null : this.#firstOf(hostSources(facts, labellers.length > 0), facts, inward);
    if (native !== null) return native;
    // 2F and 2H
    const referred = via & (VIA.labelledBy | VIA.label | VIA.caption | VIA.describedBy);
    const lends = via & VIA.content && (!role || LENDS_CONTENT.has(role));
    if (referred || lends || NAMED_BY_CONTENT.has(role) || (facts.tag === 'summary' && !presentational)) {
      const sourcesBefore = this.sources.length;
      const text = this.#content(facts, inward);
      const blank = !text.trim();
      if (!blank && inward & VIA.content) this.fromContent = true;
      if (via & VIA.start ? !blank : text) return this.credit(facts, text);
      this.sources.length = sourcesBefore;
    }
    // 2I
    const title = !presentational || facts.tag === 'iframe' || facts.tag === 'frame' ? facts.attribute('title') : null;
    return title?.trim() ? this.credit(facts, title) : '';
  }

  /**
   * @param {Source[] | undefined} sources
   * @param {Facts} facts
   * @param {number} via
   */
  #firstOf(sources, facts, via) {
    let text = null;
    for (let index = 0; sources && text === null && index < sources.length; index++) text = sources[index](facts, this, via);
    return text;
  }

  /**
   * @param {Facts} facts
   * @param {number} via
   */
  #content(facts, via) {
    const { before, after } = generatedText(facts);
    const replacement = replacementText(facts);
    if (replacement !== null) return before + replacement + after;
    let text = before;
    for (const child of facts.children) text += typeof child === 'string' ? child : this.#spaced(child, via);
    for (const owned of referredBy(facts, 'aria-owns')) text += this.#spaced(owned, via);
    return text + after;
  }

  /**
   * @param {Facts} facts
   * @param {number} via
   */
  #spaced(facts, via) {
    const text = this.textFor(facts, via);
    return breaksText(facts) ? ` ${text} ` : text;
  }
}

/**
 * Whether the element separates the words on either side of it.
 * @param {Facts} facts
 */
export function breaksText(facts) {
  return facts.display !== 'inline' || facts.tag === 'br';
}
