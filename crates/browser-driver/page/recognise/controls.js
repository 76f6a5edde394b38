// What the controls that a flow has used hold now.
import { factsOf } from '../inspect/dom/facts.js';
import { isPassword } from '../inspect/dom/preview.js';
import { safe } from '../inspect/dom/safe.js';
import { selectAll } from '../inspect/dom/search.js';
import { tidy } from '../inspect/strings.js';
import { ancestorsOf } from './surroundings.js';
import { isItem } from './texts.js';
import { isShown } from './traits.js';

const MOST_HANDLES = 2000;
const MOST_OPTIONS = 1000;
const TOGGLE_CSS = '[aria-checked], [aria-pressed]';
const NOTICE_CSS = 'dialog, [role=dialog], [role=alertdialog], [role=alert], [aria-modal=true]';
const NOTICE_NAME = /cookie|consent|gdpr|banner|notice/i;

/** A handle begins with this, so that one of an earlier document names nothing here. */
const documentMark = Math.random().toString(36);
/** @type {WeakRef<Element>[]} */
const held = [];

/** @param {Element} element */
export function handleOf(element) {
  const known = held.findIndex(it => it.deref() === element);
  if (known < 0 && held.length === MOST_HANDLES) held.length = 0;
  return `${documentMark} ${known < 0 ? held.push(new WeakRef(element)) - 1 : known}`;
}

/** @param {string} handle */
export const isOfThisDocument = handle => handle.startsWith(documentMark);

/** @param {string} handle */
export const elementOf = handle => held[Number(handle.split(' ')[1])]?.deref();

/**
 * The control that takes the input which is aimed at an element.
 * @param {Element} element
 */
function controlOf(element) {
  const dom = safe(element);
  if (dom.matches('input, select, textarea, [contenteditable]')) return element;
  return dom.closest(TOGGLE_CSS) ?? dom.closest('label')?.control ?? element;
}

/**
 * @param {Element} element
 * @returns {{ isShown: boolean, text?: string, isPassword?: boolean, maxLength?: number, checked?: boolean, options?: object[] }}
 */
export function controlStateOf(element) {
  const control = controlOf(element);
  const state = { isShown: isShown(factsOf(element)) };
  if (control instanceof HTMLSelectElement) {
    const options = [...control.options].filter((it, index) => it.selected || index < MOST_OPTIONS);
    const describe = (/** @type {HTMLOptionElement} */ it) =>
      ({ label: tidy(it.label).toWellFormed(), value: it.value.toWellFormed(), isSelected: it.selected });
    return { ...state, options: options.map(describe) };
  }
  if (control instanceof HTMLInputElement && ['checkbox', 'radio'].includes(control.type)) return { ...state, checked: control.checked };
  if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) {
    const hasLimit = control.maxLength >= 0 && control.type !== 'number';
    return { ...state, text: control.value.toWellFormed(), isPassword: isPassword(control), maxLength: hasLimit ? control.maxLength : undefined };
  }
  if (control instanceof HTMLElement && control.isContentEditable) return { ...state, text: control.innerText.toWellFormed() };
  const toggled = safe(control).getAttribute('aria-checked') ?? safe(control).getAttribute('aria-pressed');
  return toggled === null ? state : { ...state, checked: toggled === 'true' };
}

/**
 * Whether an element is part of a banner, a dialog or another notice that lies over the page.
 * @param {Element} element
 */
export function isInNotice(element) {
  const ancestors = ancestorsOf(factsOf(element)).filter(it => !it.dom.matches('html, body'));
  if (ancestors.some(it => isItem(it) || it.dom.matches('[role=listbox], [role=menu]'))) return false;
  return window !== window.top || ancestors.some(it => it.dom.matches(NOTICE_CSS)
    || NOTICE_NAME.test(`${it.attribute('id')} ${it.attribute('class')} ${it.attribute('aria-label')}`)
    || ['fixed', 'sticky'].includes(getComputedStyle(it.element).position));
}

/** The values of the document's password fields. */
export const passwordValues = () =>
  selectAll(document, 'input').filter(isPassword).map(it => /** @type {HTMLInputElement} */ (it).value.toWellFormed());
