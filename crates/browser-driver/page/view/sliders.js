// Where a slider stands, for the driver to move it with the arrow keys.
import { safe } from '../inspect/dom/safe.js';
import { selected } from './inspector.js';

/**
 * The value one step short of `wanted`. Null if the field has no steps, or does not take that value.
 * @param {HTMLInputElement} field
 * @param {number} wanted
 */
function stepBefore(field, wanted) {
  const copy = /** @type {HTMLInputElement} */ (field.cloneNode());
  copy.valueAsNumber = wanted;
  if (copy.valueAsNumber !== wanted || copy.step.toLowerCase() === 'any') return null;
  copy.stepDown(Math.sign(wanted - field.valueAsNumber));
  return copy.value;
}

/**
 * Null for anything but a slider that keys can move to `wanted`. `near` is a value that it can be filled with first.
 * @param {{ selector: string, wanted: number }} request
 */
export function readSlider({ selector, wanted }) {
  const element = selected(selector);
  if (element instanceof HTMLInputElement) {
    const near = element.type === 'range' ? stepBefore(element, wanted) : null;
    return near === null ? null : { standing: element.valueAsNumber, near };
  }
  const standing = Number.parseFloat(safe(element).getAttribute('aria-valuenow') ?? '');
  return safe(element).getAttribute('role') === 'slider' && Number.isFinite(standing) ? { standing } : null;
}
