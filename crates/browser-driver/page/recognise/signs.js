// What a page shows of how a step went.
import { factsOf } from '../inspect/dom/facts.js';
import { Kept } from '../inspect/dom/kept.js';
import { isPassword } from '../inspect/dom/preview.js';
import { safe } from '../inspect/dom/safe.js';
import { selectAll, treesUnder } from '../inspect/dom/search.js';
import { isVisible } from '../inspect/dom/visibility.js';
import { tidy } from '../inspect/strings.js';
import { complaintsOf, shownMessages } from './complaints.js';
import { allHeadings, levelOf, shownHeadings, titleOf } from './surroundings.js';
import { NEARNESS, hasLetters, holdsText, isPartOfValue, isRenderingOf, nearness, saysAsMuch, sharesTerm, withoutNumbers } from './words.js';

const BUSY_CSS = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])';
const TEXT_FIELD_CSS = 'input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button], [type=search]), textarea';
const DATE_WORDS = /\b((mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may(?= #)|(?<=# )may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|am|pm)\b\.?/gi;
const MOST_LINES = 3000;
const LONGEST_LINE = 300;

/** @type {Set<string> | undefined} */
let lastLines;

/** What can show or hide text with no mutation. */
const RESTYLING_EVENTS = 'animationstart animationend transitionend load toggle input focusin focusout pointerover scroll resize'.split(' ');

/**
 * The costly parts of the signs. Each is read when it is first needed.
 * @typedef {{
 *   text?: string, lines?: string[], prose?: string[], messages?: import('./complaints.js').Messages, heading?: string,
 *   isFollowed?: boolean,
 * }} Reading
 */
/** @type {Kept<Reading>} */
const keptReading = new Kept(() => true, RESTYLING_EVENTS);

/** @param {Reading} reading */
const shownText = reading => reading.text ??= safe(document).body?.innerText ?? '';

/** @param {Reading} reading */
const shownLines = reading => reading.lines ??= shownText(reading).split('\n').map(tidy).filter(Boolean);

/** @param {Document | Element} root */
const textFieldsIn = root => /** @type {HTMLInputElement[]} */ (selectAll(root, TEXT_FIELD_CSS)).filter(it => isVisible(factsOf(it)));

/**
 * Whether the page shows a form with one password field and little else.
 * @param {HTMLInputElement[]} fields All that it shows.
 */
function asksToSignIn(fields) {
  const passwords = fields.filter(isPassword);
  return passwords.length === 1 && passwords[0].autocomplete !== 'new-password' && textFieldsIn(passwords[0].form ?? document).length <= 3;
}

/**
 * The first lines of the page's text, without those that only name a button or a link.
 * @param {string[]} lines
 */
function proseAmong(lines) {
  const controls = new Set(selectAll(document, 'button, [role=button], a[href]').map(it => tidy(it.textContent ?? '')));
  return lines.filter(line => line.length <= LONGEST_LINE && !controls.has(line) && hasLetters(line)).slice(0, MOST_LINES);
}

/**
 * @param {Reading} reading
 * @param {string[]} values What was typed. A line that is a piece of it is marked as an echo.
 */
function linesOf(reading, values) {
  reading.prose ??= proseAmong(shownLines(reading));
  return reading.prose.map(line => ({ text: line.toWellFormed(), isEcho: isPartOfValue(line, values) }));
}

/**
 * A line without its dates, and without the words that have a digit.
 * @param {string} line
 */
const withoutCodes = line => line.replace(/\S*\d\S*/g, '#').replace(DATE_WORDS, '#').replace(/#[\s,#]*/g, '# ');

/**
 * @param {Reading} reading
 * @param {string} wanted
 * @param {string[]} values
 */
function showsLine(reading, wanted, values) {
  const pattern = withoutCodes(wanted);
  return shownText(reading).split('\n').some(line => nearness(pattern, withoutCodes(line)) === NEARNESS.same || isRenderingOf(wanted, line, values));
}

/** The first of the highest headings, and of those one in the page's main part. */
function mainHeading() {
  const all = allHeadings().filter(it => !it.dom.closest('nav, aside, footer, [role=navigation]'));
  // Visibility and the title cost the most, so they are worked out last.
  const firstOf = (/** @type {typeof all} */ headings) => headings.toSorted((a, b) => levelOf(a) - levelOf(b)).find(it => isVisible(it) && titleOf(it));
  const heading = firstOf(all.filter(it => it.dom.closest('main, [role=main], #content, #main'))) ?? firstOf(all);
  return heading ? titleOf(heading) : '';
}

/**
 * @param {Reading} reading
 * @param {string} wanted
 * @param {boolean} isStrict Whether a heading that only shares a word with it is another.
 * @param {string[]} values
 */
function showsHeading(reading, wanted, isStrict, values) {
  const pattern = withoutNumbers(wanted);
  const titles = shownHeadings().map(it => withoutNumbers(titleOf(it)));
  const fits = (/** @type {string} */ title) =>
    nearness(pattern, title) > NEARNESS.none || (isStrict ? title.length > pattern.length && saysAsMuch(pattern, title) : sharesTerm(pattern, title));
  return titles.some(fits) || shownHeadings().some(it => isRenderingOf(wanted, titleOf(it), values)) || showsLine(reading, wanted, values);
}

/**
 * The last line that has appeared since this was last asked. Its digits stay, since they may be part of a secret.
 * @param {Reading} reading
 */
function freshLine(reading) {
  if (reading.isFollowed) return undefined;
  reading.isFollowed = true;
  const lines = shownLines(reading).filter(line => line.length <= 80);
  const known = lastLines;
  lastLines = new Set(lines.map(withoutNumbers));
  return known && lines.findLast(line => !known.has(withoutNumbers(line)))?.toWellFormed();
}

/**
 * @param {{
 *   heading?: string, isStrict?: boolean, text?: string, wantedLines?: string[], values?: string[], followsText?: boolean,
 *   listsLines?: boolean, mayRecall?: boolean,
 * }} question
 */
export function signsFor({ heading, isStrict = false, text, wantedLines = [], values = [], followsText, listsLines, mayRecall }) {
  const reading = (mayRecall && keptReading.recall()) || keptReading.keep({}, treesUnder(document, true));
  const shown = text ? shownText(reading) : '';
  const fields = textFieldsIn(document);
  const held = fields.map(it => it.value);
  return {
    heading: (reading.heading ??= mainHeading()) || undefined,
    complaints: complaintsOf(reading.messages ??= shownMessages(), values),
    isBusy: safe(document).readyState !== 'complete' || selectAll(document, BUSY_CSS).some(it => isVisible(factsOf(it))),
    asksToSignIn: asksToSignIn(fields),
    hasHeading: !heading || showsHeading(reading, heading, isStrict, values),
    hasText: !text || holdsText(text, shown),
    shownLines: wantedLines.filter(line => showsLine(reading, line, values)),
    heldValues: values.filter(value => held.includes(value)),
    lines: listsLines ? linesOf(reading, values) : undefined,
    textLength: withoutNumbers(shown).length,
    freshText: followsText ? freshLine(reading) : undefined,
  };
}
