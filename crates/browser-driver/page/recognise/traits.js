// What an element is, what it says, and the names that its page has given it.
import { nameOf } from '../inspect/aria/name.js';
import { roleOf } from '../inspect/aria/roles.js';
import { labelsOf } from '../inspect/dom/search.js';
import { textOf } from '../inspect/dom/text.js';
import { isHidden, isVisible } from '../inspect/dom/visibility.js';
import { settings } from '../inspect/settings.js';
import { isMadeUp, tidy, wordSet } from '../inspect/strings.js';
import { isItem, leadingTexts, textsIn } from './texts.js';
import { plainly } from './words.js';
/** @import { Facts } from '../inspect/dom/facts.js' */

/**
 * An element as a flow describes it. docs/flow.schema.json has the meaning of each key.
 * @typedef {{
 *   role?: string, tag?: string, name?: string, text?: string, title?: string, icon?: string, testId?: string, field?: string,
 *   id?: string, href?: string, column?: string, section?: string, dialog?: string, item?: string[], alike?: number,
 *   apartBy?: string[], position?: number, exact?: boolean, byPosition?: boolean,
 * }} ElementDescription
 */

const LONGEST_WORDS = 160;
export const IDENTIFIERS = /** @type {const} */ (['testId', 'field', 'id', 'href']);

/** A redesign may turn a role into another of its kind. */
const KINDS = {
  pressable: wordSet('button link menuitem tab'),
  field: wordSet('textbox searchbox spinbutton combobox listbox slider'),
  tick: wordSet('checkbox switch menuitemcheckbox'),
  choice: wordSet('radio option menuitemradio treeitem'),
};
const KIND_OF_ROLE = new Map(Object.entries(KINDS).flatMap(([kind, roles]) => [...roles].map(role => [role, kind])));
export const CONTROL_CSS = 'a, button, input, select, textarea, option, summary, [role], [contenteditable]';
const ICON_CLASS = /(?:^|\s)((?:fa|bi|mdi|icon|glyphicon|lucide)-(?!solid|regular|light|fw|lg|sm|\dx|button|btn)[\w-]+)/;

/** @param {ElementDescription} description */
export function kindOf({ role, tag }) {
  return KIND_OF_ROLE.get(role ?? '') ?? (tag === 'input' || tag === 'textarea' ? 'field' : 'other');
}

/** @param {Facts} facts */
export function roleAndTag(facts) {
  const role = roleOf(facts);
  const isEditable = facts.has('contenteditable') && facts.attribute('contenteditable') !== 'false';
  return { role: role && role !== 'generic' ? role : isEditable ? 'textbox' : undefined, tag: facts.tag };
}

/**
 * A styled control may show through its label alone.
 * @param {Facts} facts
 */
export const isShown = facts => isVisible(facts) || (facts.tag === 'input' && labelsOf(facts).some(isVisible));

/** @param {string | null | undefined} text */
const short = text => (text && text.length <= LONGEST_WORDS ? text.toWellFormed() : undefined);

/**
 * The text that stands with a control which has no label: the only one in the least box that has any.
 * @param {Facts} facts
 */
function captionOf(facts) {
  for (let box = facts.parent; box && box.tag !== 'body'; box = box.parent) {
    const controls = [...box.dom.querySelectorAll('input:not([type=hidden]), select, textarea')];
    if (controls.some(control => control !== facts.element) || isItem(box)) return undefined;
    const texts = textsIn(box, facts);
    if (texts.length) return texts.length === 1 ? texts[0] : undefined;
  }
  return undefined;
}

/**
 * @param {Facts} facts
 * @param {string} kind
 * @returns {{ name?: string, text?: string }}
 */
export function wordsOf(facts, kind) {
  // A row's name holds all of its data, and the time of its last change.
  if (kind === 'other' && isItem(facts)) return { text: short(leadingTexts(textsIn(facts)).join(' ')) };
  const name = short(nameOf(facts, isHidden(facts)));
  if (kind === 'field' || (facts.tag === 'input' && kind !== 'pressable')) return name ? { name } : { text: short(captionOf(facts)) };
  if (kind === 'other' && name) return { name };
  const text = textOf(facts).raw.length > 20 * LONGEST_WORDS ? undefined : short(tidy(textsIn(facts).join(' ')));
  const squeezed = (/** @type {string} */ words) => plainly(words).replace(/ /g, '');
  return { name, text: name && text && squeezed(name) === squeezed(text) ? undefined : text };
}

/**
 * A tooltip that says more than the words do.
 * @param {Facts} facts
 * @param {string[]} words
 */
export function tooltipOf(facts, words) {
  const title = short(tidy(facts.attribute('title') ?? ''));
  return title && !words.includes(title) ? title : undefined;
}

/**
 * What a control without words shows.
 * @param {Facts} facts
 */
export function iconOf({ element, dom }) {
  for (const part of [element, ...dom.querySelectorAll('svg, use, img, i, span')].slice(0, 8)) {
    const source = part.localName === 'use' ? part.getAttribute('href') : part.localName === 'img' ? part.getAttribute('src') : null;
    const named = part.getAttribute('data-icon') ?? (part.localName === 'svg' ? part.getAttribute('data-testid') : null);
    const icon = named ?? source?.split(/[/#]/).pop() ?? ICON_CLASS.exec(part.getAttribute('class') ?? '')?.[1];
    if (icon) return short(icon);
  }
  return undefined;
}

/**
 * @param {Facts} facts
 * @returns {Pick<ElementDescription, typeof IDENTIFIERS[number]>}
 */
export function identifiersOf(facts) {
  const { element } = facts;
  const id = facts.attribute('id');
  const name = facts.attribute('name');
  const isOneOfGroup = element instanceof HTMLInputElement && ['radio', 'checkbox'].includes(element.type) && facts.has('value');
  const href = facts.tag === 'a' ? facts.attribute('href') : null;
  return {
    testId: short(facts.attribute(settings.testIdAttribute)),
    field: short(name && isOneOfGroup ? `${name}=${facts.attribute('value')}` : name),
    // An id that is counted up moves to another element as soon as one is added.
    id: id && !isMadeUp(id) && !/\d\W*$|^[:«_]r/.test(id) ? short(id) : undefined,
    href: href && !/^(#?$|javascript:)/.test(href) ? short(href.replace(location.origin, '')) : undefined,
  };
}
