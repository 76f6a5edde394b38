// Which parts of a text or an id are likely to last, and so to make a good locator.

export const LONGEST_PHRASE = 80;
const SHORT_PHRASE = 30;

/**
 * Cuts at the start of the word, or of the gap, that the limit falls in.
 * @param {string} text
 * @param {number} limit
 */
function cutAtWord(text, limit) {
  if (text.length <= limit) return text;
  return /^(.*)\b.+$/.exec(text.slice(0, limit))?.[1].trimEnd() ?? '';
}

/**
 * Parts of a text to match by. Counts at either end change, so a part without them has more merit,
 * and so has a short one.
 * @param {string} text
 * @returns {{ phrase: string, merit: number }[]}
 */
export function phrasesOf(text) {
  const leading = /^[\d.,]+(?=[^\w.,])/.exec(text)?.[0];
  const trailing = /(?<=[^\w.,])[\d.,]+$/.exec(text)?.[0];
  const uncounted = [leading && text.slice(leading.length).trimStart(), trailing && text.slice(0, -trailing.length).trimEnd()];
  const phrases = uncounted.map(rest => cutAtWord(rest ?? '', LONGEST_PHRASE)).map(phrase => ({ phrase, merit: phrase.length > SHORT_PHRASE ? 1 : 2 }));
  phrases.push({ phrase: cutAtWord(text, LONGEST_PHRASE), merit: 0 });
  if (text.length > SHORT_PHRASE) phrases.push({ phrase: cutAtWord(text, SHORT_PHRASE), merit: 1 });
  const usable = phrases.filter(({ phrase }) => phrase);
  return usable.length ? usable : [{ phrase: text.slice(0, LONGEST_PHRASE), merit: 0 }];
}

/**
 * Whether an id changes between letters, capitals and digits so often that a program made it up.
 * @param {string} id
 */
export function looksGenerated(id) {
  const runs = id.replace(/[-_]/g, '').match(/[A-Z]+[a-z]*|[a-z]+|\d+|[^A-Za-z\d]+/g) ?? [];
  return runs.length - 1 >= id.length / 4;
}
