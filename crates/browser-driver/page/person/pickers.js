// The lists and pickers that the browser shows in windows of its own, which no picture of the page has.
import { safe, treeOf } from '../inspect/dom/safe.js';

const PICKED_INPUTS = /^(?:color|date|datetime-local|month|time|week)$/;
const MAX_OPTIONS = 10_000;
const MAX_LABEL_CHARS = 200;
const HAS_CHANGED = 'The page has changed that field. Open it again.';

/** @type {{ control: HTMLSelectElement | HTMLInputElement, options: HTMLOptionElement[] } | undefined} */
let offered;

/** @param {string | null | undefined} text */
const asLabel = (text) => (text ?? '').trim().slice(0, MAX_LABEL_CHARS).toWellFormed();

/**
 * @param {Element | null} element
 * @returns {element is HTMLSelectElement | HTMLInputElement}
 */
function hasPicker(element) {
  if (element instanceof HTMLInputElement) return PICKED_INPUTS.test(element.type) && !element.readOnly;
  // The page itself draws the list of a customised select.
  return element instanceof HTMLSelectElement && getComputedStyle(element).appearance !== 'base-select';
}

/** @param {HTMLSelectElement | HTMLInputElement} control */
function nameOf(control) {
  const ownText = (/** @type {Node} */ node) => (node.contains(control) ? '' : node.textContent);
  return asLabel(control.ariaLabel ?? [...(control.labels?.[0]?.childNodes ?? [])].map(ownText).join(''));
}

/**
 * Describes the picker that is open, if one is. After a tap, that of a focused input counts too, as on a phone.
 * @param {Element} focused
 * @param {{ wasTapped: boolean }} request
 */
export function openPicker(focused, { wasTapped }) {
  const open = safe(treeOf(focused)).querySelector(':is(select, input):open');
  const control = open ?? (wasTapped && focused instanceof HTMLInputElement ? focused : null);
  if (!hasPicker(control)) return null;
  const common = { label: nameOf(control), isOpen: !!open };
  if (control instanceof HTMLInputElement) {
    offered = { control, options: [] };
    const { type, value, min, max, step } = control;
    return { ...common, kind: type, value, min: asLabel(min), max: asLabel(max), step: asLabel(step) };
  }
  const listed = [...control.options].filter((option) => getComputedStyle(option).display !== 'none');
  offered = { control, options: listed.slice(0, MAX_OPTIONS) };
  const options = offered.options.map((option) => ({
    label: asLabel(option.label),
    group: asLabel(option.closest('optgroup')?.label),
    disabled: option.matches(':disabled'),
    selected: option.selected,
  }));
  return { ...common, kind: 'select', multiple: control.multiple, options, leftOut: listed.length - options.length };
}

/**
 * @param {HTMLSelectElement} select
 * @param {(HTMLOptionElement | undefined)[]} chosen
 * @returns {boolean} whether that is a change
 */
function setOptions(select, chosen) {
  if (chosen.some((option) => !option || !select.contains(option) || option.matches(':disabled'))) throw new Error(HAS_CHANGED);
  const before = [...select.selectedOptions];
  select.selectedIndex = -1;
  for (const option of chosen) if (option) option.selected = true;
  return before.length !== chosen.length || before.some((option) => !chosen.includes(option));
}

/**
 * @param {HTMLInputElement} input
 * @param {string} value
 * @returns {boolean} whether that is a change
 */
function setValue(input, value) {
  const before = input.value;
  input.value = value;
  if (value && (!input.value || input.validity.rangeUnderflow || input.validity.rangeOverflow)) {
    input.value = before;
    throw new Error('The field does not take that value.');
  }
  return input.value !== before;
}

/**
 * Makes the person's choice in the picker that was last described.
 * @param {string | number[]} choice a value, or the indexes of options
 */
export function choose(choice) {
  if (!offered?.control.isConnected || offered.control.disabled) throw new Error(HAS_CHANGED);
  const { control, options } = offered;
  const isChange =
    control instanceof HTMLInputElement
      ? setValue(control, String(choice))
      : setOptions(control, Array.isArray(choice) ? choice.map((index) => options[index]) : [undefined]);
  if (!isChange) return;
  control.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  control.dispatchEvent(new Event('change', { bubbles: true }));
}
