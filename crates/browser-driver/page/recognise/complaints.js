// The error messages that a page shows, known by their markup, their words or their colour.
import { factsOf } from '../inspect/dom/facts.js';
import { isPassword } from '../inspect/dom/preview.js';
import { safe } from '../inspect/dom/safe.js';
import { selectAll } from '../inspect/dom/search.js';
import { isVisible } from '../inspect/dom/visibility.js';
import { ellipsize, tidy } from '../inspect/strings.js';
import { titleOf } from './surroundings.js';
import { textsIn } from './texts.js';
import { hasLetters, isPartOfValue } from './words.js';

const FIELD_CSS = 'input, select, textarea';
const INVALID_CSS = '[aria-invalid=true], :user-invalid:not(form, fieldset)';
const ERROR_CSS = ['error', 'invalid', 'danger', 'negative', 'fail'].flatMap(word => [`[class*=${word} i]`, `[id*=${word} i]`]).join();
const MESSAGE_CSS = '[role=alert], [role=status], [aria-live], output, [class*=alert i], [class*=toast i], [class*=flash i], [class*=warn i]';
/** Red text in these is a control, a heading, data or code. */
const NO_MESSAGE_CSS = 'a, button, [role=button], option, nav, code, pre, del, s, [contenteditable], script, style, textarea';
const COMPLAINING = /\b(errors?|fail(s|ed|ure)?|invalid|required|cannot|can't|could not|couldn't|unable|denied|declined|rejected|already|must|wrong|incorrect|sorry|not (been )?\w+ed)\b/i;
const MOST_COMPLAINTS = 40;
const LONGEST_MESSAGE = 1000;
const MOST_PHRASES = 5000;

/** @type {Map<string, Uint8ClampedArray>} */
const colours = new Map();

/**
 * The red, green, blue and alpha of a colour in any colour space.
 * @param {string} colour
 */
function channelsOf(colour) {
  let channels = colours.get(colour);
  if (!channels) {
    const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true }));
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    channels = canvas.getImageData(0, 0, 1, 1).data;
    colours.set(colour, channels);
  }
  return channels;
}

/**
 * @param {string} colour
 * @param {number} least How much more red than green and blue it needs.
 */
function isRed(colour, least) {
  const [red, green, blue, alpha] = channelsOf(colour);
  const excess = red - Math.max(green, blue);
  return alpha > 12 && excess >= least && Math.abs(green - blue) < excess / 2;
}

/** @param {Element} element */
function isDrawnRed(element) {
  const { style, parent } = factsOf(element);
  return isRed(style.color, 45) || isRed(style.backgroundColor, 20) || (!!parent && isRed(parent.style.backgroundColor, 20));
}

/** The elements whose own text is a phrase in red, or on red. */
function redPhrases() {
  const found = [];
  const walker = safe(document).createTreeWalker(safe(document).body ?? document, NodeFilter.SHOW_TEXT);
  const asked = new Set();
  for (let node; asked.size < MOST_PHRASES && (node = walker.nextNode());) {
    const parent = /\p{L}\P{L}*\s\P{L}*\p{L}|[\u2e80-\ud7a3]{3}/u.test(node.nodeValue ?? '') && node.parentElement;
    if (!parent || asked.has(parent)) continue;
    asked.add(parent);
    if (isDrawnRed(parent) && !safe(parent).closest(`${NO_MESSAGE_CSS}, h1, h2, thead`)) found.push(parent);
  }
  return found;
}

/** @param {Element} field */
function complaintOfField(field) {
  const name = JSON.stringify(titleOf(factsOf(field)) || safe(field).getAttribute('name') || 'A field');
  if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement || field instanceof HTMLTextAreaElement)) return `${name} is not valid`;
  const value = isPassword(field) ? '' : ` with ${JSON.stringify(ellipsize(field.value, 80))}`;
  return `${name} is not valid${value}. ${field.validationMessage}`.trim();
}

/** @param {Element} element */
function shownMessageOf(element) {
  const text = tidy(textsIn(factsOf(element)).join(' '));
  return text.length > LONGEST_MESSAGE ? '' : text;
}

/**
 * The page's error messages and invalid fields, the surest first.
 * @param {string[]} values What was typed. Text that only repeats it is no message.
 */
export function complaintsOf(values) {
  const shown = (/** @type {Element[]} */ elements) => elements.filter(it => isVisible(factsOf(it)));
  const ownWords = (/** @type {string} */ text) => values.reduce((rest, value) => (value.length > 3 ? rest.replaceAll(value, '') : rest), text);
  const marked = selectAll(document, ERROR_CSS).filter(it => !safe(it).closest(NO_MESSAGE_CSS) && !safe(it).querySelector(FIELD_CSS));
  const messages = [
    ...shown(selectAll(document, MESSAGE_CSS)).map(shownMessageOf).filter(text => COMPLAINING.test(ownWords(text))),
    ...shown(marked).map(shownMessageOf),
    ...shown(redPhrases()).map(shownMessageOf),
  ].filter(text => hasLetters(ownWords(text)) && !isPartOfValue(text, values));
  const fields = shown(selectAll(document, INVALID_CSS)).map(complaintOfField);
  return [...new Set([...messages, ...fields])].slice(0, MOST_COMPLAINTS).map(text => ellipsize(text, 300).toWellFormed());
}
