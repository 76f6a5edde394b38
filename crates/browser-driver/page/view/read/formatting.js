// What the look of a text says: that it is struck out, that it is bold or italic in an editor, and how code is indented.
// A text carries these as control characters until its line is complete.
/* eslint-disable no-control-regex */
import { isMonospaced } from '../../inspect/dom/text.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */

/** Each format has the characters that open and close it, and its spelling in Markdown. */
const FORMATS = [
  { bit: 1, open: '\x01', close: '\x02', spelling: '~~' },
  { bit: 2, open: '\x03', close: '\x04', spelling: '**' },
  { bit: 4, open: '\x05', close: '\x06', spelling: '_' },
];
const [STRUCK, BOLD, ITALIC] = FORMATS.map(({ bit }) => bit);
/** One space of indentation. */
const INDENT = '\x07';
const CARRIED = /[\x01-\x07]/;
const PRIVATE_GLYPHS = /\p{Co}/gu;

/**
 * The formats of an element's text, as bits.
 * @param {Facts} facts
 * @param {number} outer Those of its parent.
 * @param {boolean} isEdited
 */
export function formatsOf({ style, tag, dom }, outer, isEdited) {
  const struck = outer & STRUCK || tag === 'del' || style.textDecorationLine.includes('line-through') ? STRUCK : 0;
  if (!isEdited || isMonospaced(style)) return struck;
  const isBold = Number(style.fontWeight) >= 600 && !dom.closest('h1, h2, h3, h4, h5, h6, th');
  return struck | (isBold ? BOLD : 0) | (style.fontStyle === 'italic' ? ITALIC : 0);
}

/**
 * An icon font draws its icons for characters that mean nothing.
 * @param {string} text
 */
export function withoutGlyphs(text) {
  return text.replace(PRIVATE_GLYPHS, '');
}

/**
 * One text of an element, as it goes into a line.
 * @param {string} text
 * @param {Facts} facts
 * @param {number} formats
 */
export function formatted(text, { style }, formats) {
  let carried = withoutGlyphs(text);
  const [blank] = /^[ \t\u00a0]+(?![^]*\n[^]*\S)/.exec(carried) ?? [];
  const isKept = blank && (blank[0] === '\u00a0' || style.getPropertyValue('white-space-collapse') !== 'collapse');
  if (isKept && isMonospaced(style))
    carried = blank.replaceAll('\t', '    ').replace(/./g, INDENT) + carried.slice(blank.length);
  for (const { bit, open, close } of formats ? FORMATS : [])
    if (formats & bit) carried = carried.replace(/[^\s\x07](?:[^]*\S)?/, words => open + words + close);
  return carried;
}

/**
 * Spells out what a text carries.
 * @param {string} text
 * @param {(text: string) => string} tidyUp Is applied to all but the indentation.
 * @param {boolean} startsLine
 */
export function spelled(text, tidyUp, startsLine) {
  if (!CARRIED.test(text)) return tidyUp(text);
  const [indentation = ''] = (startsLine && /^\x07+(?=[^]*[^\s\x07])/.exec(text)) || [];
  let rest = text.slice(indentation.length).replaceAll(INDENT, ' ');
  for (const { open, close, spelling } of FORMATS.toReversed())
    rest = rest
      .replace(new RegExp(`${close}(\\s*)${open}`, 'g'), '$1')
      .replace(new RegExp(`[${open}${close}]`, 'g'), spelling);
  return ' '.repeat(indentation.length) + tidyUp(rest);
}
