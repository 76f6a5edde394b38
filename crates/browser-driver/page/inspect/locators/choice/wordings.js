// The ways to quote a text in a locator: "Wordings" in docs/locators.md.
import { settings } from '../../settings.js';

/** @typedef {{ text: string, exact: boolean, extra: number }} Wording `extra` is added to the price of its clue. */

export const LONGEST_QUOTE = 80;
const BRIEF_QUOTE = 30;
export const BEST_DISCOUNT = 2;

/** Counts change, so a locator holds longer without the one at either end. */
const COUNTS = [/^[\d.,]+(?=[^\w.,])\s*/, /\s*(?<=[^\w.,])[\d.,]+$/];

/**
 * @param {string} text
 * @param {number} limit
 */
function upToWordEdge(text, limit) {
  if (text.length <= limit) return text;
  if (/[\n\r\u2028\u2029]/.test(text.slice(0, limit))) return '';
  const endsInWord = /\w/.test(text[limit - 1]);
  let edge = limit - 1;
  while (edge > 0 && /\w/.test(text[edge - 1]) === endsInWord) edge--;
  return text.slice(0, edge).trimEnd();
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
  const wordings = [{ text: whole, exact: true, extra: 5 }];
  if (settings.hasSecrets) return [...wordings, { text: withSecretsWhole(whole), exact: false, extra: 0 }];
  /** @type {(text: string, extra: number) => unknown} */
  const offer = (text, extra) => text && wordings.push({ text, exact: false, extra });
  for (const count of COUNTS) {
    const rest = whole.replace(count, '');
    const text = rest === whole ? '' : upToWordEdge(rest, LONGEST_QUOTE);
    offer(text, text.length > BRIEF_QUOTE ? -1 : -BEST_DISCOUNT);
  }
  offer(upToWordEdge(whole, LONGEST_QUOTE), 0);
  if (whole.length > BRIEF_QUOTE) offer(upToWordEdge(whole, BRIEF_QUOTE), -1);
  if (wordings.length === 1) wordings.push({ text: whole.slice(0, LONGEST_QUOTE), exact: false, extra: 0 });
  return wordings;
}
