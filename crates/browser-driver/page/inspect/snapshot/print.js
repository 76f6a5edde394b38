// Writes entries as the lines of a snapshot.
import { STATES, stateOf } from '../aria/states.js';
import { refText } from './refs.js';
import { yamlKey, yamlValue } from './yaml.js';
/** @import { State } from '../aria/states.js' */
/** @import { Entry } from './entry.js' */

const LONGEST_NAME = 900;
/** Indentation grows with the square of the depth. No parsed document nests this far. */
const DEEPEST_INDENT = 600;

/** @type {(State | 'active')[]} */
const MARK_ORDER = ['checked', 'disabled', 'expanded', 'active', 'invalid', 'level', 'pressed', 'selected'];
/** @type {Map<string, (State | 'active')[]>} */
const marksByRole = new Map();

/** @param {Entry} entry */
function stateMarks({ role, facts, active, ariaHidden }) {
  let possible = marksByRole.get(role);
  if (!possible) marksByRole.set(role, possible = MARK_ORDER.filter(mark => mark === 'active' || STATES[mark].roles.has(role)));
  let marks = '';
  for (const mark of possible) {
    const value = mark === 'active' ? active : stateOf(facts, mark);
    if (value) marks += value === true ? ` [${mark}]` : ` [${mark}=${value}]`;
  }
  return ariaHidden ? `${marks} [aria-hidden]` : marks;
}

/**
 * @param {Entry} entry
 * @param {boolean} showCursor
 * @param {boolean} showBox
 */
function entryKey(entry, showCursor, showBox) {
  let marks = stateMarks(entry);
  if (entry.ref) marks += ` [ref=${refText(entry.ref)}]`;
  if (showCursor && entry.clickable) marks += ' [cursor=pointer]';
  if (showBox) {
    const { x, y, width, height } = entry.facts.dom.getBoundingClientRect();
    marks += ` [box=${[x, y, width, height].map(Math.round)}]`;
  }
  return yamlKey(entry.role, entry.name.length > LONGEST_NAME ? '' : entry.name, marks);
}

/**
 * @param {(Entry | string)[]} top
 * @param {number} depthLimit
 * @param {boolean} boxes
 */
export function printOutline(top, depthLimit, boxes) {
  const lines = [];
  const frames = [];
  const stack = [{ items: top, next: 0, indent: '', showCursor: true }];
  while (stack.length) {
    const depth = stack.length - 1;
    const level = stack[depth];
    const { indent, showCursor } = level;
    const item = level.items[level.next++];
    if (item === undefined) {
      stack.pop();
      continue;
    }
    if (typeof item === 'string') {
      lines.push(`${indent}- text: ${yamlValue(item)}`);
      continue;
    }
    const head = `${indent}- ${entryKey(item, showCursor, boxes)}`;
    if (item.role === 'iframe' && item.ref) {
      frames.push({ ref: refText(item.ref), line: lines.length, depth });
      lines.push(head);
      continue;
    }
    const { soleText, url, placeholder } = item;
    const hasProperties = url !== undefined || placeholder !== undefined;
    if (soleText !== undefined && !hasProperties) {
      lines.push(`${head}: ${yamlValue(soleText)}`);
      continue;
    }
    const descends = soleText !== undefined || (item.children.length > 0 && depth < depthLimit);
    lines.push(descends || hasProperties ? `${head}:` : head);
    if (url !== undefined) lines.push(`${indent}  - /url: ${yamlValue(url)}`);
    if (placeholder !== undefined) lines.push(`${indent}  - /placeholder: ${yamlValue(placeholder)}`);
    if (descends) {
      stack.push({ items: item.children, next: 0, indent: depth < DEEPEST_INDENT ? `${indent}  ` : indent, showCursor: showCursor && !item.clickable });
    }
  }
  return { text: lines.join('\n'), frames };
}
