// Roles, after WAI-ARIA 1.2 and HTML-AAM. No role is the empty string.
import { factsOf, inherited } from '../dom/facts.js';
import { referredBy } from '../dom/search.js';
import { wordSet } from '../strings.js';
import { isNativelyDisabled } from './disabled.js';
/** @import { Facts } from '../dom/facts.js' */

const ARIA_ROLES = wordSet(`alert alertdialog application article banner blockquote button caption cell checkbox code
  columnheader combobox complementary contentinfo definition deletion dialog directory document emphasis feed figure form
  generic grid gridcell group heading img insertion link list listbox listitem log main mark marquee math menu menubar
  menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation progressbar radio
  radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript
  superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem`);

/**
 * The tags that can have each role without saying so. `contextualRole` decides for those it knows.
 * @type {Record<string, string>}
 */
const TAGS_BY_ROLE = {
  article: 'article', banner: 'header', blockquote: 'blockquote', button: 'button,input', caption: 'caption', cell: 'td',
  checkbox: 'input', code: 'code', columnheader: 'th', combobox: 'input,select', complementary: 'aside',
  contentinfo: 'footer', definition: 'dd', deletion: 'del', dialog: 'dialog', document: 'html', emphasis: 'em',
  figure: 'figure', form: 'form', gridcell: 'td', group: 'details,fieldset,optgroup', heading: 'h1,h2,h3,h4,h5,h6',
  img: 'img,svg', insertion: 'ins', link: 'a,area', list: 'menu,ol,ul', listbox: 'datalist,select', listitem: 'li',
  main: 'main', mark: 'mark', math: 'math', meter: 'meter', navigation: 'nav', option: 'option', paragraph: 'p',
  progressbar: 'progress', radio: 'input', region: 'section', row: 'tr', rowgroup: 'tbody,tfoot,thead', rowheader: 'th',
  search: 'search', searchbox: 'input', separator: 'hr', slider: 'input', spinbutton: 'input', status: 'output',
  strong: 'strong', subscript: 'sub', superscript: 'sup', table: 'table', term: 'dfn,dt', textbox: 'input,textarea',
  time: 'time',
};

const ROLE_BY_TAG = new Map(Object.entries(TAGS_BY_ROLE).flatMap(([role, tags]) => tags.split(',').map(tag => [tag, role])));

/** @type {Record<string, string>} */
const ROLE_BY_INPUT_TYPE = {
  button: 'button', checkbox: 'checkbox', file: 'button', hidden: '', image: 'button', number: 'spinbutton', radio: 'radio',
  range: 'slider', reset: 'button', search: 'searchbox', submit: 'button',
};

/** The parents from which a tag inherits being presentational. */
const REQUIRED_PARENTS = new Map(Object.entries({
  dd: ['dl', 'div'], div: ['dl'], dt: ['dl', 'div'], li: ['ol', 'ul'], tbody: ['table'], td: ['tr'], tfoot: ['table'],
  th: ['tr'], thead: ['table'], tr: ['table', 'tbody', 'tfoot', 'thead'],
}));

const GLOBAL_ARIA = wordSet(`aria-atomic aria-busy aria-controls aria-current aria-describedby aria-details aria-dropeffect
  aria-flowto aria-grabbed aria-hidden aria-keyshortcuts aria-live aria-owns aria-relevant aria-roledescription`);
const UNLABELLABLE_ROLES = wordSet('caption code deletion emphasis insertion paragraph presentation strong subscript superscript');
const SUGGESTING_INPUTS = wordSet('email search tel text url');
const SECTIONING_TAGS = wordSet('article aside main nav section');
const SECTIONING_ROLES = wordSet('article complementary main navigation region');
const FOCUSABLE_TAGS = wordSet('button details select textarea');

/** @param {string} role */
export function isPresentational(role) {
  return role === 'none' || role === 'presentation';
}

/**
 * Native CSS that matches every element of a role, and some others.
 * @param {string} role
 */
export function cssForRole(role) {
  if (isPresentational(role)) return '*';
  if (!ARIA_ROLES.has(role)) return ':not(*)';
  return [`[role*=${role}]`, TAGS_BY_ROLE[role]].filter(Boolean).join(',');
}

/** @param {Facts} facts */
function statedRole(facts) {
  return facts.attribute('role')?.split(' ').map(token => token.trim()).find(token => ARIA_ROLES.has(token)) ?? '';
}

/** @param {Facts} facts */
function hasAriaLabel(facts) {
  return facts.has('aria-label') || facts.has('aria-labelledby');
}

/**
 * @param {Facts} facts
 * @param {string} role
 */
function hasGlobalAria(facts, role) {
  return facts.dom.getAttributeNames().some(name => GLOBAL_ARIA.has(name)) || (hasAriaLabel(facts) && !UNLABELLABLE_ROLES.has(role));
}

/** @param {Facts} facts */
function hasTabIndex(facts) {
  return !Number.isNaN(Number(facts.attribute('tabindex') ?? NaN));
}

/** @param {Facts} facts */
function canTakeFocus(facts) {
  const { tag } = facts;
  const byNature = FOCUSABLE_TAGS.has(tag) || (tag === 'input' && !facts.has('hidden')) || (ROLE_BY_TAG.get(tag) === 'link' && facts.has('href'));
  return (byNature || hasTabIndex(facts)) && !isNativelyDisabled(facts);
}

/**
 * ARIA ignores a presentational role on what can be focused or carries global attributes.
 * @param {Facts} facts
 * @param {string} role
 */
function refusesPresentation(facts, role) {
  return hasGlobalAria(facts, role) || canTakeFocus(facts);
}

const inSection = inherited(facts => {
  const role = facts.attribute('role');
  return (role === null ? SECTIONING_TAGS.has(facts.tag) : SECTIONING_ROLES.has(role)) || undefined;
});

const inGrid = inherited(facts => facts.tag === 'table' ? statedRole(facts).endsWith('grid') : undefined);

/** @param {Facts} facts */
function headerCellRole(facts) {
  const scope = facts.attribute('scope');
  if (scope === 'col' || scope === 'colgroup') return 'columnheader';
  if (scope === 'row' || scope === 'rowgroup') return 'rowheader';
  const beside = [facts.dom.previousElementSibling, facts.dom.nextElementSibling].flatMap(cell => cell ? factsOf(cell) : []);
  if (!beside.length && facts.parent?.tag === 'tr') {
    // The only cell of a table heads nothing.
    const table = facts.dom.closest('table');
    if (table && !table.rows[1]) return '';
  }
  const headsData = beside.some(({ tag, dom }) => tag === 'td' && (dom.firstElementChild || dom.textContent?.trim()));
  return headsData ? 'rowheader' : 'columnheader';
}

/** @param {Facts} facts */
function inputRole(facts) {
  const { type } = /** @type {HTMLInputElement} */ (facts.element);
  if (SUGGESTING_INPUTS.has(type) && referredBy(facts, 'list')[0]?.tag === 'datalist') return 'combobox';
  return ROLE_BY_INPUT_TYPE[type] ?? 'textbox';
}

/**
 * @param {Facts} facts
 * @param {string} usual The role of the tag where nothing speaks against it.
 */
function contextualRole(facts, usual) {
  switch (facts.tag) {
    case 'td': return inGrid(facts) ? 'gridcell' : 'cell';
    case 'th': return headerCellRole(facts);
    case 'a': case 'area': return facts.has('href') ? usual : '';
    case 'header': case 'footer': return inSection(facts) ? '' : usual;
    case 'form': case 'section': return hasAriaLabel(facts) ? usual : '';
    case 'input': return inputRole(facts);
    case 'select': {
      const { multiple, size } = /** @type {HTMLSelectElement} */ (facts.element);
      return multiple || size > 1 ? 'listbox' : 'combobox';
    }
    case 'img': {
      const decorative = facts.attribute('alt') === '' && !facts.attribute('title') && !hasGlobalAria(facts, usual) && !hasTabIndex(facts);
      return decorative ? 'presentation' : usual;
    }
    default: return usual;
  }
}

/** @param {Facts} facts */
function implicitRole(facts) {
  const usual = ROLE_BY_TAG.get(facts.tag);
  const role = usual ? contextualRole(facts, usual) : '';
  if (!role) return '';
  for (let part = facts; part.parent && REQUIRED_PARENTS.get(part.tag)?.includes(part.parent.tag); part = part.parent) {
    const above = statedRole(part.parent);
    if (isPresentational(above) && !refusesPresentation(part.parent, above)) return above;
  }
  return role;
}

/** @param {Facts} facts */
export function roleOf(facts) {
  if (facts.role !== undefined) return facts.role;
  const stated = statedRole(facts);
  if (stated && !isPresentational(stated)) return facts.role = stated;
  const implicit = implicitRole(facts);
  return facts.role = stated && !refusesPresentation(facts, implicit) ? stated : implicit;
}
