// One line of a view, with the lines under it. A line is not changed once its element has been read.
import { inspector } from '../inspector.js';

/** @typedef {string | Line | null} Piece Text, a control within the line, or the border between two cells. */
/** @typedef {string | Line | Line[]} Item Text or a control that flows, or the finished lines of a block. */
/** @typedef {{ name: string, value?: string, isGuess?: boolean }} Mark A state, printed as `[name]`, `[name=value]` or `[name?]`. */
/** @typedef {{ ref: string }} Handle An element's ref, which all copies of its line share. */
/** @typedef {{ noun: string, count: number, total?: number }} Drawn How many rows, columns or items are in the DOM. */
/** @typedef {{ pieces: Piece[], columns: number, rows: number }} Cell */

/** @type {never[]} */
export const NONE = [];

/** @type {WeakMap<Element, number[]>} */
const keysByElement = new WeakMap();
let lastKey = 0;
/** @type {WeakMap<Element, Handle>} */
const handles = new WeakMap();
/** @type {Set<Handle>} The handles that have been made since this set was last cleared. */
export const freshHandles = new Set();

/** @param {Element} element */
export function handleOf(element) {
  let handle = handles.get(element);
  if (!handle) {
    handles.set(element, (handle = { ref: inspector().lastingRef(element) }));
    freshHandles.add(handle);
  }
  return handle;
}

/** @param {Element} element */
export function knownRefOf(element) {
  return handles.get(element)?.ref;
}

/** @param {Element} element One whose ref has passed to another. */
export function forgetHandle(element) {
  handles.delete(element);
}

export class Line {
  name = '';
  /** @type {Mark[]} */
  marks = NONE;
  /** @type {Handle | null} */
  handle = null;
  /** What a person would see, and the role and name do not say. */
  note = '';
  /** @type {Drawn[]} Empty unless this is a list or a grid that draws only a part of its content. */
  drawn = NONE;
  /** A link's address, or a password field's value. Neither stands in a view as it is. */
  url = '';
  password = '';
  /** @type {Piece[]} */
  pieces = NONE;
  /** @type {Line[]} */
  children = NONE;
  isPreformatted = false;
  isHeaderRow = false;
  /** True for a row that stands empty in the first view of a page, and is read afterwards. */
  isUnread = false;
  /** @type {number | undefined} Of a numbered list. */
  firstNumber;
  /** True if this line can be printed inside another line. */
  isAtom = false;
  scrolls = false;
  /** @type {Cell[] | null} Kept for a row with a cell that reaches into the next. */
  cells = null;
  /** Set by `adopt`: how many levels are below it, and whether it or a line there is sought at every look. */
  height = 0;
  isNotable = false;

  /**
   * @param {Element} element
   * @param {string} role
   * @param {number} [ordinal] Tells the lines of one element apart.
   */
  constructor(element, role, ordinal = 0) {
    this.element = element;
    this.role = role;
    let keys = keysByElement.get(element);
    if (!keys) keysByElement.set(element, (keys = []));
    this.key = keys[ordinal] ??= ++lastKey;
  }

  get ref() {
    return this.handle?.ref ?? '';
  }

  /** @param {Line[]} children */
  adopt(children) {
    this.children = children;
    for (const child of children) {
      this.height = Math.max(this.height, child.height + 1);
      this.isNotable ||= child.isNotable;
    }
    return this;
  }
}

/**
 * What a person reads in it, without the lines under it.
 * @param {Piece} piece
 * @returns {string}
 */
export function wordsOf(piece) {
  if (!(piece instanceof Line)) return piece ?? ' ';
  const inner = piece.pieces.map(wordsOf).join('');
  return piece.name && inner ? `${piece.name} ${inner}` : piece.name || inner;
}

/**
 * The same with the lines under it.
 * @param {Line} line
 * @returns {string}
 */
export function allWordsOf(line) {
  return [wordsOf(line), ...line.children.map(allWordsOf)].filter(Boolean).join(' ');
}

/**
 * Whether anything in or under it can be used.
 * @param {Piece} piece
 * @returns {boolean}
 */
export function holdsControl(piece) {
  return piece instanceof Line && (!!piece.ref || piece.pieces.some(holdsControl) || piece.children.some(holdsControl));
}

/**
 * @param {object[]} a
 * @param {object[]} b
 */
function isSameData(a, b) {
  return a.length === b.length && (!a.length || JSON.stringify(a) === JSON.stringify(b));
}

/**
 * Whether two lines say the same, apart from the lines under them.
 * @param {Line} a
 * @param {Line} b
 */
export function saySame(a, b) {
  return (
    a.key === b.key &&
    a.role === b.role &&
    a.name === b.name &&
    isSameData(a.marks, b.marks) &&
    a.ref === b.ref &&
    a.note === b.note &&
    isSameData(a.drawn, b.drawn) &&
    a.url === b.url &&
    a.password === b.password &&
    a.isPreformatted === b.isPreformatted &&
    a.isHeaderRow === b.isHeaderRow &&
    a.isUnread === b.isUnread &&
    a.firstNumber === b.firstNumber &&
    areSame(a.pieces, b.pieces)
  );
}

/**
 * @param {Piece | Item | (Piece | Item)[]} a
 * @param {Piece | Item | (Piece | Item)[]} b
 * @returns {boolean}
 */
export function areSame(a, b) {
  if (a === b) return true;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((one, index) => areSame(one, b[index]));
  return a instanceof Line && b instanceof Line && saySame(a, b) && areSame(a.children, b.children);
}
