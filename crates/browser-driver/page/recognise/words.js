// How near two wordings are to each other.
import { escapePattern, tidy, wordSet } from '../inspect/strings.js';

/** `close` needs no other evidence. `related` counts only beside an identifier. */
export const NEARNESS = { none: 0, related: 1, close: 2, same: 3 };

const DECORATION = /^[\s:*.!|•·…←→‹›«»✓✔\p{Extended_Pictographic}\ufe0f]+|[\s:*.!|•·…←→‹›«»✓✔\p{Extended_Pictographic}\ufe0f]+$/gu;
const FILLERS = wordSet('a an the your my this now please here required optional');
/** Words that negate or widen a label's meaning. */
const TURNING_WORDS = wordSet(`no not don't never without cannot can't all every undo cancel cancelled canceled failed
  error delete remove`);

/** @type {[RegExp, string][]} */
const SPELLINGS = [
  [/\(\d+\)/g, ''],
  [/&/g, ' and '],
  [/\b(log|sign)[ -]?(in|on)\b/g, 'login'],
  [/\b(log|sign)[ -]?(out|off)\b/g, 'logout'],
  [/\be-?mail( address)?\b/g, 'email'],
  [/\b(tele)?phone( number)?\b/g, 'phone'],
  [/\buser name\b/g, 'username'],
];
const SYNONYMS = ['submit send place confirm', 'delete remove', 'next continue', 'add create new', 'search find', 'edit change modify']
  .map(group => group.split(' '));

/** @param {string} text */
export const hasLetters = text => /\p{L}/u.test(text);

/**
 * Without case and decoration. A text that is nothing but decoration, such as an arrow, stays.
 * @param {string} text
 */
export function plainly(text) {
  const lower = tidy(text).toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
  return lower.replace(DECORATION, '') || lower;
}

/** @param {string} text */
function termsOf(text) {
  const spelt = SPELLINGS.reduce((so, [pattern, spelling]) => so.replace(pattern, spelling), plainly(text));
  const all = spelt.split(/[\s,;:()"?]+/).filter(Boolean);
  // A last "A" is a name, as in "Plan A".
  const terms = all.filter((term, index) => !FILLERS.has(term) || (term.length === 1 && index === all.length - 1));
  return terms.length ? terms : all;
}

/** @param {string} term */
const senseOf = term => SYNONYMS.find(group => group.includes(term))?.[0] ?? term;

/**
 * @param {string} recorded
 * @param {string} found
 */
export function nearness(recorded, found) {
  if (plainly(recorded) === plainly(found)) return NEARNESS.same;
  const ours = termsOf(recorded);
  const theirs = termsOf(found);
  if (!ours.length || ours.length !== theirs.length) return NEARNESS.none;
  if (ours.join(' ') === theirs.join(' ')) return NEARNESS.close;
  return ours.map(senseOf).join(' ') === theirs.map(senseOf).join(' ') ? NEARNESS.related : NEARNESS.none;
}

/**
 * Makes a test for texts that have a term which none of `wordings` has, so that they cannot be near to any of them.
 * @param {string[]} wordings
 * @returns {(text: string) => boolean}
 */
export function addsTermTo(wordings) {
  const senses = new Set(wordings.flatMap(termsOf).map(senseOf));
  return text => hasLetters(text) && termsOf(text).some(term => !senses.has(senseOf(term)) && !FILLERS.has(term));
}

/**
 * The terms that both have, and those that only one has.
 * @param {string} one
 * @param {string} other
 */
function compareTerms(one, other) {
  const ours = new Set(termsOf(one).map(senseOf));
  const theirs = new Set(termsOf(other).map(senseOf));
  const shared = [...ours].filter(term => theirs.has(term));
  const isTurned = [...ours, ...theirs].some(term => TURNING_WORDS.has(term) && !shared.includes(term));
  return { shared: isTurned ? 0 : shared.length, fewest: Math.min(ours.size, theirs.size) };
}

/**
 * Whether one says all that the other does, and adds nothing that turns it.
 * @param {string} one
 * @param {string} other
 */
export function saysAsMuch(one, other) {
  const { shared, fewest } = compareTerms(one, other);
  return shared > 0 && shared === fewest;
}

/**
 * @param {string} one
 * @param {string} other
 */
export const sharesTerm = (one, other) => compareTerms(one, other).shared > 0;

/** @param {string} text */
export const withoutNumbers = text => text.replace(/\d+([.,:/-]\d+)*/g, '#');

/**
 * Whether a text is the recorded one, in which `#` stands for any number.
 * @param {string} recorded
 * @param {string} found
 */
export function holdsText(recorded, found) {
  const pattern = escapePattern(plainly(withoutNumbers(recorded))).replace(/ /g, '\\s*');
  return new RegExp(`(?<![\\p{L}])${pattern}(?![\\p{L}])`, 'u').test(withoutNumbers(found).toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"'));
}

/**
 * Only the letters of a text, without the codes that a site draws as emoji.
 * @param {string} text
 */
const lettersOf = text => text.toLowerCase().replace(/:[a-z_+-][\w+-]*:/g, '').replace(/\P{L}/gu, '');

/**
 * Whether a text is a piece of what was typed.
 * @param {string} text
 * @param {string[]} values
 */
export function isPartOfValue(text, values) {
  const letters = values.length ? lettersOf(text) : '';
  return values.some(value => value.length >= letters.length && lettersOf(value).includes(letters));
}

/**
 * Whether `found` is `wanted` as a site draws it: with markup and emoji codes gone from a value, or with its end cut off.
 * @param {string} wanted
 * @param {string} found
 * @param {string[]} values
 */
export function isRenderingOf(wanted, found, values) {
  const theirs = lettersOf(found);
  return values.some(value => {
    const at = wanted.toLowerCase().indexOf(value.toLowerCase());
    const [before, own, after] = [wanted.slice(0, at), value, wanted.slice(at + value.length)].map(lettersOf);
    if (at < 0 || !found.trim() || !theirs.startsWith(before) || !theirs.slice(before.length).endsWith(after)) return false;
    const drawn = theirs.slice(before.length, theirs.length - after.length);
    const withoutMarkup = lettersOf(value.replace(/<[^<>]*>|\]\([^()]*\)/g, ''));
    const isCut = /…|\.\.\./.test(found) && drawn.length > 0 && own.startsWith(drawn);
    return drawn === own || drawn === withoutMarkup || isCut;
  });
}
