// An element's role: what its author says, over what HTML gives it. No role is the empty string.
import { inherited } from '../dom/facts.js';
import { wordSet } from '../strings.js';
import { isNativelyDisabled } from './disabled.js';
import { ROLE_RULES } from './native-roles.js';
/** @import { Facts } from '../dom/facts.js' */
/** @import { RoleRule } from './native-roles.js' */

/** @type {Map<string, RoleRule[]>} */
const rulesByTag = new Map();
/** @type {Map<string, string[]>} Every role of WAI-ARIA 1.2, with the tags that can have it natively. */
const tagsByRole = new Map([['gridcell', ['td']], ['none', ['*']], ['presentation', ['*']]]);
for (const role of wordSet(`alert alertdialog application directory feed generic grid log marquee menu menubar menuitem
  menuitemcheckbox menuitemradio note radiogroup scrollbar switch tab tablist tabpanel timer toolbar tooltip tree treegrid
  treeitem`)) tagsByRole.set(role, []);
for (const rule of ROLE_RULES) {
  const tags = rule[0].split(' ');
  for (const tag of tags) rulesByTag.set(tag, [...rulesByTag.get(tag) ?? [], rule]);
  if (rule[1]) tagsByRole.set(rule[1], [...tagsByRole.get(rule[1]) ?? [], ...tags]);
}

/** The parts of lists and tables, which are presentational when the whole is. */
const PARTS_OF = new Map(Object.entries({
  ol: 'li', ul: 'li', dl: 'dt dd div', div: 'dt dd', table: 'thead tbody tfoot tr', thead: 'tr', tbody: 'tr', tfoot: 'tr', tr: 'th td',
}).map(([whole, parts]) => [whole, wordSet(parts)]));

const GLOBAL_ARIA = /^aria-(atomic|busy|controls|current|describedby|details|dropeffect|flowto|grabbed|hidden|keyshortcuts|live|owns|relevant|roledescription)$/;
const LABEL_FORBIDDEN = wordSet('caption code deletion emphasis insertion paragraph presentation strong subscript superscript');
const FOCUSABLE_CSS = 'button,details,select,textarea,input:not([hidden]),a[href],area[href]';

/** @param {string} role */
export function isPresentational(role) {
  return role === 'none' || role === 'presentation';
}

/**
 * Native CSS that matches every element of a role, and some others.
 * @param {string} role
 */
export function cssForRole(role) {
  const tags = tagsByRole.get(role);
  return tags ? [`[role*=${role}]`, ...tags].join() : ':not(*)';
}

/** @param {Facts} facts */
function authorsRole(facts) {
  for (const word of facts.attribute('role')?.split(' ') ?? []) if (tagsByRole.has(word.trim())) return word.trim();
  return '';
}

/**
 * Whether anything about the element shows that it is more than decoration, which ARIA then forbids it to be.
 * @param {Facts} facts
 * @param {string} role The role by which a label is allowed or not.
 */
function matters(facts, role) {
  const usable = !isNativelyDisabled(facts);
  return (usable && facts.dom.matches(FOCUSABLE_CSS)) || facts.dom.getAttributeNames().some(name => {
    if (name === 'tabindex') return usable && !Number.isNaN(Number(facts.attribute(name)));
    return name === 'aria-label' || name === 'aria-labelledby' ? !LABEL_FORBIDDEN.has(role) : GLOBAL_ARIA.test(name);
  });
}

/**
 * The presentational role that a list or a table hands down to this part of it, if any.
 * @param {Facts} facts
 * @returns {string}
 */
function handedDown({ parent, tag }) {
  if (!parent || !PARTS_OF.get(parent.tag)?.has(tag)) return '';
  const above = authorsRole(parent);
  return isPresentational(above) && !matters(parent, above) ? above : handedDown(parent);
}

const withinGrid = inherited(facts => facts.tag === 'table' ? /grid$/.test(authorsRole(facts)) : undefined);

/** @param {Facts} facts */
function nativeRole(facts) {
  const rule = rulesByTag.get(facts.tag)?.find(([, , when]) => !when || (typeof when === 'string' ? facts.dom.matches(when) : when(facts)));
  const role = rule?.[1] ?? '';
  if (facts.tag === 'img' && facts.attribute('alt') === '' && !facts.attribute('title') && !matters(facts, role)) return 'presentation';
  return role && (handedDown(facts) || (role === 'cell' && withinGrid(facts) ? 'gridcell' : role));
}

/** @param {Facts} facts */
export function roleOf(facts) {
  if (facts.role === undefined) {
    const said = authorsRole(facts);
    const native = !said || isPresentational(said) ? nativeRole(facts) : null;
    facts.role = native !== null && (!said || matters(facts, native)) ? native : said;
  }
  return facts.role;
}
