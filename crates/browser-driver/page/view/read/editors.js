// The text of an editor with its formatting, and what is selected in a field.
import { factsOf } from '../../inspect/dom/facts.js';
import { isMonospaced } from '../../inspect/dom/text.js';
import { inspector } from '../inspector.js';
import { allWordsOf, wordsOf } from './line.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Line } from './line.js' */

/** A longer selection is only counted. So is any where there are secrets, since a part of one would not be redacted. */
const LONGEST_SELECTION = 200;
const LEAST_GAP_HEIGHT = 100;
const WIDEST_GUTTER = 120;
const FORMATTED = /\*\*|~~|_|^(?:#+|-|>) /m;

/**
 * A line and those under it, as lines of Markdown.
 * @param {Line} line
 * @returns {string[]}
 */
function markdownOf(line) {
  if (line.role === 'heading') {
    const level = Number(line.marks.find(({ name }) => name === 'level')?.value ?? 2);
    return [`${'#'.repeat(Math.min(level, 6))} ${line.name}`];
  }
  const start = line.role === 'listitem' ? '- ' : line.role === 'blockquote' ? '> ' : '';
  return [wordsOf(line), ...line.children.flatMap(markdownOf)]
    .filter(Boolean)
    .map((text, at) => (at ? '' : start) + text);
}

/**
 * @param {Facts} facts An element with `contenteditable`.
 * @param {Line[]} lines What is inside it.
 */
export function editorText({ shadowRoot, style, dom }, lines) {
  if (shadowRoot) return lines.map(allWordsOf).join('\n');
  const markdown = isMonospaced(style) ? '' : lines.flatMap(markdownOf).join('\n');
  if (FORMATTED.test(markdown)) return markdown;
  // `innerText` keeps empty lines and runs of spaces, and puts an empty line between paragraphs.
  const { innerText } = /** @type {HTMLElement} */ (dom);
  return dom.firstElementChild?.localName === 'p' ? innerText.replaceAll('\n\n', '\n') : innerText;
}

/**
 * True for a code editor that has a tall empty block in place of the lines that are far from the screen.
 * @param {Facts} facts
 */
export function isPartlyDrawn({ style, dom }) {
  const ends = isMonospaced(style) ? [dom.firstElementChild, dom.lastElementChild] : [];
  return ends.some(end => end && !end.textContent && end.clientHeight > LEAST_GAP_HEIGHT);
}

/**
 * True for the column of line numbers beside an editor.
 * @param {Facts} facts
 * @param {Line[]} lines
 */
export function isGutter(facts, lines) {
  const texts =
    facts.attribute('aria-hidden') === 'true'
      ? lines.flatMap(line => line.pieces).filter(piece => typeof piece === 'string')
      : [];
  const words = texts.join('');
  return (
    /\d/.test(words) &&
    /^[\d\s·]+$/.test(words) &&
    isMonospaced(factsOf(lines[0].element).style) &&
    facts.dom.clientWidth < WIDEST_GUTTER
  );
}

/**
 * A note on what is selected in a field or an editor. It is empty if nothing is.
 * @param {Facts} facts
 */
export function selectionIn({ element, dom }) {
  const model = /** @type {any} */ (element).editContext;
  if (model)
    return model.selectionEnd === model.selectionStart
      ? ''
      : `${Math.abs(model.selectionEnd - model.selectionStart)} characters are selected`;
  const selection = getSelection();
  const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  const holdsIt = isField
    ? element.type !== 'password' && element.matches(':focus')
    : dom.contains(selection?.anchorNode ?? null);
  const text = holdsIt ? `${selection}`.trim() : '';
  if (!text) return '';
  if (text === (isField ? element.value : /** @type {HTMLElement} */ (dom).innerText).trim()) return 'all is selected';
  const isQuoted = !isField && text.length <= LONGEST_SELECTION && !inspector().hasSecrets();
  return isQuoted ? `selected ${JSON.stringify(text)}` : `${text.length} characters are selected`;
}
