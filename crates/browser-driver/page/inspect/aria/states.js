// ARIA states and properties, as one table: who may have each, what HTML says in its place, and what its words mean.
import { inherited } from '../dom/facts.js';
import { wordSet } from '../strings.js';
import { isNativelyDisabled } from './disabled.js';
import { roleOf } from './roles.js';
/** @import { Facts } from '../dom/facts.js' */

/** @typedef {'checked' | 'disabled' | 'expanded' | 'invalid' | 'level' | 'pressed' | 'readonly' | 'selected'} State */
/** @typedef {boolean | string | number | undefined} StateValue */

/**
 * @typedef {object} StateRule
 * @property {Set<string>} roles Those that support it.
 * @property {(facts: Facts) => StateValue} [native] Overrules the attribute unless undefined, whatever the role.
 * @property {(word: string | null, facts: Facts) => StateValue} [meaning] Of the attribute. By default only `true` is.
 */

/** @param {string | null} word */
const tristate = word => word === 'mixed' ? word : word === 'true';

/** @param {Facts} facts */
const nativeTick = ({ element }) => element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type) ? element.checked : undefined;

const underAriaDisabled = inherited(facts => {
  const word = facts.attribute('aria-disabled')?.toLowerCase();
  return word === 'true' || (word === 'false' ? false : undefined);
});

const INPUT_ROLES = 'checkbox columnheader combobox gridcell listbox radiogroup rowheader searchbox slider spinbutton switch textbox';

/** @type {Record<State, StateRule>} */
export const STATES = {
  checked: {
    roles: wordSet('checkbox menuitemcheckbox menuitemradio option radio switch treeitem'),
    native: facts => facts.element instanceof HTMLInputElement && facts.element.indeterminate ? 'mixed' : nativeTick(facts),
    meaning: tristate,
  },
  disabled: {
    roles: wordSet(`${INPUT_ROLES} application button grid group link menu menubar menuitem menuitemcheckbox menuitemradio option
      radio row scrollbar separator tab tablist toolbar tree treegrid treeitem`),
    native: facts => isNativelyDisabled(facts) || undefined,
    meaning: (_, facts) => underAriaDisabled(facts),
  },
  expanded: {
    roles: wordSet(`application button checkbox columnheader combobox gridcell link listbox menuitem menuitemcheckbox
      menuitemradio row rowheader switch tab treeitem`),
    native: facts => facts.tag === 'details' ? facts.has('open') : undefined,
    meaning: word => word === null ? undefined : word === 'true',
  },
  invalid: {
    roles: wordSet(`${INPUT_ROLES} application tree`),
    meaning: word => word === 'grammar' || word === 'spelling' ? word : !/^(\s*|false)$/i.test(word ?? ''),
  },
  level: {
    roles: wordSet('heading listitem row treeitem'),
    native: ({ element, tag }) => element instanceof HTMLHeadingElement ? Number(tag[1]) : undefined,
    meaning: word => Number.isInteger(Number(word)) ? Math.max(0, Number(word)) : 0,
  },
  pressed: { roles: wordSet('button'), meaning: tristate },
  readonly: {
    roles: wordSet(`${INPUT_ROLES} grid treegrid`),
    native: facts => facts.dom.matches('input,textarea,select') ? facts.has('readonly') : undefined,
  },
  selected: {
    roles: wordSet('columnheader gridcell option row rowheader tab treeitem'),
    native: ({ element }) => element instanceof HTMLOptionElement ? element.selected : undefined,
    meaning: word => word?.toLowerCase() === 'true',
  },
};

/**
 * Undefined for an element that cannot have the state.
 * @param {Facts} facts
 * @param {State} state
 */
export function stateOf(facts, state) {
  const { roles, native, meaning } = STATES[state];
  const value = native?.(facts);
  if (value !== undefined || !roles.has(roleOf(facts))) return value;
  const word = facts.attribute(`aria-${state}`);
  return meaning ? meaning(word, facts) : word === 'true';
}

/**
 * What a click would change: a native box is ticked or not whatever `indeterminate` says.
 * @param {Facts} facts
 */
export const tickOf = facts => /** @type {boolean | 'mixed' | undefined} */ (nativeTick(facts) ?? stateOf(facts, 'checked'));

/** @param {Facts} facts */
export const isDisabled = facts => !!stateOf(facts, 'disabled');

/**
 * Undefined for what is never edited.
 * @param {Facts} facts
 */
export const isReadOnly = facts => /** @type {boolean | undefined} */ (
  stateOf(facts, 'readonly') ?? (/** @type {HTMLElement} */ (facts.dom).isContentEditable ? false : undefined));
