// The clues to an element, cheapest first: "Clues" in docs/locators.md. The prices decide which locator is shown, so they
// are part of the output format.
import { labelTexts, traceDescription, traceName } from '../../aria/name.js';
import { isPresentational, roleOf } from '../../aria/roles.js';
import { textOf } from '../../dom/text.js';
import { doubleQuoted, spellCondition, spellText } from '../../selectors/spell.js';
import { settings } from '../../settings.js';
import { escapePattern, flatString, isMadeUp, wordSet } from '../../strings.js';
import { Clue } from './clue.js';
import { cssOfId, cssOfTag } from './path.js';
import { BEST_DISCOUNT, LONGEST_QUOTE, wordingsOf } from './wordings.js';
/** @import { Facts } from '../../dom/facts.js' */

/**
 * What a clue is wanted for. A mute anchor may not quote its content, because the clue after it does.
 * @typedef {'target' | 'anchor' | 'mute anchor'} Use
 */

const ROLE_PRICE = 510;
const TAG_PRICE = 530;
const TEXT_PRICE = 180;
const WHOLE_TEXT_PRICE = 250;

/** @param {string} body */
function lengthCharge(body) {
  return Math.min(10, Math.floor(body.length / 10));
}

/** What an element offers for one use. Each part is read when a row of the price list first asks for it. */
class Evidence {
  /** @type {string | undefined} */
  #name;
  /** @type {string | undefined} */
  #description;

  /**
   * @param {Facts} facts
   * @param {Use} use
   */
  constructor(facts, use) {
    this.facts = facts;
    this.isTarget = use === 'target';
    this.mute = use === 'mute anchor';
    this.isFrame = facts.tag === 'iframe' || facts.tag === 'frame';
    this.tag = cssOfTag(facts);
    this.role = isPresentational(roleOf(facts)) ? '' : roleOf(facts);
  }

  /** @param {{ text: string, fromContent: boolean }} traced */
  #quotable({ text, fromContent }) {
    return fromContent && this.mute ? '' : flatString(text);
  }

  /** Icon fonts draw their glyphs from the private use area, and those make no name. */
  get name() {
    this.#name ??= this.role && this.#quotable(traceName(this.facts));
    return /\P{Co}/u.test(this.#name) ? this.#name : '';
  }

  get description() {
    return this.#description ??= this.role && this.#quotable(traceDescription(this.facts));
  }

  get text() {
    return this.mute ? '' : textOf(this.facts).tidied;
  }

  /**
   * @param {string} prefix
   * @param {string[]} names
   * @param {number} price
   */
  byAttributes(prefix, names, price) {
    return names.flatMap(name => {
      const value = this.facts.attribute(name);
      return value ? new Clue('css', `${prefix}[${name}=${doubleQuoted(value)}]`, price) : [];
    });
  }

  /**
   * @param {string} name
   * @param {number} price
   */
  byQuotedAttribute(name, price) {
    const value = this.facts.attribute(name);
    return value ? quoting('attr', value, price, (text, exact) => spellCondition(name, text, exact)) : [];
  }
}

/**
 * A clue for each wording of a text.
 * @param {string} engine
 * @param {string} whole
 * @param {number} price
 * @param {(text: string, exact: boolean) => string} [spell]
 */
function quoting(engine, whole, price, spell = spellText) {
  return wordingsOf(whole).map(({ text, exact, extra }) => {
    const body = spell(text, exact);
    return new Clue(`internal:${engine}`, body, price + extra + lengthCharge(body));
  });
}

/**
 * @typedef {object} Row
 * @property {number} price Less the best discount, no clue of the row is cheaper, and none of an earlier row is dearer.
 * @property {Set<string>} [tags] The only tags that it is for.
 * @property {boolean} [spoken] Whether it goes by what the element says, and not by what it is.
 * @property {(of: Evidence, price: number) => Clue[] | false | ''} clues
 */

const testIdNames = () => settings.testIdAttribute.split(',');
const TYPABLE_TAGS = wordSet('input textarea');

/** @type {Row[]} */
const PRICE_LIST = [
  { price: 1, clues: (of, price) => of.isFrame ? of.byAttributes('', testIdNames(), price) : testIdNames().flatMap(name => {
    const value = of.facts.attribute(name);
    return value ? new Clue('internal:testid', spellCondition(name, value, true), price) : [];
  }) },
  { price: 2, clues: (of, price) => of.byAttributes('', ['data-testid', 'data-test-id', 'data-test'].filter(name => !testIdNames().includes(name)), price) },
  { price: 10, clues: (of, price) => of.isFrame && of.byAttributes(of.tag, ['name', 'title'], price) },
  { price: 100, spoken: true, clues(of, price) {
    /** @type {(text: string, exact: boolean) => string} */
    const named = (text, exact) => of.role + spellCondition('name', text, exact);
    return of.name && [
      ...quoting('role', of.name, price, named),
      ...of.description ? quoting('role', of.name, price + 1, (text, exact) => named(text, exact) + spellCondition('description', of.description, exact)) : [],
    ];
  } },
  { price: 120, tags: TYPABLE_TAGS, clues: (of, price) => of.byQuotedAttribute('placeholder', price) },
  { price: 140, clues: (of, price) => !of.isFrame && labelTexts(of.facts, of.mute).flatMap(label => quoting('label', label.tidied, price)) },
  { price: 160, spoken: true, tags: wordSet('applet area img input'), clues: (of, price) => !of.mute && of.byQuotedAttribute('alt', price) },
  { price: TEXT_PRICE, spoken: true, clues: (of, price) => of.isTarget && of.text && quoting('text', of.text, price).slice(of.text.length > LONGEST_QUOTE ? 1 : 0) },
  { price: 200, spoken: true, clues: (of, price) => !of.mute && of.byQuotedAttribute('title', price) },
  { price: 500, clues({ facts }, price) {
    const id = facts.attribute('id') ?? '';
    return id && !isMadeUp(id) && [new Clue('css', cssOfId(id), price)];
  } },
  { price: ROLE_PRICE, clues: (of, price) => !of.isFrame && of.role && [new Clue('internal:role', of.role, price)] },
  { price: ROLE_PRICE + 1, spoken: true, clues: (of, price) =>
    !of.name && of.description && [new Clue('internal:role', of.role + spellCondition('description', of.description, true), price)] },
  { price: 520, tags: wordSet('button fieldset form input keygen map meta object output param select textarea'), clues: (of, price) =>
    of.byAttributes(of.tag, ['name'], price) },
  { price: 520, tags: wordSet('input select textarea'), clues: (of, price) => of.facts.attribute('type') !== 'hidden' &&
    [...of.byAttributes(of.tag, TYPABLE_TAGS.has(of.tag) ? ['type'] : [], price), new Clue('css', of.tag, price + 1)] },
  { price: TAG_PRICE, clues: (of, price) => [new Clue('css', of.tag, price)] },
  { price: 2 * ROLE_PRICE + TEXT_PRICE, spoken: true, clues(of) {
    const { text } = of;
    const filters = text ? quoting('has-text', text, TEXT_PRICE).slice(1) : [];
    const whole = of.isTarget && text.length <= LONGEST_QUOTE && spellText(new RegExp(`^${escapePattern(text)}$`), false);
    if (whole) filters.push(new Clue('internal:has-text', whole, WHOLE_TEXT_PRICE + lengthCharge(whole)));
    const kinds = [text && new Clue('css', of.tag, TAG_PRICE), of.role && !of.name && new Clue('internal:role', of.role, ROLE_PRICE)];
    return kinds.flatMap(kind => kind ? filters.map(({ body, price }) => kind.withText(body, price)) : []);
  } },
];

/**
 * Reads no more of the element than the clues that are taken need.
 * @param {Facts} facts
 * @param {Use} use
 * @param {number} [ceiling] Rows that are dearer than this are not looked at.
 * @returns {Generator<{ clue: Clue, spoken: boolean }>}
 */
export function* cluesTo(facts, use, ceiling = Infinity) {
  const evidence = new Evidence(facts, use);
  for (const { price, tags, spoken = false, clues } of PRICE_LIST) {
    if (price - BEST_DISCOUNT > ceiling) return;
    if ((tags && !tags.has(facts.tag)) || (spoken && facts.tag === 'select')) continue;
    for (const clue of (clues(evidence, price) || []).sort((a, b) => a.price - b.price)) yield { clue, spoken };
  }
}
