// One attempt at each action on a form control.
import { isDisabled, isReadOnly, tickOf } from '../aria/states.js';
import { factsOf, survey } from '../dom/facts.js';
import { safe, treeOf } from '../dom/safe.js';
import { tidy, wordSet } from '../strings.js';
import { MISSING, controlFor, findStrictly, isRichText, unreadiness } from './subject.js';

const TYPED_INPUTS = wordSet('email number password search tel text url');
/** Inputs with a picker, which take no typed text. */
const PICKED_INPUTS = wordSet('color date datetime-local month range time week');

/** @param {Element} control */
function announceChange(control) {
  control.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  control.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * @param {HTMLInputElement} input
 * @param {string} value
 */
function setPickedValue(input, value) {
  const wanted = input.type === 'color' ? value.trim().toLowerCase() : value.trim();
  input.focus();
  input.value = wanted;
  if (input.value !== wanted) throw new Error('Malformed value');
  announceChange(input);
}

/**
 * Focuses the control with all its text selected, so that what is inserted replaces it.
 * @param {Element} control
 */
function selectAllText(control) {
  if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) {
    control.select();
    control.focus();
  } else if (isRichText(control)) {
    safe(/** @type {HTMLElement} */ (control)).focus();
    getSelection()?.selectAllChildren(control);
  } else {
    throw new Error('Element is not an <input>, <textarea> or [contenteditable] element');
  }
}

/** @param {{ selector: string, value: string }} options */
export function fillField({ selector, value }) {
  const element = findStrictly(selector);
  if (!element) return MISSING;
  const wait = unreadiness(element, true);
  if (wait) return wait;
  const control = controlFor(element);
  const readOnly = survey(() => isReadOnly(factsOf(control)));
  if (readOnly === undefined) {
    throw new Error('Element is not an <input>, <textarea>, <select> or [contenteditable] and does not have a role allowing [aria-readonly]');
  }
  if (readOnly) return { wait: 'element is not editable' };
  if (control instanceof HTMLInputElement) {
    if (PICKED_INPUTS.has(control.type)) {
      setPickedValue(control, value);
      return { done: true };
    }
    if (!TYPED_INPUTS.has(control.type)) throw new Error(`Input of type "${control.type}" cannot be filled`);
    if (control.type === 'number' && Number.isNaN(Number(value))) throw new Error('Cannot type text into input[type=number]');
  }
  selectAllText(control);
  return { insert: true };
}

/** @param {{ selector: string }} options */
export function focusElement({ selector }) {
  const element = /** @type {HTMLElement | null} */ (findStrictly(selector));
  if (!element) return MISSING;
  const previous = /** @type {HTMLElement | null} */ (safe(treeOf(element)).activeElement);
  const hadFocus = previous === element && safe(document).hasFocus();
  // An editable region inside another takes the focus only once the outer one has been blurred.
  if (!hadFocus && previous && isRichText(element)) safe(previous).blur();
  safe(element).focus();
  // Keys go to the start of an input that was not focused. Some types have no caret to set.
  if (!hadFocus && element instanceof HTMLInputElement && element.selectionStart !== null) element.setSelectionRange(0, 0);
  return { done: true };
}

/** @param {{ selector: string, values: string[], by?: 'valueOrLabel' | 'label' }} options */
export function selectOptions({ selector, values, by }) {
  const element = findStrictly(selector);
  if (!element) return MISSING;
  const wait = unreadiness(element, true);
  if (wait) return wait;
  const select = controlFor(element);
  if (!(select instanceof HTMLSelectElement)) throw new Error('Element is not a <select> element');

  const options = [...select.options];
  const firstMatches = new Set(values.map(value => options.find(option => (by !== 'label' && option.value === value) || tidy(option.label) === tidy(value))));
  // A single choice takes the first option that any of the values names.
  const chosen = options.filter(option => firstMatches.has(option)).slice(0, select.multiple ? undefined : 1);
  if (survey(() => chosen.some(option => isDisabled(factsOf(option))))) return { wait: 'option being selected is not enabled' };
  if (firstMatches.has(undefined) && (select.multiple || !chosen.length)) return { wait: 'did not find some options' };

  select.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  announceChange(select);
  return { selected: chosen.map(option => option.value) };
}

/**
 * Call it inside a survey.
 * @param {Element} element
 */
export function tickState(element) {
  const control = controlFor(element);
  const tick = tickOf(factsOf(control));
  if (tick === undefined) throw new Error('Not a checkbox or radio button');
  return { checked: tick === true, radio: control instanceof HTMLInputElement && control.type === 'radio' };
}
