// HTML's own notion of a disabled control, which roles and states both depend on.
import { wordSet } from '../strings.js';
/** @import { Facts } from '../dom/facts.js' */

const CONTROL_TAGS = wordSet('button input select textarea option optgroup');
/** Unlike `:disabled`, this takes in the options under a fieldset, and spares the legend of a nested one. */
const DISABLED_CSS = `[disabled], optgroup[disabled] option, legend fieldset[disabled] :disabled,
  fieldset[disabled] :not(fieldset[disabled] > legend:first-of-type *)`;

/** @param {Facts} facts */
export function isNativelyDisabled({ tag, dom }) {
  return CONTROL_TAGS.has(tag) && dom.matches(DISABLED_CSS);
}
