// Our own list for a select, and picker for a date, a time or a colour. The browser's are in no picture of the page.
import { find, say, showEach } from './dom.js';
import { takeKeyboard } from './keyboard.js';
import { act } from './tabs.js';

/**
 * @typedef {{ label: string, group: string, disabled: boolean, selected: boolean }} Option
 * @typedef {{ kind: string, label: string, options?: Option[], multiple?: boolean, leftOut?: number, value?: string,
 *   min?: string, max?: string, step?: string }} Picker
 */

/** A list that is longer than this has to be narrowed down. */
const MAX_SHOWN = 500;
/** @type {Record<string, string>} for a browser that has no picker of that kind */
const FORMATS = { month: 'YYYY-MM', week: 'YYYY-Www' };

/** @type {HTMLFormElement} */
const form = find('#picker');
/** @type {HTMLInputElement} */
const field = find('#picker-field');
/** @type {HTMLElement} */
const list = find('#picker-list');

/** @type {Picker | undefined} */
let shown;

/** @param {Picker} picker */
export function showPicker(picker) {
  shown = picker;
  const { kind, label, options, multiple, value = '', min = '', max = '', step = '' } = picker;
  say(find('h2', form), label || 'Choose');
  field.type = options ? 'search' : kind;
  Object.assign(field, { min, max, step, value, placeholder: options ? 'Filter' : (FORMATS[kind] ?? '') });
  field.ariaLabel = options ? 'Filter' : label || 'Value';
  list.hidden = !options;
  list.ariaMultiSelectable = String(!!multiple);
  find('#picker-ok').hidden = !!options && !multiple;
  form.hidden = false;
  showOptions();
  (find('[aria-selected=true]:enabled', list) ?? find('button:enabled', list) ?? field).focus();
  // The click that led here still counts, unless the answer took long. Not every browser has a calendar for every kind.
  if (!options && navigator.userActivation.isActive) field.showPicker?.();
}

export function closePicker() {
  const hadFocus = form.contains(document.activeElement);
  shown = undefined;
  form.hidden = true;
  if (hadFocus) takeKeyboard();
}

function showOptions() {
  const { options = [], multiple, leftOut = 0 } = shown ?? {};
  const wanted = field.value.trim().toLowerCase();
  const numbered = options.map((option, id) => ({ ...option, id }));
  const matches = numbered.filter(({ label }) => label.toLowerCase().includes(wanted));
  const start = Math.max(0, matches.findIndex(({ selected }) => selected) - MAX_SHOWN / 2);
  const part = matches.slice(start, start + MAX_SHOWN);
  showEach(list, part, 'option', (button, { id, label, group, disabled, selected }) => {
    say(find('span', button), label);
    say(find('small', button), group);
    Object.assign(button, { disabled, ariaSelected: String(selected) });
    button.onclick = () => {
      if (!multiple) return choose([id]);
      options[id].selected = !selected;
      showOptions();
    };
  });
  const unshown = matches.length - part.length + leftOut;
  say(find('#picker-more'), unshown ? `${unshown} more are not shown.` : '');
}

/** @param {string | number[]} choice */
function choose(choice) {
  act({ type: 'pick', choice });
  closePicker();
}

field.oninput = showOptions;
form.onsubmit = (event) => {
  event.preventDefault();
  if (!shown?.options) choose(field.value);
  else if (shown.multiple) choose(shown.options.flatMap(({ selected }, index) => (selected ? [index] : [])));
  else find('button:enabled', list)?.click();
};
form.onkeydown = (event) => {
  if (event.key === 'Escape') return closePicker();
  if (!shown?.options) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const stops = [field, ...list.querySelectorAll('button:enabled')];
    /** @type {HTMLElement | undefined} */ (stops[stops.indexOf(/** @type {Element} */ (event.target)) + step])?.focus();
    event.preventDefault();
  } else if (/^\S$/u.test(event.key)) {
    field.focus();
  }
};
find('#picker-cancel').onclick = closePicker;
find('#surface').addEventListener('pointerdown', closePicker);
