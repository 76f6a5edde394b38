// The error messages that a page shows, known by their markup, their words or their colour.
import { factsOf, oncePerSurvey } from '../inspect/dom/facts.js';
import { isPassword } from '../inspect/dom/preview.js';
import { safe } from '../inspect/dom/safe.js';
import { selectAll } from '../inspect/dom/search.js';
import { isVisible } from '../inspect/dom/visibility.js';
import { ellipsize, tidy } from '../inspect/strings.js';
import { titleOf } from './surroundings.js';
import { textsIn } from './texts.js';
import { hasLetters, isPartOfValue } from './words.js';
/** @import { Facts } from '../inspect/dom/facts.js' */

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
  const facts = factsOf(element);
  const isOnRed = (/** @type {Facts} */ box) => oncePerSurvey(box.style, () => isRed(box.style.backgroundColor, 20));
  return isRed(facts.style.color, 45) || isOnRed(facts) || (!!facts.parent && isOnRed(facts.parent));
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

/** @param {Element[]} elements */
const shownAmong = elements => elements.filter(it => isVisible(factsOf(it)));

/** @typedef {{ announced: string[], alarming: string[] }} Messages Those in a place for any message, and those marked as errors or red. */

/** @returns {Messages} */
export function shownMessages() {
  const marked = selectAll(document, ERROR_CSS).filter(it => !safe(it).closest(NO_MESSAGE_CSS) && !safe(it).querySelector(FIELD_CSS));
  return {
    announced: shownAmong(selectAll(document, MESSAGE_CSS)).map(shownMessageOf),
    alarming: shownAmong([...marked, ...redPhrases()]).map(shownMessageOf),
  };
}

/**
 * The page's error messages and invalid fields, the surest first.
 * @param {Messages} messages
 * @param {string[]} values What was typed. Text that only repeats it is no message.
 */
export function complaintsOf({ announced, alarming }, values) {
  const ownWords = (/** @type {string} */ text) => values.reduce((rest, value) => (value.length > 3 ? rest.replaceAll(value, '') : rest), text);
  const messages = [...announced.filter(text => COMPLAINING.test(ownWords(text))), ...alarming]
    .filter(text => hasLetters(ownWords(text)) && !isPartOfValue(text, values));
  const fields = shownAmong(selectAll(document, INVALID_CSS)).map(complaintOfField);
  return [...new Set([...messages, ...fields])].slice(0, MOST_COMPLAINTS).map(text => ellipsize(text, 300).toWellFormed());
}
