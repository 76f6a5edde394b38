// Reads one property of a selector's element, or of all of its elements.
import { isDisabled } from '../aria/states.js';
import { factsOf, survey } from '../dom/facts.js';
import { isPassword, shownValue } from '../dom/preview.js';
import { safe } from '../dom/safe.js';
import { isVisible } from '../dom/visibility.js';
import { parseTarget } from '../locators/target.js';
import { findOne } from '../selectors/find.js';
import { queryAll } from '../selectors/query.js';
import { tickState } from './fields.js';
import { plainBox } from './geometry.js';
import { controlFor } from './subject.js';

/**
 * Call it inside a survey.
 * @param {Element} element
 * @param {string} what
 * @param {string} [name] Of an attribute.
 * @returns {unknown}
 */
function readProperty(element, what, name = '') {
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
    case 'shownValue': {
      const control = controlFor(element);
      return isPassword(control) ? shownValue(/** @type {HTMLInputElement} */ (control)) : readProperty(element, 'inputValue');
    }
    case 'attribute':
      // A framework may copy a password into the attribute.
      if (isPassword(element) && name.toLowerCase() === 'value') return readProperty(element, 'shownValue');
      return safe(element).getAttribute(name);
    case 'optionValue': return element instanceof HTMLOptionElement ? element.value : null;
    case 'title': return safe(document).title;
    case 'enabled': return !isDisabled(factsOf(controlFor(element)));
    case 'checked': return tickState(element).checked;
    case 'visible': return isVisible(factsOf(element));
    case 'box': return plainBox(safe(element).getBoundingClientRect());
    default: throw new Error(`Cannot read "${what}" of an element`);
  }
}

/** @param {unknown} value */
const wellFormed = value => typeof value === 'string' ? value.toWellFormed() : value;

/**
 * Null if the property is that of one element, and there is none.
 * @param {{ selector: string, strict?: boolean, what: string, name?: string }} options
 */
export function readMatches({ selector, strict, what, name }) {
  return survey(() => {
    /** @param {'innerText' | 'textContent'} property */
    const all = property => queryAll(selector).map(element => wellFormed(Reflect.get(safe(element), property) ?? ''));
    if (what === 'count') return { value: queryAll(selector).length };
    if (what === 'allInnerTexts') return { value: all('innerText') };
    if (what === 'allTextContents') return { value: all('textContent') };
    const element = findOne(selector, !!strict);
    if (what === 'visibleNow') return { value: !!element && readProperty(element, 'visible') };
    return element && { value: wellFormed(readProperty(element, what, name)) };
  });
}

/**
 * Reads in one round trip what is in this frame now. Null if the target has to be looked for or waited for.
 * @param {{ target: string, what: string, name?: string }} question
 */
export function readTarget({ target, ...question }) {
  const { selector, hops } = parseTarget(target);
  const isHere = hops.length === 1 && !selector.includes('aria-ref=f');
  return isHere ? readMatches({ selector, strict: true, ...question }) : null;
}

const READING_AHEAD_MS = 30;

/**
 * Answers the first of the questions, for as long as a moment lasts. One that fails has null.
 * @param {Parameters<typeof readTarget>[0][]} questions
 */
export function readTargets(questions) {
  const [answers, end] = [/** @type {ReturnType<typeof readTarget>[]} */ ([]), performance.now() + READING_AHEAD_MS];
  for (const question of questions) {
    try {
      answers.push(readTarget(question));
    } catch {
      // The question is asked again by itself if its answer is wanted, and its error is then reported.
      answers.push(null);
    }
    if (performance.now() > end) break;
  }
  return answers;
}
