// Reads one property of an element.
import { factsOf } from '../dom/facts.js';
import { safe } from '../dom/safe.js';
import { isVisible } from '../dom/visibility.js';
import { tickState } from './fields.js';
import { plainBox } from './geometry.js';
import { controlFor } from './subject.js';

/**
 * Call it inside a survey.
 * @param {Element} element
 * @param {string} what
 */
export function readProperty(element, what) {
  switch (what) {
    case 'textContent': return safe(element).textContent;
    case 'innerText':
      if (!(element instanceof HTMLElement)) throw new Error('Node is not an HTMLElement');
      return safe(element).innerText;
    case 'inputValue': {
      const control = controlFor(element);
      if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement || control instanceof HTMLSelectElement) return control.value;
      throw new Error('Node is not an <input>, <textarea> or <select> element');
    }
    case 'checked': return tickState(element).checked;
    case 'visible': return isVisible(factsOf(element));
    case 'box': return plainBox(safe(element).getBoundingClientRect());
    default: throw new Error(`Cannot read "${what}" of an element`);
  }
}
