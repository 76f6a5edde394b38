// What a page shows of how a step went.
import { factsOf } from '../inspect/dom/facts.js';
import { isPassword } from '../inspect/dom/preview.js';
import { safe } from '../inspect/dom/safe.js';
import { selectAll } from '../inspect/dom/search.js';
import { isVisible } from '../inspect/dom/visibility.js';
import { tidy } from '../inspect/strings.js';
import { complaintsOf } from './complaints.js';
import { levelOf, shownHeadings, titleOf } from './surroundings.js';
import { NEARNESS, hasLetters, holdsText, isPartOfValue, isRenderingOf, nearness, saysAsMuch, sharesTerm, withoutNumbers } from './words.js';

const BUSY_CSS = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])';
const TEXT_FIELD_CSS = 'input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button], [type=search]), textarea';
const DATE_WORDS = /\b((mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may(?= #)|(?<=# )may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|am|pm)\b\.?/gi;
const MOST_LINES = 3000;
const LONGEST_LINE = 300;

/** @type {Set<string> | undefined} */
let lastLines;

const shownText = () => safe(document).body?.innerText ?? '';

/** @param {Document | Element} root */
const textFieldsIn = root => /** @type {HTMLInputElement[]} */ (selectAll(root, TEXT_FIELD_CSS)).filter(it => isVisible(factsOf(it)));

/** Whether the page shows a form with one password field and little else. */
function asksToSignIn() {
  const passwords = textFieldsIn(document).filter(isPassword);
  return passwords.length === 1 && passwords[0].autocomplete !== 'new-password' && textFieldsIn(passwords[0].form ?? document).length <= 3;
}

/**
 * The lines of the page's text, without those that only name a button or a link.
 * @param {string[]} values What was typed. A line that is a piece of it is marked as an echo.
 */
function linesOf(values) {
  const controls = new Set(selectAll(document, 'button, [role=button], a[href]').map(it => tidy(it.textContent ?? '')));
  const lines = shownText().split('\n').map(tidy).filter(line => hasLetters(line) && line.length <= LONGEST_LINE && !controls.has(line));
  return lines.slice(0, MOST_LINES).map(line => ({ text: line.toWellFormed(), isEcho: isPartOfValue(line, values) }));
}

/**
 * A line without its dates, and without the words that have a digit.
 * @param {string} line
 */
const withoutCodes = line => line.replace(/\S*\d\S*/g, '#').replace(DATE_WORDS, '#').replace(/#[\s,#]*/g, '# ');

/**
 * @param {string} wanted
 * @param {string[]} values
 */
function showsLine(wanted, values) {
  const pattern = withoutCodes(wanted);
  return shownText().split('\n').some(line => nearness(pattern, withoutCodes(line)) === NEARNESS.same || isRenderingOf(wanted, line, values));
}

/** The first of the highest headings, and of those one in the page's main part. */
function mainHeading() {
  const all = shownHeadings().filter(it => !it.dom.closest('nav, aside, footer, [role=navigation]'));
  // Working out a title costs the most, so it is done last.
  const firstOf = (/** @type {typeof all} */ headings) => headings.toSorted((a, b) => levelOf(a) - levelOf(b)).find(titleOf);
  const heading = firstOf(all.filter(it => it.dom.closest('main, [role=main], #content, #main'))) ?? firstOf(all);
  return heading && titleOf(heading);
}

/**
 * @param {string} wanted
 * @param {boolean} isStrict Whether a heading that only shares a word with it is another.
 * @param {string[]} values
 */
function showsHeading(wanted, isStrict, values) {
  const pattern = withoutNumbers(wanted);
  const titles = shownHeadings().map(it => withoutNumbers(titleOf(it)));
  const fits = (/** @type {string} */ title) =>
    nearness(pattern, title) > NEARNESS.none || (isStrict ? title.length > pattern.length && saysAsMuch(pattern, title) : sharesTerm(pattern, title));
  return titles.some(fits) || shownHeadings().some(it => isRenderingOf(wanted, titleOf(it), values)) || showsLine(wanted, values);
}

/** The last line that has appeared since this was last asked. Its digits stay, since they may be part of a secret. */
function freshLine() {
  const lines = shownText().split('\n').map(tidy).filter(line => line && line.length <= 80);
  const known = lastLines;
  lastLines = new Set(lines.map(withoutNumbers));
  return known && lines.findLast(line => !known.has(withoutNumbers(line)))?.toWellFormed();
}

/**
 * @param {{
 *   heading?: string, isStrict?: boolean, text?: string, wantedLines?: string[], values?: string[], followsText?: boolean,
 *   listsLines?: boolean,
 * }} question
 */
export function signsFor({ heading, isStrict = false, text, wantedLines = [], values = [], followsText, listsLines }) {
  const shown = text ? shownText() : '';
  const held = textFieldsIn(document).map(it => it.value);
  return {
    heading: mainHeading(),
    complaints: complaintsOf(values),
    isBusy: safe(document).readyState !== 'complete' || selectAll(document, BUSY_CSS).some(it => isVisible(factsOf(it))),
    asksToSignIn: asksToSignIn(),
    hasHeading: !heading || showsHeading(heading, isStrict, values),
    hasText: !text || holdsText(text, shown),
    shownLines: wantedLines.filter(line => showsLine(line, values)),
    heldValues: values.filter(value => held.includes(value)),
    lines: listsLines ? linesOf(values) : undefined,
    textLength: withoutNumbers(shown).length,
    freshText: followsText ? freshLine() : undefined,
  };
}
