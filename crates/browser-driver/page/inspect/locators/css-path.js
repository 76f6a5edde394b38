// The last resort: the shortest chain of parents and children whose first match is the element.
import { safe } from '../dom/safe.js';
import { doubleQuoted } from '../selectors/spell.js';
/** @import { Facts } from '../dom/facts.js' */

/** Each further level costs a search of the page; beyond this a position does the rest. */
const LONGEST_PATH = 64;

/** @param {Facts} facts */
export function tagCss(facts) {
  return facts.dom.nodeName.toLowerCase().replace(/[:.]/g, '\\$&');
}

/** @param {string} id */
export function idCss(id) {
  return /^[a-z][\w-]+$/i.test(id) ? `#${id}` : `[id=${doubleQuoted(id)}]`;
}

/**
 * The ways to describe one level of the path, best first, and the one to build on if none is enough.
 * @param {Facts} facts
 */
function levelForms(facts) {
  const parent = safe(facts.dom.parentNode ?? document);
  const id = facts.attribute('id');
  const classes = Array.from(facts.dom.classList, name => `.${CSS.escape(name)}`);
  const byClasses = classes.map((_, index) => classes.slice(0, index + 1).join(''));

  let place = 1;
  let firstOfTag = true;
  for (let sibling = facts.dom.previousElementSibling; sibling; sibling = safe(sibling).previousElementSibling) {
    place++;
    firstOfTag &&= safe(sibling).localName !== facts.tag;
  }
  const byPlace = firstOfTag ? tagCss(facts) : `${tagCss(facts)}:nth-child(${place})`;
  return {
    forms: [...id ? [idCss(id)] : [], ...byClasses, byPlace],
    surest: () => id ? idCss(id) : byClasses.find(css => parent.querySelectorAll(css).length === 1) ?? byPlace,
  };
}

/**
 * @param {Facts} target
 * @param {(selector: string) => Element[]} matchesOf
 */
export function cssPath(target, matchesOf) {
  /** @type {string[]} */
  const path = [];
  for (let facts = /** @type {Facts | null} */ (target); facts && path.length < LONGEST_PATH; facts = facts.parent) {
    const { forms, surest } = levelForms(facts);
    const enough = forms.map(form => [form, ...path].join(' > ')).find(css => matchesOf(css)[0] === target.element);
    if (enough) return enough;
    path.unshift(surest());
  }
  return path.join(' > ');
}
