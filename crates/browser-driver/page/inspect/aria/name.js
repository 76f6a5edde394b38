// Accessible names and descriptions, and the labels that `getByLabel` goes by.
import { mayHaveContent } from '../dom/content-rules.js';
import { labelsOf, referredBy } from '../dom/search.js';
import { OwnText, textOf } from '../dom/text.js';
import { flatString, tidy, wordSet } from '../strings.js';
import { Naming } from './naming.js';
import { roleOf } from './roles.js';
import { VIA } from './via.js';
/** @import { Facts } from '../dom/facts.js' */

const NAMELESS_ROLES = wordSet(`caption code definition deletion emphasis generic insertion mark paragraph presentation
  strong subscript superscript term time`);

export const LABELLABLE_CSS = 'button,input,meter,output,progress,select,textarea';

/**
 * The name with its white space as found, and where it came from.
 * @param {Facts} facts
 * @param {boolean} [includeHidden]
 */
export function traceName(facts, includeHidden = false) {
  const naming = new Naming(includeHidden);
  const text = NAMELESS_ROLES.has(roleOf(facts)) ? '' : naming.textFor(facts, VIA.start);
  return { text, sources: naming.sources, fromContent: naming.fromContent };
}

/** Tags that are named by their text or their title, and by nothing else in the host language. */
const SIMPLY_NAMED_TAGS = wordSet('a div h1 h2 h3 h4 h5 h6 li option span td th');

/**
 * For an element that holds only text: the name that it has unless it is hidden or its role takes
 * none from content. This needs no style, so it rules most of a large page out cheaply.
 * @param {Facts} facts
 * @returns {string | null} Null where it takes the whole computation to tell.
 */
export function evidentName(facts) {
  const { children, tag } = facts;
  if (children.length !== 1 || typeof children[0] !== 'string') return null;
  if (!SIMPLY_NAMED_TAGS.has(tag) && (tag !== 'button' || labelsOf(facts).length)) return null;
  if (facts.has('aria-label') || facts.has('aria-labelledby') || facts.has('aria-owns') || facts.has('title') || facts.has('xlink:title')) return null;
  return mayHaveContent(facts) ? null : tidy(children[0]);
}

/**
 * @param {Facts} facts
 * @param {boolean} includeHidden
 */
export function nameOf(facts, includeHidden) {
  return includeHidden ? tidy(traceName(facts, true).text) : facts.name ??= tidy(traceName(facts).text);
}

/**
 * @param {Facts} facts
 * @param {boolean} [includeHidden]
 */
export function traceDescription(facts, includeHidden = false) {
  const describers = referredBy(facts, 'aria-describedby');
  const text = facts.has('aria-describedby')
    ? describers.map(describer => new Naming(includeHidden).follow(describer, VIA.describedBy)).join(' ')
    : facts.attribute('aria-description') ?? facts.attribute('title') ?? '';
  return { text: flatString(text), fromContent: describers.some(({ element }) => facts.dom.contains(element)) };
}

/**
 * The text of each thing that labels the element.
 * @param {Facts} facts
 * @param {boolean} [outsideOnly] Leaves out labels that are part of the element.
 * @returns {OwnText[]}
 */
export function labelTexts(facts, outsideOnly = false) {
  const labellers = referredBy(facts, 'aria-labelledby');
  if (labellers.length) return labellers.filter(({ element }) => !outsideOnly || !facts.dom.contains(element)).map(textOf);
  const label = facts.attribute('aria-label');
  if (label?.trim()) return [new OwnText(label)];
  return facts.dom.matches(LABELLABLE_CSS) ? labelsOf(facts).map(textOf) : [];
}
