// What to call something that has no name: by its icon, by what the cursor says of it, or by its markup.
import { safe } from '../../inspect/dom/safe.js';
import { tidy, wordSet } from '../../inspect/strings.js';
import { LISTENS, listensFor } from './probe.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */

const LONGEST_HINT = 40;
const MOST_ICON_PARTS = 8;
/** Words of a class that say how an icon is drawn, and not what it shows. */
const UNTELLING_WORDS =
  wordSet(`icon icons svg img root wrapper inner container base default primary secondary solid regular light
  outline outlined filled round rounded sharp fw xs sm md lg xl small medium large inline size font only btn button`);

/**
 * What a class says after the prefix that it shares with another class, or after the word `icon`.
 * @param {string} name
 * @param {string[]} classes
 */
function symbolIn(name, classes) {
  const [, prefix = '', rest = ''] = /^(.*?icons?)[-_]+(.+)$/i.exec(name) ?? /^([a-z]+)[-_]+(.+)$/i.exec(name) ?? [];
  // `fas fa-bug` shares its prefix too.
  const isFamily = /icon/i.test(prefix) || classes.some(other => other !== name && other.startsWith(prefix));
  const words = rest.split(/[-_]+/).filter(word => !UNTELLING_WORDS.has(word.toLowerCase()));
  return isFamily && words.length && !/\d/.test(rest) ? words.join('-') : '';
}

/**
 * What one element shows, if it is an icon.
 * @param {Element} element
 */
function symbolOf(element) {
  const dom = safe(element);
  const source =
    dom.matches('use, img') && (dom.getAttribute('href') ?? dom.getAttribute('xlink:href') ?? dom.getAttribute('src'));
  const file = source && !source.startsWith('data:') && /([\w-]+)(?:\.\w+)?(?:\?.*)?$/.exec(source)?.[1];
  const classes = [...dom.classList];
  const said = dom.getAttribute('data-icon') ?? (dom.localName === 'svg' ? dom.getAttribute('data-testid') : null);
  return said || file || classes.map(name => symbolIn(name, classes)).find(Boolean) || '';
}

/**
 * The icon in an element, such as `pencil icon`. The innermost symbol is the most telling.
 * @param {Facts} facts
 */
export function iconIn({ dom, element }) {
  const inner = [...dom.querySelectorAll('*')]
    .slice(0, MOST_ICON_PARTS)
    .filter(it => safe(it).closest('use') || safe(it).checkVisibility());
  const isIcon = !inner.length || dom.localName === 'svg';
  const symbol = [...(isIcon ? [element] : []), ...inner].map(symbolOf).findLast(it => it && it.length <= LONGEST_HINT);
  return symbol ? `${symbol.replace(/^icon[-_]|[-_]?icon$/i, '')} icon` : '';
}

/**
 * How an element can be moved, or that it takes drops.
 * @param {Facts} facts
 */
export function motionOf(facts) {
  const { cursor } = facts.style;
  if (cursor.endsWith('resize')) return 'drag to resize';
  if (
    /grab|move|all-scroll/.test(cursor) ||
    facts.dom.matches('[draggable=true], [aria-roledescription=draggable], [aria-roledescription=sortable]')
  )
    return 'draggable';
  return listensFor(facts.element, LISTENS.drop) ? 'drop zone' : '';
}

/**
 * What the markup calls a control that has no name.
 * @param {Facts} facts
 */
export function hintFor(facts) {
  const candidates = [
    facts.attribute('data-testid'),
    iconIn(facts),
    facts.attribute('href'),
    facts.dom.querySelector('[data-testid]')?.getAttribute('data-testid'),
    facts.attribute('id'),
    facts.attribute('name'),
    facts.attribute('class'),
    facts.dom.firstElementChild?.getAttribute('class'),
  ];
  return motionOf(facts) || tidy(candidates.find(hint => hint && hint.length <= LONGEST_HINT) ?? '');
}
