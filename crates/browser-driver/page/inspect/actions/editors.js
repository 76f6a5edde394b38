// Fields whose text is not their value: code editors, which keep a model of their own, and codes with a box for each character.
import { lineage, safe } from '../dom/safe.js';
import { isMonospaced } from '../dom/text.js';
import { isShrunk, standInFor } from './stand-in.js';

const KEY_TAKER_CSS = 'textarea:not([readonly]), [contenteditable=true], [contenteditable=""], [role=textbox]';
/** How far around a line of an editor, or around one box of a code, the rest is sought. */
const MOST_LEVELS_UP = 6;
const LEAST_BOXES = 3;

/** @type {HTMLElement | null} The editor that is being filled. */
let openEditor = null;
/** @type {HTMLInputElement[]} The boxes that are being filled. */
let openBoxes = [];

/** @param {Element} element */
function takesKeysForEditor(element) {
  if (!(element instanceof HTMLElement) || !safe(element).checkVisibility()) return false;
  if (/** @type {any} */ (element).editContext) return true;
  if (element instanceof HTMLTextAreaElement) return isShrunk(element) && !!standInFor(element);
  return (
    safe(element).isContentEditable &&
    safe(element).hasAttribute('contenteditable') &&
    isMonospaced(getComputedStyle(element))
  );
}

/**
 * The element that takes the keys of the code editor that this one is, holds, or is a line of.
 * @param {Element} element
 */
export function codeEditorAt(element) {
  if (takesKeysForEditor(element)) return /** @type {HTMLElement} */ (element);
  if (safe(element).matches('input, textarea, select, button, a, :read-write')) return null;
  const isCode = isMonospaced(getComputedStyle(element));
  for (const around of lineage(element).slice(0, isCode ? MOST_LEVELS_UP : 1)) {
    const editors =
      around === safe(document).body
        ? []
        : [...safe(around).querySelectorAll(KEY_TAKER_CSS)].filter(takesKeysForEditor);
    if (editors.length) return editors.length === 1 ? /** @type {HTMLElement} */ (editors[0]) : null;
  }
  return null;
}

/** @param {HTMLElement} editor */
export function enterEditor(editor) {
  openEditor = editor;
  safe(editor).focus();
  return { fill: 'editor' };
}

/**
 * @param {string} type
 * @param {DataTransfer} clipboardData
 * @returns {boolean} True if the editor has handled the event.
 */
function sendClipboardEvent(type, clipboardData) {
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  return !!openEditor && !safe(openEditor).dispatchEvent(event);
}

/**
 * An editor closes the brackets and indents the lines of text that is typed, and takes pasted text as it is.
 * @param {{ value: string }} options
 */
export function pasteInEditor({ value }) {
  const data = new DataTransfer();
  data.setData('text/plain', value);
  return sendClipboardEvent('paste', data);
}

/** The text of the editor, all of which is selected. It is not exact if only the drawn lines could be read. */
export function readEditor() {
  if (!openEditor || !safe(openEditor).isConnected) return null;
  const data = new DataTransfer();
  sendClipboardEvent('copy', data);
  const copied = data.getData('text/plain') || (openEditor instanceof HTMLTextAreaElement && openEditor.value);
  const drawn = /** @type {HTMLElement} */ (
    safe(openEditor).isContentEditable ? openEditor : (standInFor(openEditor) ?? openEditor)
  );
  return { text: (copied || safe(drawn).innerText).toWellFormed(), isExact: !!copied };
}

/**
 * The boxes of a code, if the element is the first of them or holds them.
 * @param {Element} element
 */
export function boxesAt(element) {
  const isBox = (/** @type {Element} */ it) => it instanceof HTMLInputElement && (it.maxLength === 1 || it.size === 1);
  if (element instanceof HTMLInputElement ? !isBox(element) : safe(element).matches('textarea, :read-write')) return [];
  for (const around of lineage(element).slice(0, isBox(element) ? MOST_LEVELS_UP : 1)) {
    const boxes = [...safe(around).querySelectorAll('input')].filter(it => isBox(it) && it.checkVisibility());
    if (boxes.length >= LEAST_BOXES) return !isBox(element) || boxes[0] === element ? boxes : [];
  }
  return [];
}

/** @param {HTMLInputElement[]} boxes */
export function enterBoxes(boxes) {
  openBoxes = boxes;
  return { fill: 'boxes', count: boxes.length };
}

/** How many boxes the code has whose first box has the focus, or 0. A secret is not given to the page to find that out. */
export function countBoxes() {
  const focused = safe(document).activeElement;
  return enterBoxes(focused instanceof HTMLInputElement ? boxesAt(focused) : []).count;
}

/**
 * Selects what one box holds. Gives false if it is empty.
 * @param {{ index: number }} options
 */
export function focusBox({ index }) {
  const box = openBoxes[index];
  // A page that redraws its boxes moves the focus on by itself.
  if (!box?.isConnected) return false;
  box.focus();
  box.select();
  return !!box.value;
}

/** What the boxes hold. Null if they are gone, empty or masked, as after a page has taken the code. */
export function readBoxes() {
  const text =
    openBoxes.every(box => box.isConnected && box.type !== 'password') && openBoxes.map(box => box.value).join('');
  return text ? { text: text.toWellFormed(), isExact: true } : null;
}
