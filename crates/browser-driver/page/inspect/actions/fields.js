// One attempt at each action on a form control: "Filling and choosing" in docs/locators.md.
import { isDisabled, isReadOnly, tickOf } from '../aria/states.js';
import { factsOf, survey } from '../dom/facts.js';
import { safe, treeOf } from '../dom/safe.js';
import { tidy } from '../strings.js';
import { boxesAt, codeEditorAt, enterBoxes, enterEditor } from './editors.js';
import { drawnTick, standInFor } from './stand-in.js';
import { MISSING, controlFor, findStrictly, isRichText, unreadiness, waitBecause } from './subject.js';

/** @param {Element} control */
export function announceChange(control) {
  control.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  control.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * Calls `act` with the selector's control, or says what has to be waited for first.
 * @template T
 * @param {string} selector
 * @param {(control: Element) => T} act
 */
function withReadyControl(selector, act) {
  const element = findStrictly(selector);
  if (!element) return MISSING;
  const drawn = codeEditorAt(element) === element ? (standInFor(element) ?? element) : element;
  return unreadiness(drawn, true) ?? act(controlFor(element));
}

/**
 * Selects the control's text, and leaves it to the driver to insert the new text over that.
 * @param {HTMLElement} control
 */
function prepareInsertion(control) {
  const isField = control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement;
  if (isField) control.select();
  safe(control).focus();
  if (!isField) getSelection()?.selectAllChildren(control);
  return { fill: 'insert' };
}

/**
 * Sets the value of an input that has a picker, and so takes no inserted text.
 * @param {HTMLInputElement} input
 * @param {string} value
 */
function assignValue(input, value) {
  input.focus();
  input.value = value;
  if (input.value !== value) throw new Error('Malformed value');
  announceChange(input);
  return { fill: 'done' };
}

/**
 * @param {HTMLInputElement} input
 * @param {string} value
 */
function fillInput(input, value) {
  switch (input.type) {
    case 'text': case 'email': case 'password': case 'search': case 'tel': case 'url':
      return prepareInsertion(input);
    case 'number':
      if (Number.isNaN(Number(value))) throw new Error('Cannot type text into input[type=number]');
      return prepareInsertion(input);
    case 'date': case 'time': case 'datetime-local': case 'month': case 'week': case 'range':
      return assignValue(input, value.trim());
    case 'color':
      return assignValue(input, value.trim().toLowerCase());
    default:
      throw new Error(`Input of type "${input.type}" cannot be filled`);
  }
}

/** @param {{ selector: string, value: string }} options */
export const fillField = ({ selector, value }) => withReadyControl(selector, control => {
  const readOnly = survey(() => isReadOnly(factsOf(control)));
  if (readOnly) return waitBecause('readOnly');
  const editor = codeEditorAt(control);
  if (editor) return enterEditor(editor);
  const boxes = value.length > 1 ? boxesAt(control) : [];
  if (boxes.length) return enterBoxes(boxes);
  if (control instanceof HTMLInputElement) return fillInput(control, value);
  if (control instanceof HTMLTextAreaElement || isRichText(control)) return prepareInsertion(/** @type {HTMLElement} */ (control));
  throw new Error(readOnly === undefined
    ? 'Element is not an <input>, <textarea>, <select> or [contenteditable] and does not have a role allowing [aria-readonly]'
    : 'Element is not an <input>, <textarea> or [contenteditable] element');
});

/** @param {{ selector: string }} options */
export function focusElement({ selector }) {
  const element = /** @type {HTMLElement | null} */ (findStrictly(selector));
  if (!element) return MISSING;
  const focused = /** @type {HTMLElement | null} */ (safe(treeOf(element)).activeElement);
  const isArriving = focused !== element || !safe(document).hasFocus();
  // An editable region inside another takes the focus only once the outer one has been blurred.
  if (isArriving && focused && isRichText(element)) safe(focused).blur();
  safe(element).focus();
  // Some types of input, such as `email`, have no caret that a script can set.
  const hasCaret = element instanceof HTMLInputElement && element.selectionStart !== null;
  if (isArriving && hasCaret) element.setSelectionRange(0, 0);
  return { done: true };
}

/** @param {{ selector: string, values: string[], by?: 'valueOrLabel' | 'label' }} options */
export const selectOptions = ({ selector, values, by }) => withReadyControl(selector, select => {
  if (!(select instanceof HTMLSelectElement)) throw new Error('Element is not a <select> element');
  const options = [...select.options];
  const named = values.map(value => options.findIndex(it => tidy(it.label) === tidy(value) || (by !== 'label' && it.value === value)));
  const found = options.filter((_, index) => named.includes(index));
  const chosen = select.multiple ? found : found.slice(0, 1);
  if (survey(() => chosen.map(factsOf).some(isDisabled))) return waitBecause('optionDisabled');
  const isEnough = !named.includes(-1) || (!select.multiple && chosen.length > 0);
  if (!isEnough) return waitBecause('optionMissing');

  select.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  announceChange(select);
  return { done: true };
});

/**
 * Call it inside a survey.
 * @param {Element} element
 */
export function tickState(element) {
  const control = controlFor(element);
  const tick = drawnTick(control) ?? tickOf(factsOf(control));
  if (tick === undefined) throw new Error('Not a checkbox or radio button');
  return { checked: tick === true, radio: control instanceof HTMLInputElement && control.type === 'radio' };
}
