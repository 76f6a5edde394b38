// The roles that HTML elements have without saying so: HTML-AAM's table, as docs/locators.md reads it.
import { factsOf, inherited } from '../dom/facts.js';
import { referredBy } from '../dom/search.js';
/** @import { Facts } from '../dom/facts.js' */

/** @typedef {[tags: string, role: string, when?: string | ((facts: Facts) => unknown)]} RoleRule A string is CSS. */

const LABELLED_CSS = '[aria-label],[aria-labelledby]';
const SECTION_CSS = `:is(article,aside,main,nav,section):not([role]),
  [role=article],[role=complementary],[role=main],[role=navigation],[role=region]`;

const withinSection = inherited(({ dom }) => dom.matches(SECTION_CSS) || undefined);

/**
 * The property and not the attribute, since the browser has already made `text` of a type that it does not know.
 * @param {string} types
 * @returns {(facts: Facts) => boolean}
 */
function typed(types) {
  const list = types.split(' ');
  return ({ element }) => list.includes(/** @type {HTMLInputElement} */ (element).type);
}

const takesSuggestions = typed('email search tel text url');

/** @param {Element | null} cell */
function holdsData(cell) {
  const facts = cell && factsOf(cell);
  return facts?.tag === 'td' && (facts.dom.firstElementChild || facts.dom.textContent?.trim());
}

/** @type {RoleRule[]} The first rule that holds for an element gives its role. */
export const ROLE_RULES = [
  ['a area', 'link', facts => facts.has('href')],
  ['form', 'form', LABELLED_CSS],
  ['section', 'region', LABELLED_CSS],
  ['header footer', '', withinSection],

  ['input', '', typed('hidden')],
  ['input', 'button', typed('button file image reset submit')],
  ['input', 'checkbox', typed('checkbox')],
  ['input', 'radio', typed('radio')],
  ['input', 'slider', typed('range')],
  ['input', 'spinbutton', typed('number')],
  ['input', 'combobox', facts => takesSuggestions(facts) && referredBy(facts, 'list')[0]?.tag === 'datalist'],
  ['input', 'searchbox', typed('search')],
  ['select', 'listbox', facts => facts.has('multiple') || /** @type {HTMLSelectElement} */ (facts.element).size > 1],

  ['th', 'columnheader', facts => /^col(group)?$/.test(facts.attribute('scope') ?? '')],
  ['th', 'rowheader', facts => /^row(group)?$/.test(facts.attribute('scope') ?? '')],
  ['th', 'rowheader', ({ dom }) => holdsData(dom.nextElementSibling) || holdsData(dom.previousElementSibling)],
  ['th', '', ({ dom }) => dom.matches('tr > :only-child') && (dom.closest('table')?.rows.length ?? 2) < 2],

  ...Object.entries({
    article: 'article', banner: 'header', blockquote: 'blockquote', button: 'button', caption: 'caption', cell: 'td',
    code: 'code', columnheader: 'th', combobox: 'select', complementary: 'aside', contentinfo: 'footer', definition: 'dd',
    deletion: 'del', dialog: 'dialog', document: 'html', emphasis: 'em', figure: 'figure', group: 'details fieldset optgroup',
    heading: 'h1 h2 h3 h4 h5 h6', img: 'img svg', insertion: 'ins', list: 'menu ol ul', listbox: 'datalist', listitem: 'li',
    main: 'main', mark: 'mark', math: 'math', meter: 'meter', navigation: 'nav', option: 'option', paragraph: 'p',
    progressbar: 'progress', row: 'tr', rowgroup: 'tbody tfoot thead', search: 'search', separator: 'hr', status: 'output',
    strong: 'strong', subscript: 'sub', superscript: 'sup', table: 'table', term: 'dfn dt', textbox: 'input textarea',
    time: 'time',
  }).map(([role, tags]) => /** @type {RoleRule} */ ([tags, role])),
];
