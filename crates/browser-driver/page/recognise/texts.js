// The texts in a part of the page, one for each piece that a reader would tell apart.
import { roleOf } from '../inspect/aria/roles.js';
import { BUTTON_INPUTS } from '../inspect/dom/text.js';
import { NEVER_CONTENT } from '../inspect/dom/visibility.js';
import { tidy, wordSet } from '../inspect/strings.js';
import { hasLetters } from './words.js';
/** @import { Facts } from '../inspect/dom/facts.js' */

const MOST_TEXTS = 200;
const DEEPEST_TEXT = 60;
const ITEM_ROLES = wordSet('row listitem article');
const VALUE_TAGS = wordSet('select textarea svg');
const PHRASE_TAGS = wordSet('b strong em i u mark small span sub sup abbr code font');
const TIME_OF_DAY = /\b(ago|now|today|yesterday)\b|\d:\d\d|^\d+ ?[smhd]$/i;

/** @param {Facts} facts */
export const isItem = facts => ITEM_ROLES.has(roleOf(facts));

/**
 * Marked-up words within a sentence belong to it. Elements that only stand side by side are a text each.
 * @param {Facts} box
 * @param {Facts} [without]
 */
export function textsIn(box, without) {
  const texts = [''];
  const end = () => texts.at(-1)?.trim() && texts.push('');
  /**
   * @param {Facts} facts
   * @param {number} depth
   */
  const visit = (facts, depth) => {
    if (facts === without || NEVER_CONTENT.has(facts.tag) || VALUE_TAGS.has(facts.tag) || depth > DEEPEST_TEXT) return;
    if (!facts.painted && facts.display !== 'contents') return;
    const { element, children } = facts;
    if (element instanceof HTMLInputElement && BUTTON_INPUTS.has(element.type)) texts[texts.length - 1] += element.value;
    const isSentence = children.some(child => typeof child === 'string' && child.trim());
    for (const child of children) {
      if (texts.length > MOST_TEXTS) return;
      if (typeof child === 'string') {
        texts[texts.length - 1] += child;
        continue;
      }
      const isApart = !isSentence || !PHRASE_TAGS.has(child.tag);
      if (isApart) end();
      visit(child, depth + 1);
      if (isApart) end();
    }
  };
  visit(box, 0);
  return texts.map(tidy).filter(Boolean);
}

/**
 * The texts by which a row is known: up to its second in words. A number alone may be no more than its place.
 * @param {string[]} texts
 */
export function leadingTexts(texts) {
  const lasting = texts.filter(text => !TIME_OF_DAY.test(text) && text.length <= 200);
  const first = lasting.findIndex(hasLetters);
  if (first < 0) return (lasting.length ? lasting : texts).slice(0, 2);
  return [...lasting.slice(0, Math.min(first, 1)), ...lasting.slice(first).filter(hasLetters).slice(0, 2)];
}
