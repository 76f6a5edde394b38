// Accessible names and descriptions, and the labels that `getByLabel` goes by.
import { labelsOf, referredBy } from '../dom/search.js';
import { OwnText, textOf } from '../dom/text.js';
import { flatString, tidy, wordSet } from '../strings.js';
import { Naming, VIA } from './naming.js';
import { roleOf } from './roles.js';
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
