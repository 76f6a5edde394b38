// What the driver is sent of the lines: only those that it does not have. `browser-fleet/src/view/patch.rs` reads it.
import { Line, saySame } from '../read/line.js';
/** @import { Piece } from '../read/line.js' */

/**
 * A line without those under it. What it does not have is left out.
 * @param {Line} line
 * @returns {Record<string, unknown>}
 */
function headOf(line) {
  /** @param {Piece} piece */
  const send = piece => (piece instanceof Line ? headOf(piece) : (piece?.toWellFormed() ?? null));
  /** @param {string} text */
  const some = text => text.toWellFormed() || undefined;
  return {
    key: line.key,
    role: line.role,
    name: some(line.name),
    marks: line.marks.length ? line.marks : undefined,
    ref: some(line.ref),
    note: some(line.note),
    drawn: line.drawn.length ? line.drawn : undefined,
    url: some(line.url),
    password: some(line.password),
    pieces: line.pieces.length ? line.pieces.map(send) : undefined,
    isPreformatted: line.isPreformatted || undefined,
    isHeaderRow: line.isHeaderRow || undefined,
    isUnread: line.isUnread || undefined,
    firstNumber: line.firstNumber,
  };
}

/**
 * Each child is `[index, count]` for a run of old ones that stay, or a line. With `was`, that builds on an old child.
 * @param {Line | undefined} old
 * @param {Line} line
 * @returns {Record<string, unknown> | null} Null if nothing has changed.
 */
export function patchFor(old, line) {
  if (old === line) return null;
  const before = old?.children ?? [];
  /** @type {Map<number, number> | undefined} */
  let indexes;
  /** @type {(number[] | Record<string, unknown>)[]} */
  const children = [];
  let next = 0;
  for (const child of line.children) {
    const was =
      before[next]?.key === child.key
        ? next
        : (indexes ??= new Map(before.map(({ key }, index) => [key, index]))).get(child.key);
    const patch = patchFor(was === undefined ? undefined : before[was], child);
    const last = children.at(-1);
    if (patch) children.push(Object.assign(patch, { was }));
    else if (Array.isArray(last) && last[0] + last[1] === was) last[1]++;
    else children.push([was ?? 0, 1]);
    if (was !== undefined) next = was + 1;
  }
  const [first] = children;
  const keepsChildren =
    before.length === line.children.length && (!first || (Array.isArray(first) && first[1] === before.length));
  if (old && keepsChildren && saySame(old, line)) return null;
  return Object.assign(headOf(line), { children: first && children });
}
