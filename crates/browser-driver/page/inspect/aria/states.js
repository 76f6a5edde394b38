// ARIA states and properties, with the native attributes that stand for them.
import { inherited } from '../dom/facts.js';
import { wordSet } from '../strings.js';
import { isNativelyDisabled } from './disabled.js';
import { roleOf } from './roles.js';
/** @import { Facts } from '../dom/facts.js' */

/** The roles that support each state. */
export const ROLES_WITH = {
  checked: wordSet('checkbox menuitemcheckbox menuitemradio option radio switch treeitem'),
  disabled: wordSet(`application button checkbox columnheader combobox grid gridcell group link listbox menu menubar menuitem
    menuitemcheckbox menuitemradio option radio radiogroup row rowheader scrollbar searchbox separator slider spinbutton
    switch tab tablist textbox toolbar tree treegrid treeitem`),
  expanded: wordSet(`application button checkbox columnheader combobox gridcell link listbox menuitem menuitemcheckbox
    menuitemradio row rowheader switch tab treeitem`),
  invalid: wordSet(`application checkbox columnheader combobox gridcell listbox radiogroup rowheader searchbox slider
    spinbutton switch textbox tree`),
  level: wordSet('heading listitem row treeitem'),
  pressed: wordSet('button'),
  readonly: wordSet(`checkbox columnheader combobox grid gridcell listbox radiogroup rowheader searchbox slider spinbutton
    switch textbox treegrid`),
  selected: wordSet('columnheader gridcell option row rowheader tab treeitem'),
};

/** @param {string | null} value */
function tristate(value) {
  return value === 'mixed' ? value : value === 'true';
}

/**
 * Undefined for what cannot be ticked. A native box is ticked or not whatever `indeterminate` says.
 * @param {Facts} facts
 */
export function tickOf(facts) {
  const { element } = facts;
  if (element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio')) return element.checked;
  return ROLES_WITH.checked.has(roleOf(facts)) ? tristate(facts.attribute('aria-checked')) : undefined;
}

const underAriaDisabled = inherited(facts => {
  const value = facts.attribute('aria-disabled')?.toLowerCase();
  return value === 'true' || value === 'false' ? value === 'true' : undefined;
});

/** @param {Facts} facts */
export function isDisabled(facts) {
  return isNativelyDisabled(facts) || (ROLES_WITH.disabled.has(roleOf(facts)) && underAriaDisabled(facts));
}

/**
 * Undefined for what is never edited.
 * @param {Facts} facts
 */
export function isReadOnly(facts) {
  if (facts.dom.matches('input, textarea, select')) return facts.has('readonly');
  if (ROLES_WITH.readonly.has(roleOf(facts))) return facts.attribute('aria-readonly') === 'true';
  return /** @type {HTMLElement} */ (facts.dom).isContentEditable ? false : undefined;
}

/** @typedef {'checked' | 'disabled' | 'expanded' | 'invalid' | 'level' | 'pressed' | 'selected'} State */

/**
 * Reads each state of an element whose role supports it.
 * @type {Record<State, (facts: Facts) => boolean | string | number | undefined>}
 */
export const STATE_READERS = {
  checked: facts => facts.element instanceof HTMLInputElement && facts.element.indeterminate ? 'mixed' : tickOf(facts) ?? false,
  disabled: isDisabled,
  expanded(facts) {
    if (facts.tag === 'details') return facts.has('open');
    const value = facts.attribute('aria-expanded');
    return value === null ? undefined : value === 'true';
  },
  invalid(facts) {
    const value = facts.attribute('aria-invalid');
    if (!value?.trim() || value.toLowerCase() === 'false') return false;
    return value === 'grammar' || value === 'spelling' ? value : true;
  },
  level(facts) {
    if (facts.element instanceof HTMLHeadingElement) return Number(facts.tag[1]);
    const level = Number(facts.attribute('aria-level'));
    return Number.isInteger(level) && level > 0 ? level : 0;
  },
  pressed: facts => tristate(facts.attribute('aria-pressed')),
  selected: facts => facts.element instanceof HTMLOptionElement ? facts.element.selected : facts.attribute('aria-selected')?.toLowerCase() === 'true',
};
