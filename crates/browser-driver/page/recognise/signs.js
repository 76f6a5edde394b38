// What a page shows of how a step went.
import { factsOf } from '../inspect/dom/facts.js';
import { safe } from '../inspect/dom/safe.js';
import { selectAll } from '../inspect/dom/search.js';
import { isVisible } from '../inspect/dom/visibility.js';
import { ellipsize, tidy } from '../inspect/strings.js';
import { levelOf, shownHeadings, titleOf } from './surroundings.js';
import { textsIn } from './texts.js';
import { NEARNESS, holdsText, nearness, saysAsMuch, sharesTerm, withoutNumbers } from './words.js';

const COMPLAINT_CSS = '[role=alert], [aria-invalid=true], :user-invalid:not(form, fieldset), .error, .errors, .errorlist, .errornote, .alert-danger, .invalid-feedback';
const COMPLAINING = /\b(errors?|fail(s|ed|ure)?|invalid|required|cannot|can't|could not|couldn't|unable|denied|declined|rejected|already|must|wrong|incorrect|sorry|not (been )?\w+ed)\b/i;
const BUSY_CSS = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])';
const MOST_COMPLAINTS = 10;

/** @type {Set<string> | undefined} */
let lastLines;

const shownText = () => safe(document).body?.innerText ?? '';

/**
 * @param {Element} element
 * @param {string[]} values What was typed, which a message may quote.
 */
function complaintOf(element, values) {
  const facts = factsOf(element);
  if (!isVisible(facts)) return [];
  if (facts.dom.matches('input, select, textarea, [aria-invalid=true]')) return [`${titleOf(facts) || 'A field'} is not valid`];
  const text = ellipsize(textsIn(facts).join(' '), 200).toWellFormed();
  const own = values.reduce((rest, value) => rest.replaceAll(value, ''), text);
  return text && (COMPLAINING.test(own) || /error|danger|invalid/i.test(facts.attribute('class') ?? '')) ? [text] : [];
}

/** The first of the highest headings, and of those one in the page's main part. */
function mainHeading() {
  const all = shownHeadings().filter(it => !it.dom.closest('nav, aside, footer, [role=navigation]') && titleOf(it));
  const inner = all.filter(it => it.dom.closest('main, [role=main], #content, #main'));
  const headings = inner.length ? inner : all;
  const top = Math.min(...headings.map(levelOf));
  const heading = headings.find(it => levelOf(it) === top);
  return heading && titleOf(heading);
}

/**
 * @param {string} wanted
 * @param {boolean} isStrict Whether a heading that only shares a word with it is another.
 */
function showsHeading(wanted, isStrict) {
  const pattern = withoutNumbers(wanted);
  const titles = shownHeadings().map(it => withoutNumbers(titleOf(it)));
  const fits = (/** @type {string} */ title) =>
    nearness(pattern, title) > NEARNESS.none || (isStrict ? title.length > pattern.length && saysAsMuch(pattern, title) : sharesTerm(pattern, title));
  return titles.some(fits) || shownText().split('\n').some(line => nearness(pattern, withoutNumbers(line)) === NEARNESS.same);
}

/** The last line that has appeared since this was last asked. */
function freshLine() {
  const lines = new Set(shownText().split('\n').map(line => withoutNumbers(tidy(line))).filter(line => line && line.length <= 80));
  const known = lastLines;
  lastLines = lines;
  return known && [...lines].findLast(line => !known.has(line))?.toWellFormed();
}

/** @param {{ heading?: string, isStrict?: boolean, text?: string, values?: string[], followsText?: boolean }} question */
export function signsFor({ heading, isStrict = false, text, values = [], followsText }) {
  const shown = text ? shownText() : '';
  return {
    heading: mainHeading(),
    complaints: selectAll(document, COMPLAINT_CSS).flatMap(it => complaintOf(it, values)).slice(0, MOST_COMPLAINTS),
    isBusy: safe(document).readyState !== 'complete' || selectAll(document, BUSY_CSS).some(it => isVisible(factsOf(it))),
    hasHeading: !heading || showsHeading(heading, isStrict),
    hasText: !text || holdsText(text, shown),
    textLength: withoutNumbers(shown).length,
    freshText: followsText ? freshLine() : undefined,
  };
}
