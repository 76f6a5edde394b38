// Lets the first view of a page do without the middle of a long list, which it would only fold.
import { safe } from '../../inspect/dom/safe.js';
import { Line } from './line.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Part } from './parts.js' */

const LONG_LIST = 1500;
/** No view of the usual size has room for more rows than are read at the start. A fold names those at the end. */
const READ_AT_START = 400;
const READ_AT_END = 10;

/**
 * The role of a part that is one line and no more.
 * @param {Part} part
 */
function soleRoleOf({ items }) {
  const [lines] = items;
  const isSole = items.length === 1 && Array.isArray(lines) && lines.length === 1 && !lines[0].children.length;
  return isSole ? lines[0].role : null;
}

/**
 * Reads a long list of like rows only at its ends. The rows between, which lie below the screen, get empty lines.
 * @param {(Facts | string)[]} children
 * @param {(element: Element) => Part} read
 * @returns {(Part | string)[] | null} Null if there are too few children to gain by it.
 */
export function readEnds(children, read) {
  const rows = children.length < LONG_LIST ? [] : children.filter(child => typeof child !== 'string');
  if (rows.length < LONG_LIST) return null;
  const starts = rows.slice(0, READ_AT_START).map(row => read(row.element));
  const role = soleRoleOf(starts[0]);
  const middle = rows.slice(READ_AT_START, -READ_AT_END);
  const isFarBelow = (/** @type {Facts} */ row) => safe(row.element).getBoundingClientRect().top > 2 * innerHeight;
  const isRegular =
    starts.every(part => soleRoleOf(part) === role) && [middle[0], rows[rows.length - 1]].every(isFarBelow);
  const parts = new Map(starts.map(part => [part.element, part]));
  for (const { element, tag, painted } of role && isRegular ? middle : []) {
    if (tag !== rows[0].tag || !painted) continue;
    const line = Object.assign(new Line(element, /** @type {string} */ (role)), { isUnread: true });
    parts.set(element, { element, items: [[line]], weight: 1, children: null, legacy: '' });
  }
  return children.map(child => (typeof child === 'string' ? child : (parts.get(child.element) ?? read(child.element))));
}
