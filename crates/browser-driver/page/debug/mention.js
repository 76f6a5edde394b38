// How a finding names an element.
import { nameOf } from '../inspect/aria/name.js';
import { roleOf } from '../inspect/aria/roles.js';
import { factsOf, survey } from '../inspect/dom/facts.js';
import { safe } from '../inspect/dom/safe.js';
import { inspector } from '../view/inspector.js';

/** The caller cuts words short, once it has taken secrets out of them. */
const LONGEST_WORDS = 2000;
const PLAIN_ROLES = ['generic', 'none', 'presentation', 'paragraph', 'document'];

export const CONTROL_CSS = `a[href], button, input:not([type=hidden]), select, textarea, summary, [onclick],
  [contenteditable=""], [contenteditable=true], ${
  'button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option combobox textbox searchbox slider spinbutton treeitem'
    .replace(/\w+/g, '[role=$&]').replaceAll(' ', ',')}`;

/**
 * Its text nodes that are not blank.
 * @param {Element} element
 */
export function ownTexts(element) {
  return [...safe(element).childNodes].filter(node => node instanceof Text && node.data.trim());
}

/** @param {Element} element */
function asSelector(element) {
  const { localName, id, classList } = safe(element);
  return localName + (id ? `#${id}` : [...classList].slice(0, 2).map(name => `.${name}`).join(''));
}

/** @param {Element} element */
export function mention(element) {
  return survey(() => {
    const facts = factsOf(element);
    const role = roleOf(facts);
    const name = role && !PLAIN_ROLES.includes(role) ? nameOf(facts, true) : '';
    const words = name || (ownTexts(element).length && facts.tag !== 'textarea' ? facts.dom.textContent ?? '' : '');
    return {
      ref: inspector().steadyRef(element),
      kind: (name ? role : asSelector(element)).toWellFormed(),
      words: words.trim().slice(0, LONGEST_WORDS).toWellFormed(),
    };
  });
}
