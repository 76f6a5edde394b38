// Selects a phrase in an element, as a person does by dragging over it.
import { safe } from '../dom/safe.js';
import { escapePattern } from '../strings.js';
import { codeEditorAt } from './editors.js';
import { onScreen } from './geometry.js';
import { standInFor } from './stand-in.js';
import { MISSING, findStrictly, isRichText, unreadiness } from './subject.js';

/**
 * Where a phrase is in a text, whatever white space either has.
 * @param {string} text
 * @param {string} phrase
 */
function spanOf(text, phrase) {
  const match = new RegExp(phrase.trim().split(/\s+/).map(escapePattern).join('\\s*')).exec(text);
  if (!match) throw new Error(`The element does not have the text ${JSON.stringify(phrase)}.`);
  return { start: match.index, end: match.index + match[0].length };
}

/**
 * @param {Element} element
 * @param {string} phrase
 */
function rangeOfPhrase(element, phrase) {
  const walker = safe(document).createTreeWalker(element, NodeFilter.SHOW_TEXT);
  /** @type {Text[]} */
  const texts = [];
  for (let node; (node = walker.nextNode());)
    if (node.parentElement?.checkVisibility()) texts.push(/** @type {Text} */ (node));
  const { start, end } = spanOf(texts.map(text => text.data).join(''), phrase);
  const range = new Range();
  let offset = 0;
  for (const text of texts) {
    if (offset <= start && start < offset + text.length) range.setStart(text, start - offset);
    if (offset < end && end <= offset + text.length) range.setEnd(text, end - offset);
    offset += text.length;
  }
  return range;
}

/**
 * An editor that draws its own selection needs the mouse, and for that this gives the two ends of the phrase.
 * @param {{ selector: string, phrase: string }} options
 */
export function selectPhrase({ selector, phrase }) {
  const element = findStrictly(selector);
  if (!element) return MISSING;
  const editor = codeEditorAt(element);
  const drawing = editor && !isRichText(editor) ? standInFor(editor) : null;
  const wait = unreadiness(drawing ?? element, false);
  if (wait) return wait;
  if (!drawing && (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) {
    const { start, end } = spanOf(element.value, phrase);
    element.focus();
    element.setSelectionRange(start, end);
    return { ends: [] };
  }
  const range = rangeOfPhrase(drawing ?? element, phrase);
  const holder = range.startContainer.parentElement ?? element;
  if (drawing) {
    safe(drawing).scrollIntoView({ block: 'nearest', behavior: 'instant' });
    const boxes = [...range.getClientRects()];
    const [first, last] = [boxes[0], boxes[boxes.length - 1]];
    return {
      ends: [
        onScreen({ x: first.left + 1, y: first.top + first.height / 2 }),
        onScreen({ x: last.right - 1, y: last.top + last.height / 2 }),
      ],
    };
  }
  safe(holder).scrollIntoView({ block: 'nearest', behavior: 'instant' });
  /** @type {HTMLElement | null} */ (safe(holder).closest('[contenteditable]:not([contenteditable=false])'))?.focus({
    preventScroll: true,
  });
  getSelection()?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  // A toolbar for the selection shows when the button comes up.
  safe(holder).dispatchEvent(new MouseEvent('mouseup', { bubbles: true, composed: true, view: window }));
  return { ends: [] };
}
