// Accname step 2E: the names that HTML-AAM and SVG-AAM give to particular elements.
import { factsOf } from '../dom/facts.js';
import { labelsOf } from '../dom/search.js';
import { BUTTON_INPUTS } from '../dom/text.js';
import { wordSet } from '../strings.js';
import { VIA } from './naming.js';
/** @import { Facts } from '../dom/facts.js' */
/** @import { Naming } from './naming.js' */

const PLACEHOLDER_TYPES = wordSet('email number password search tel text textarea url');

/** @param {string | null} text */
function unlessBlank(text) {
  return text?.trim() ? text : null;
}

/**
 * @param {Naming} naming
 * @param {Facts} facts
 */
function labelText(naming, facts) {
  const labels = labelsOf(facts);
  return labels.length ? labels.map(label => naming.follow(label, VIA.label)).filter(Boolean).join(' ') : null;
}

/**
 * The text of the child that captions an element, if it has one.
 * @param {Naming} naming
 * @param {Facts} facts
 * @param {string} tag
 * @param {number} via
 */
function captionText(naming, facts, tag, via) {
  for (let child = facts.dom.firstElementChild; child;) {
    const caption = factsOf(child);
    if (caption.tag === tag) return naming.follow(caption, via);
    child = caption.dom.nextElementSibling;
  }
  return null;
}

/**
 * @param {Naming} naming
 * @param {Facts} facts
 */
function fieldName(naming, facts) {
  const { type } = /** @type {HTMLInputElement} */ (facts.element);
  const placeholder = PLACEHOLDER_TYPES.has(type) ? facts.attribute('placeholder') : null;
  return labelText(naming, facts) ?? naming.credit(facts, facts.attribute('title') || placeholder);
}

/**
 * Null for an input that is not drawn as a button.
 * @param {Naming} naming
 * @param {Facts} facts
 * @param {number} via
 */
function inputButtonName(naming, facts, via) {
  const { type, value } = /** @type {HTMLInputElement} */ (facts.element);
  const title = facts.attribute('title');
  if (BUTTON_INPUTS.has(type)) return naming.credit(facts, unlessBlank(value) ?? { submit: 'Submit', reset: 'Reset' }[type] ?? title);
  if (type !== 'file' && type !== 'image') return null;
  const own = type === 'file' ? 'Choose File' : unlessBlank(facts.attribute('alt')) ?? unlessBlank(title) ?? 'Submit';
  return (via & VIA.labelledBy ? null : labelText(naming, facts)) ?? naming.credit(facts, own);
}

/**
 * @param {Naming} naming
 * @param {Facts} facts
 * @param {number} via
 */
function svgName(naming, facts, via) {
  const linkTitle = facts.tag === 'a' ? unlessBlank(facts.attribute('xlink:title')) : null;
  return captionText(naming, facts, 'title', via | VIA.labelledBy) ?? (linkTitle && naming.credit(facts, linkTitle));
}

/**
 * Null where the computation should go on to the element's content; an empty string ends it.
 * @param {Naming} naming
 * @param {Facts} facts
 * @param {number} via
 * @param {boolean} ariaLabelled Whether `aria-labelledby` names something, which overrules native labels.
 * @returns {string | null}
 */
export function hostLanguageName(naming, facts, via, ariaLabelled) {
  switch (facts.tag) {
    case 'input':
      return inputButtonName(naming, facts, via) ?? (ariaLabelled ? null : fieldName(naming, facts));
    case 'meter': case 'output': case 'progress': case 'select': case 'textarea':
      return ariaLabelled ? null : fieldName(naming, facts);
    case 'button':
      return ariaLabelled ? null : labelText(naming, facts);
    case 'fieldset': case 'figure': {
      if (ariaLabelled) return null;
      const caption = captionText(naming, facts, facts.tag === 'figure' ? 'figcaption' : 'legend', via | VIA.caption);
      return caption ?? naming.credit(facts, facts.attribute('title'));
    }
    case 'table':
      return captionText(naming, facts, 'caption', via | VIA.caption) ?? (naming.credit(facts, facts.attribute('summary')) || null);
    case 'area': case 'img':
      return naming.credit(facts, unlessBlank(facts.attribute('alt')) ?? facts.attribute('title'));
    default:
      return facts.element instanceof SVGElement ? svgName(naming, facts, via) : null;
  }
}
