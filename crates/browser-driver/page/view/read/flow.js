// Breaks what flows through an element into lines, and joins lines that a person reads as one.
import { tidy } from '../../inspect/strings.js';
import { spelled } from './formatting.js';
import { Line, wordsOf } from './line.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Item, Piece } from './line.js' */

/** Text that only keeps controls apart. */
const SEPARATORS = /^[\s|·•›»/,]*$/;
/** Stands on both sides of a box within a line. It becomes a space, unless punctuation is next to it. */
export const BOX_EDGE = '\v';
const UNSEEN_WITHIN_TEXT = /[\u200b\u00ad]|\v+(?=[,.;:!?)\]])|(?<=[([])\v+/g;
const INNER_NEWLINE = /\S[^]*\n[^]*\S/;

/**
 * A label says nothing more than the name of its control.
 * @param {string} text
 * @param {Piece | undefined} neighbour
 */
function repeatsName(text, neighbour) {
  return (
    neighbour instanceof Line &&
    !!neighbour.name &&
    neighbour.role !== 'link' &&
    neighbour.role !== 'heading' &&
    tidy(text) === neighbour.name
  );
}

/** @param {(string | Line)[]} run With no two texts in a row. */
function tidyRun(run) {
  /** @type {Piece[]} */
  const pieces = [];
  run.forEach((piece, index) => {
    if (typeof piece !== 'string') return pieces.push(piece);
    const isLabel = repeatsName(piece, run[index - 1]) || repeatsName(piece, run[index + 1]);
    /** @param {string} words */
    const tidyUp = words => {
      const spaced = words.replace(UNSEEN_WITHIN_TEXT, '').replace(/\s+/g, ' ');
      const started = index === 0 ? spaced.trimStart() : spaced;
      return index === run.length - 1 ? started.trimEnd() : started;
    };
    const text = isLabel ? tidyUp(' ') : spelled(piece, tidyUp, index === 0);
    return text && pieces.push(text);
  });
  return pieces;
}

/**
 * @param {Facts} facts
 * @param {(string | Line)[]} run
 */
function keepsItsLines({ style }, run) {
  return (
    run.some(piece => typeof piece === 'string' && piece.includes('\n')) &&
    INNER_NEWLINE.test(run.map(wordsOf).join('')) &&
    style.getPropertyValue('white-space-collapse') !== 'collapse'
  );
}

/**
 * @param {Line} line
 * @returns {string | null} Its text, if that is all that it has.
 */
export function soleTextOf({ role, ref, pieces }) {
  const [first] = pieces;
  return (role === 'text' || role === 'paragraph') && !ref && pieces.length === 1 && typeof first === 'string'
    ? first
    : null;
}

/**
 * The lines of a block.
 * @param {Facts} facts
 * @param {Item[]} items
 */
export function linesOf(facts, items) {
  /** @type {Line[]} */
  const lines = [];
  /** @type {(string | Line)[]} */
  let run = [];
  let texts = 0;
  const endRun = () => {
    const isPreformatted = keepsItsLines(facts, run);
    const pieces = isPreformatted
      ? run.map(piece =>
          typeof piece === 'string' ? spelled(piece, text => text.replaceAll(BOX_EDGE, ''), false) : piece,
        )
      : tidyRun(run);
    run = [];
    const controls = pieces.filter(piece => piece instanceof Line);
    if (controls.length && pieces.every(piece => typeof piece !== 'string' || SEPARATORS.test(piece))) {
      for (const control of controls) lines.push(control);
    } else if (pieces.length) {
      lines.push(Object.assign(new Line(facts.element, 'text', ++texts), { pieces, isPreformatted }));
    }
  };
  for (const item of items) {
    if (Array.isArray(item)) {
      if (run.length) endRun();
      for (const line of item) lines.push(line);
    } else if (typeof item === 'string' && typeof run.at(-1) === 'string') {
      run[run.length - 1] += item;
    } else if (run.length || typeof item !== 'string' || item.trim() || !item.includes('\n')) {
      run.push(item);
    }
  }
  if (run.length) endRun();
  return lines.length < 2
    ? lines
    : lines.filter((line, index) => {
        const text = soleTextOf(line);
        const next = lines[index + 1];
        return (
          text === null ||
          ![lines[index - 1], next, next && !next.isAtom && !next.name ? next.pieces[0] : undefined].some(other =>
            repeatsName(text, other),
          )
        );
      });
}

/**
 * Whether a line loses nothing by standing within another.
 * @param {Line} line
 */
export function isJoinable({ role, ref, isAtom, isPreformatted, children }) {
  return !isPreformatted && !children.length && (isAtom || ((role === 'text' || role === 'paragraph') && !ref));
}

/**
 * Whether the lines make one of at most `limit` characters of text.
 * @param {Line[]} lines
 * @param {number} limit
 */
export function fitOneLine(lines, limit) {
  let length = 0;
  return lines.every(line => isJoinable(line) && (length += wordsOf(line).length + 3) <= limit);
}

/**
 * Lines and all under them, as the pieces of one.
 * @param {Line[]} lines
 * @returns {Piece[]}
 */
export function joinLines(lines) {
  /** @type {Piece[]} */
  const pieces = [];
  /** @param {Piece[]} more */
  const add = more => {
    if (pieces.length && more.length)
      pieces.push(typeof pieces.at(-1) === 'string' && typeof more[0] === 'string' ? ' · ' : ' ');
    for (const piece of more) pieces.push(piece);
  };
  for (const line of lines) {
    if (line.isAtom) add([line]);
    else if (line.ref || line.name || line.marks.length)
      add([Object.assign(new Line(line.element, line.role), line, { children: [], isAtom: true })]);
    else add(line.role === 'options' ? [`(options ${wordsOf(line)})`] : line.pieces);
    add(joinLines(line.children));
  }
  return pieces;
}
