// An element as one short line of markup: "Elements in error messages" in docs/locators.md.
import { PASSWORD_MASK, ellipsize, wordSet } from '../strings.js';
import { safe } from './safe.js';

const VOID_TAGS = wordSet('AREA BASE BR COL COMMAND EMBED HR IMG INPUT KEYGEN LINK MENUITEM META PARAM SOURCE TRACK WBR');
const FLAG_ATTRIBUTES = wordSet('checked selected disabled readonly multiple');
const PREVIEW_LIMITS = { attributes: 500, text: 50, textNodes: 5 };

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

/**
 * @param {Element} element
 * @param {Attr} attribute
 */
function attributeMarkup(element, { name, value }) {
  if (name === 'style') return '';
  if (value === '' && FLAG_ATTRIBUTES.has(name)) return ` ${name}`;
  // Frameworks copy a typed password into the attribute.
  const isSecret = name === 'value' && value !== '' && isPassword(element);
  return ` ${name}="${isSecret ? PASSWORD_MASK : value}"`;
}

/** @param {NodeListOf<ChildNode>} children */
function contentMarkup(children) {
  let text = '';
  for (const [index, child] of children.entries()) {
    if (index === PREVIEW_LIMITS.textNodes || !(child instanceof Text)) return '…';
    text += child.data;
  }
  return ellipsize(text, PREVIEW_LIMITS.text);
}

/** @param {Element} element */
export function preview(element) {
  const { nodeName, attributes, childNodes } = safe(element);
  const tag = nodeName.toLowerCase();
  const shortestFirst = Array.from(attributes, it => attributeMarkup(element, it)).sort((a, b) => a.length - b.length);
  const start = `<${tag}${ellipsize(shortestFirst.join(''), PREVIEW_LIMITS.attributes)}`;
  const markup = VOID_TAGS.has(nodeName) ? `${start}/>` : `${start}>${contentMarkup(childNodes)}</${tag}>`;
  return markup.replace(/[\n\t]/g, space => (space === '\n' ? '↵' : '⇆'));
}
