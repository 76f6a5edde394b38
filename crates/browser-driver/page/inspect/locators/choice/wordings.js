// The ways to quote a text in a locator: "Wordings" in docs/locators.md.
import { settings } from '../../settings.js';

/** @typedef {{ text: string, exact: boolean, extra: number }} Wording `extra` is added to the price of its clue. */

export const LONGEST_QUOTE = 80;
const BRIEF_QUOTE = 30;
export const BEST_DISCOUNT = 2;
const EXACT_CHARGE = 5;

/** Counts change, so a locator holds longer without the one at either end. */
const COUNTS = [/^[\d.,]+(?=[^\w.,])\s*/, /\s*(?<=[^\w.,])[\d.,]+$/];

/**
 * Cuts a text that is too long, without the word or the gap that the limit falls in.
 * @param {string} text
 * @param {number} limit
 */
function cutQuote(text, limit) {
  if (text.length <= limit) return text;
  const start = text.slice(0, limit);
  return /[\n\r\u2028\u2029]/.test(start) ? '' : start.replace(/\w+$|\W+$/, '').trimEnd();
}

/**
 * The inexact wordings of a text, as rows of the text and its extra price. Some may be empty.
 * @param {string} whole
 * @returns {Generator<[string, number]>}
 */
function* shortenings(whole) {
  for (const count of COUNTS.filter(it => it.test(whole))) {
    const text = cutQuote(whole.replace(count, ''), LONGEST_QUOTE);
    yield [text, text.length > BRIEF_QUOTE ? -1 : -BEST_DISCOUNT];
  }
  yield [cutQuote(whole, LONGEST_QUOTE), 0];
  if (whole.length > BRIEF_QUOTE) yield [cutQuote(whole, BRIEF_QUOTE), -1];
}

/**
 * The one inexact wording of a text that may hold a secret. Redaction needs the whole of a secret or a long start, so a
 * text is cut only if it is too long, and then at a space if it has one.
 * @param {string} whole
 */
function withSecretsWhole(whole) {
  if (whole.length <= LONGEST_QUOTE) return whole;
  const space = whole.lastIndexOf(' ', LONGEST_QUOTE);
  return whole.slice(0, space > 0 ? space : LONGEST_QUOTE);
}

/**
 * @param {string} whole
 * @returns {Wording[]} The exact one comes first.
 */
export function wordingsOf(whole) {
  const exact = { text: whole, exact: true, extra: EXACT_CHARGE };
  if (settings.hasSecrets) return [exact, { text: withSecretsWhole(whole), exact: false, extra: 0 }];
  const inexact = [...shortenings(whole)].filter(([text]) => text);
  if (!inexact.length) inexact.push([whole.slice(0, LONGEST_QUOTE), 0]);
  return [exact, ...inexact.map(([text, extra]) => ({ text, exact: false, extra }))];
}
