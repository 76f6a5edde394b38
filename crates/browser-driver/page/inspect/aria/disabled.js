// HTML's own notion of a disabled control, which roles and states both depend on.
import { inherited } from '../dom/facts.js';
import { wordSet } from '../strings.js';
/** @import { Facts } from '../dom/facts.js' */

const CONTROL_TAGS = wordSet('button input select textarea option optgroup');

const underDisabledFieldset = inherited(facts => (facts.tag === 'fieldset' && facts.has('disabled')) || undefined);

/** @param {Facts} facts */
export function isNativelyDisabled(facts) {
  if (!CONTROL_TAGS.has(facts.tag)) return false;
  if (facts.has('disabled') || (facts.tag === 'option' && facts.dom.closest('optgroup[disabled]'))) return true;
  const fieldset = underDisabledFieldset(facts) && facts.dom.closest('fieldset[disabled]');
  // What is in the legend stays usable.
  return !!fieldset && !fieldset.querySelector(':scope > legend')?.contains(facts.element);
}
