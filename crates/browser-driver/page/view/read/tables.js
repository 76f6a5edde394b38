// Rows as single lines, with each cell in its column.
import { safe } from '../../inspect/dom/safe.js';
import { wordSet } from '../../inspect/strings.js';
import { joinLines } from './flow.js';
import { Line, allWordsOf, wordsOf } from './line.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Cell, Item, Piece } from './line.js' */

export const CELL_ROLES = wordSet('cell gridcell columnheader rowheader');
export const TABLE_ROLES = wordSet('table grid treegrid');
/** A row with one of these lays a page out, and is no row of data. */
const LAYOUT_ROLES = wordSet('table grid treegrid iframe main navigation form');
const WIDEST_SPAN = 50;

/**
 * @param {Line} line
 * @returns {boolean}
 */
function laysOut({ role, scrolls, isPreformatted, isAtom, children }) {
  return (
    LAYOUT_ROLES.has(role) || (isPreformatted && !isAtom) || (scrolls && children.length > 0) || children.some(laysOut)
  );
}

/**
 * @param {Line} line
 * @returns {Cell}
 */
function cellOf(line) {
  const { element } = line;
  const isNative = element instanceof HTMLTableCellElement;
  const columns = isNative ? element.colSpan : Number(element.getAttribute('aria-colspan')) || 1;
  return {
    pieces: joinLines([line]),
    columns: Math.min(columns, WIDEST_SPAN),
    rows: isNative ? element.rowSpan || Infinity : 1,
  };
}

/** @param {Cell[]} cells */
function withBorders(cells) {
  /** @type {Piece[]} */
  const pieces = [];
  for (const cell of cells) pieces.push(...cell.pieces, ...Array(cell.columns).fill(null));
  return pieces.slice(0, -cells[cells.length - 1].columns);
}

/**
 * Puts the cells into the row's own line, unless they lay a page out.
 * @param {Line} row
 * @param {Line[]} lines
 */
export function fillRow(row, lines) {
  if (!lines.length || lines.some(laysOut)) return false;
  const cells = lines.map(cellOf);
  row.pieces = withBorders(cells);
  row.isHeaderRow = lines.some(({ role }) => role === 'columnheader') && !lines.some(({ role }) => role === 'gridcell');
  row.isNotable = lines.some(line => line.isNotable);
  if (cells.some(cell => cell.rows > 1)) row.cells = cells;
  return true;
}

/**
 * The cells of a row that was filled already.
 * @param {Line} row
 */
function cellsOf(row) {
  if (row.cells) return [...row.cells];
  /** @type {Cell[]} */
  const cells = [{ pieces: [], columns: 1, rows: 1 }];
  for (const piece of row.pieces) {
    if (piece === null) cells.push({ pieces: [], columns: 1, rows: 1 });
    else cells[cells.length - 1].pieces.push(piece);
  }
  return cells;
}

/**
 * Repeats the text of a cell in each row that it reaches into, so that every row reads whole.
 * @param {Line[]} lines
 */
export function alignRows(lines) {
  if (!lines.some(line => line.cells)) return lines;
  /** @type {(Cell & { group: Element | null })[]} By the column that each starts in. */
  const reaching = [];
  return lines.map(row => {
    if (row.role !== 'row' || row.children.length) return row;
    const group = row.element.parentElement;
    const own = cellsOf(row);
    const cells = [];
    for (let column = 0; own.length || column < reaching.length;) {
      const above = reaching[column];
      const isReached = above?.rows > 0 && above.group === group;
      const cell = isReached ? above : (own.shift() ?? { pieces: [], columns: 1, rows: 1 });
      if (isReached) above.rows--;
      else if (cell.rows > 1)
        reaching[column] = { ...cell, pieces: [cell.pieces.map(wordsOf).join('')], rows: cell.rows - 1, group };
      cells.push(cell);
      column += cell.columns;
    }
    return Object.assign(new Line(row.element, 'row'), row, { pieces: withBorders(cells), cells: null });
  });
}

/**
 * Joins the parts of each row of a grid that draws its pinned columns apart from the others.
 * @param {Line[]} lines
 */
export function joinPinnedRows(lines) {
  /** @param {Line} line */
  const indexOf = line =>
    line.role === 'row' && !line.children.length ? safe(line.element).getAttribute('aria-rowindex') : null;
  if (!lines.length || !indexOf(lines[0])) return lines;
  return Array.from(Map.groupBy(lines, line => indexOf(line) ?? line).values(), ([first, ...others]) =>
    others.length
      ? Object.assign(new Line(first.element, 'row'), first, {
          pieces: [...first.pieces, ...others.flatMap(it => [null, ...it.pieces])],
        })
      : first,
  );
}

/**
 * What to add to a positioned item that reaches from its cell over the next ones, as an event in a calendar does.
 * @param {Facts} facts
 * @param {Item[]} items
 * @returns {Item[]}
 */
export function withSpan({ dom }, items) {
  const first = items.flat().find(item => (typeof item === 'string' ? item.trim() : allWordsOf(item)));
  const cell = first && dom.parentElement?.closest('td, [role=gridcell], [role=cell]');
  const anchor = cell && /** @type {HTMLElement} */ (dom).offsetParent;
  if (!cell || !anchor || !safe(cell).contains(anchor) || getComputedStyle(anchor).position === 'static') return items;
  const { left, right, top, height } = dom.getBoundingClientRect();
  const own = safe(cell).getBoundingClientRect();
  // A menu hangs out of its cell, and spans nothing.
  if (top < own.top - 1 || top + height > own.bottom + 1) return items;
  const count = [...(safe(cell).parentElement?.children ?? [])].filter(other => {
    const box = safe(other).getBoundingClientRect();
    return Math.min(right, box.right) - Math.max(left, box.left) > box.width / 2;
  }).length;
  if (count < 2) return items;
  if (!(first instanceof Line && first.isAtom)) return [...items, ` [spans=${count}]`];
  const marked = Object.assign(new Line(first.element, first.role), first, {
    marks: [...first.marks, { name: 'spans', value: `${count}` }],
  });
  return items.map(item =>
    Array.isArray(item) ? item.map(line => (line === first ? marked : line)) : item === first ? marked : item,
  );
}

/**
 * @param {Line[]} lines
 * @returns {number}
 */
function countRows(lines) {
  return lines.reduce((count, line) => count + (line.role === 'row' ? 1 : countRows(line.children)), 0);
}

/**
 * How much of a grid or a list is drawn. Empty if all of it is.
 * @param {Facts} facts
 * @param {string} role
 * @param {Line[]} lines
 */
export function partlyDrawn(facts, role, lines) {
  if (!TABLE_ROLES.has(role)) {
    const size = Number(lines[0]?.element.getAttribute('aria-setsize'));
    return role !== 'listitem' && lines[0]?.element !== facts.element && size > lines.length
      ? [{ noun: 'items', count: lines.length, total: size }]
      : [];
  }
  const rows = Number(facts.attribute('aria-rowcount'));
  const columns = Number(facts.attribute('aria-colcount'));
  const drawnRows = rows ? countRows(lines) : 0;
  const drawnColumns =
    columns &&
    (new Set(Array.from(facts.dom.querySelectorAll('[role=columnheader][aria-colindex]'), it => it.ariaColIndex))
      .size ||
      facts.dom.querySelector('[role=row]')?.querySelectorAll('[aria-colindex]').length ||
      columns);
  const drawn = [];
  if (rows > drawnRows || rows < 0) drawn.push({ noun: 'rows', count: drawnRows, total: rows < 0 ? undefined : rows });
  if (columns > drawnColumns) drawn.push({ noun: 'columns', count: drawnColumns, total: columns });
  return drawn;
}
