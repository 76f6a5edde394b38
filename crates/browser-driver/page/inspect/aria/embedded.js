// Accname step 2C: a control inside another element's label stands for its value.
import { factsOf } from '../dom/facts.js';
import { shownValue } from '../dom/preview.js';
import { referredBy } from '../dom/search.js';
import { roleOf } from './roles.js';
/** @import { Facts } from '../dom/facts.js' */
/** @import { Naming } from './naming.js' */

/**
 * Matching descendants, those through `aria-owns` included.
 * @param {Facts} facts
 * @param {string} css
 * @param {string} role
 */
function ownedWithRole(facts, css, role) {
  const adopted = referredBy(facts, 'aria-owns').flatMap(({ dom, element }) => [...dom.matches(css) ? [element] : [], ...dom.querySelectorAll(css)]);
  return [...facts.dom.querySelectorAll(css), ...adopted].map(factsOf).filter(found => roleOf(found) === role);
}

/**
 * @param {Facts} facts
 * @param {string} role
 */
function chosenOptions(facts, role) {
  const { element } = facts;
  if (element instanceof HTMLSelectElement) {
    const chosen = element.selectedOptions.length ? [...element.selectedOptions] : [...element.options].slice(0, 1);
    return chosen.map(factsOf);
  }
  const list = role === 'listbox' ? facts : ownedWithRole(facts, '[role], select, datalist', 'listbox')[0];
  return list ? ownedWithRole(list, '[aria-selected="true"]', 'option') : [];
}

/**
 * Null for an element that is no such control.
 * @param {Naming} naming
 * @param {Facts} facts
 * @param {string} role
 * @param {number} via
 * @returns {string | null}
 */
export function embeddedValue(naming, facts, role, via) {
  const { element } = facts;
  switch (role) {
    case 'textbox': case 'searchbox': {
      const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
      return naming.credit(facts, isField ? shownValue(element) : facts.dom.textContent);
    }
    case 'combobox': case 'listbox': {
      const options = chosenOptions(facts, role);
      if (!options.length && element instanceof HTMLInputElement) return naming.credit(facts, shownValue(element));
      return options.map(option => naming.textFor(option, via)).join(' ');
    }
    case 'meter': case 'progressbar': case 'scrollbar': case 'slider': case 'spinbutton':
      return naming.credit(facts, facts.attribute('aria-valuetext') ?? facts.attribute('aria-valuenow') ?? facts.attribute('value'));
    case 'menu': return '';
    default: return null;
  }
}
