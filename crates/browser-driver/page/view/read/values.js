// What a control holds, and the states that it is in.
import { drawnTick } from '../../inspect/actions/stand-in.js';
import { STATES, stateOf } from '../../inspect/aria/states.js';
import { factsOf } from '../../inspect/dom/facts.js';
import { BUTTON_INPUTS } from '../../inspect/dom/text.js';
import { tidy, wordSet } from '../../inspect/strings.js';
import { selectionIn } from './editors.js';
import { Line } from './line.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Mark } from './line.js' */
/** @import { State } from '../../inspect/aria/states.js' */

/** @type {State[]} */
const SHOWN_STATES = ['checked', 'disabled', 'expanded', 'invalid', 'level', 'pressed', 'readonly', 'selected'];
const INPUTS_WITHOUT_VALUE = wordSet('checkbox image radio');
/** The format that typing into each of these takes. */
const INPUT_FORMATS = new Map(
  Object.entries({
    color: '#rrggbb',
    date: 'YYYY-MM-DD',
    'datetime-local': 'YYYY-MM-DDThh:mm',
    month: 'YYYY-MM',
    time: 'hh:mm',
    week: 'YYYY-Www',
  }),
);

/** @param {Element} element */
export function isFormField(element) {
  return (
    element instanceof HTMLInputElement ||
    element instanceof HTMLTextAreaElement ||
    element instanceof HTMLSelectElement
  );
}

/**
 * Why the browser would not send the field's form, once a person would have been told.
 * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field
 */
export function complaintOf(field) {
  return !field.validity.valid && field.matches(':user-invalid') && !field.form?.noValidate
    ? field.validationMessage
    : '';
}

/**
 * @param {Facts} facts
 * @param {string} role
 */
export function marksOf(facts, role) {
  /** @type {Mark[]} */
  const marks = [];
  for (const name of SHOWN_STATES) {
    const isSaid = STATES[name].roles.has(role) && (name !== 'level' || role === 'heading' || role === 'treeitem');
    const value = isSaid && ((name === 'checked' ? drawnTick(facts.element) : undefined) ?? stateOf(facts, name));
    if (value) marks.push(value === true ? { name } : { name, value: String(value).toWellFormed() });
  }
  if (facts.bare) return marks;
  const sort = facts.attribute('aria-sort');
  if (sort === 'ascending' || sort === 'descending') marks.push({ name: 'sort', value: sort });
  if (!/^(false|)$/.test(facts.attribute('aria-current') ?? '')) marks.push({ name: 'current' });
  return marks;
}

/**
 * @param {Line} line
 * @param {string} value
 */
export function setValue(line, value) {
  line.isPreformatted = value.trim().includes('\n');
  const text = line.isPreformatted ? value.trimEnd() : value.replaceAll('\n', '');
  if (text) line.pieces = [text];
}

/**
 * All that a `<select>` offers, as one line.
 * @param {HTMLSelectElement} select
 */
export function optionsLine(select) {
  const words = [...select.querySelectorAll('optgroup, option')]
    .filter(one => !one.hasAttribute('hidden'))
    .map(one => {
      const { label, disabled } = /** @type {HTMLOptionElement | HTMLOptGroupElement} */ (one);
      return one instanceof HTMLOptGroupElement ? `(${tidy(label)})` : tidy(label) + (disabled ? ' [disabled]' : '');
    });
  return Object.assign(new Line(select, 'options', 1), {
    pieces: [words.filter(Boolean).join(words.some(word => word.includes(',')) ? '; ' : ', ')],
  });
}

/**
 * @param {Line} line
 * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field
 */
export function describeField(line, field) {
  if (field instanceof HTMLSelectElement)
    setValue(line, Array.from(field.selectedOptions, option => tidy(option.label)).join(', '));
  else if (field.type === 'password') line.password = field.value;
  else if (field instanceof HTMLInputElement && field.files)
    setValue(line, Array.from(field.files, file => file.name).join(', '));
  else if (BUTTON_INPUTS.has(field.type)) setValue(line, line.name.includes(tidy(field.value)) ? '' : field.value);
  else if (!INPUTS_WITHOUT_VALUE.has(field.type)) setValue(line, field.value);

  const placeholder = tidy(field.getAttribute('placeholder') ?? '');
  const hint = placeholder && placeholder !== line.name ? `placeholder: ${placeholder}` : INPUT_FORMATS.get(field.type);
  const complaint = complaintOf(field);
  if (complaint && !line.marks.some(({ name }) => name === 'invalid'))
    line.marks = [...line.marks, { name: 'invalid' }];
  line.note =
    complaint || selectionIn(factsOf(field)) || (field.type === 'range' ? rangeOf(factsOf(field)) : (hint ?? ''));
}

/** @param {Facts} facts */
export function rangeOf(facts) {
  const [least, most] = ['min', 'max'].map(end => facts.attribute(`aria-value${end}`) ?? facts.attribute(end));
  return most === null ? '' : `${least ?? 0} to ${most}`;
}

/**
 * Where a slider, a meter or a progress bar stands. Empty for a bar that does not say.
 * @param {Facts} facts
 */
export function standingOf(facts) {
  return facts.attribute('aria-valuetext') ?? facts.attribute('aria-valuenow') ?? facts.attribute('value') ?? '';
}
