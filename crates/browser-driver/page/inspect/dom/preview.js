// An element as one short line of markup, for error messages.
import { PASSWORD_MASK, ellipsize, wordSet } from '../strings.js';
import { safe } from './safe.js';

const VOID_TAGS = wordSet('AREA BASE BR COL COMMAND EMBED HR IMG INPUT KEYGEN LINK MENUITEM META PARAM SOURCE TRACK WBR');
const FLAG_ATTRIBUTES = wordSet('checked selected disabled readonly multiple');

/** @param {Element} element */
export function isPassword(element) {
  return element instanceof HTMLInputElement && element.type === 'password';
}

/**
 * A field's value as an agent may see it.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 */
export function shownValue(field) {
  return field.value && isPassword(field) ? PASSWORD_MASK : field.value;
}

/** @param {Element} element */
function previewAttributes(element) {
  const written = [...safe(element).attributes].filter(({ name }) => name !== 'style').map(({ name, value }) => {
    if (!value && FLAG_ATTRIBUTES.has(name)) return ` ${name}`;
    // Frameworks mirror what is typed into the attribute.
    return ` ${name}="${name === 'value' && value && isPassword(element) ? PASSWORD_MASK : value}"`;
  });
  return ellipsize(written.sort((a, b) => a.length - b.length).join(''), 500);
}

/** @param {Element} element */
export function preview(element) {
  const dom = safe(element);
  const tag = dom.nodeName.toLowerCase();
  const plain = dom.childNodes.length <= 5 && [...dom.childNodes].every(node => node instanceof Text);
  const rest = VOID_TAGS.has(dom.nodeName) ? '/>' : `>${plain ? ellipsize(dom.textContent ?? '', 50) : '…'}</${tag}>`;
  return `<${tag}${previewAttributes(element)}${rest}`.replaceAll('\n', '↵').replaceAll('\t', '⇆');
}
