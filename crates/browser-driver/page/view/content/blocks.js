// The lines of a page as blocks of text, and how much text each element holds.
import { lineage } from '../../inspect/dom/safe.js';
import { Line } from '../read/line.js';
/** @import { Piece } from '../read/line.js' */

/** A text of this many characters outside links is prose. */
const LEAST_PROSE = 100;
/** What a character of shorter text counts for, beside one of prose. */
const SHORT_TEXT_WEIGHT = 0.4;
const UNREAD_ROLES = new Set(['img', 'canvas', 'video', 'main', 'navigation', 'region']);

/**
 * A line with text of its own, or with nothing under it.
 * @typedef {object} Block
 * @property {Line} line
 * @property {Element[]} lineage Its element, and those around that.
 * @property {string} text
 * @property {number} inControls How many of its characters are in links and other controls.
 * @property {boolean} isData True for a row, code, a list that is partly drawn, and a frame.
 * @property {number} prose How many characters of prose it has.
 * @property {number} weight How much it speaks for being content.
 */

/**
 * @param {Piece} piece
 * @returns {string}
 */
function textRead(piece) {
  if (!(piece instanceof Line)) return piece ?? ' ';
  if (UNREAD_ROLES.has(piece.role)) return piece.pieces.map(textRead).join('');
  const isNamedByText = piece.role === 'link' || piece.role === 'heading';
  return isNamedByText && piece.name ? piece.name : `${piece.name} ${piece.pieces.map(textRead).join('')}`.trim();
}

/**
 * @param {Piece} piece
 * @returns {number}
 */
function lengthInControls(piece) {
  if (!(piece instanceof Line)) return 0;
  if (piece.ref && piece.role !== 'generic') return textRead(piece).length;
  return piece.pieces.reduce((sum, inner) => sum + lengthInControls(inner), 0);
}

/**
 * @param {Line} line
 * @param {Block[]} [blocks]
 */
export function blocksUnder(line, blocks = []) {
  for (const child of line.children) {
    const text = textRead(child);
    if (!child.children.length || child.drawn.length || (text && child.pieces.length)) {
      const inControls = Math.min(text.length, lengthInControls(child));
      const own = text.length - inControls;
      const isData = child.role === 'row' || child.role === 'iframe' || child.isPreformatted || !!child.drawn.length;
      const isProse = child.role !== 'heading' && own >= LEAST_PROSE && own > inControls;
      const prose = isData ? text.length : isProse ? own : 0;
      const weight = prose || own * SHORT_TEXT_WEIGHT;
      blocks.push({ line: child, lineage: lineage(child.element), text, inControls, isData, prose, weight });
    }
    blocksUnder(child, blocks);
  }
  return blocks;
}

/**
 * Sums a figure of the blocks for each element around them.
 * @param {Block[]} blocks
 * @param {(block: Block) => number} figureOf
 * @returns {(element: Element) => number}
 */
export function sumByElement(blocks, figureOf) {
  const sums = new Map();
  for (const block of blocks) {
    const figure = figureOf(block);
    if (figure) for (const element of block.lineage) sums.set(element, (sums.get(element) ?? 0) + figure);
  }
  return element => sums.get(element) ?? 0;
}

/** @type {(blocks: Block[], figureOf: (block: Block) => number) => number} */
export const sumOf = (blocks, figureOf) => blocks.reduce((sum, block) => sum + figureOf(block), 0);
/** @param {Block} block */
export const weightOf = block => block.weight;
/** @param {Block} block */
export const proseOf = block => block.prose;
/** @param {Block} block */
export const lengthOf = block => block.text.length;
