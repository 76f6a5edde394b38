// Splits a CSS selector into what the browser can match and the pseudo-classes that it cannot. Brackets are paired
// first, so that the rest only has to look at one flat level at a time.
import { wordSet } from '../strings.js';
import { cssTokens } from './css-tokens.js';
/** @import { CssToken } from './css-tokens.js' */

/** @typedef {{ name: string, args: CssArgument[] }} Pseudo */
/** @typedef {{ combinator: string, native: string, pseudos: Pseudo[] }} Compound The combinator joins it to the one before. */
/** @typedef {Compound[]} Complex */
/** @typedef {Complex | string | number} CssArgument */
/** @typedef {CssToken & { items?: Piece[][] }} Piece A token, or a pair of brackets with its whole source and its items. */

/** The standard ones are here since they must see through shadow roots, and may hold the others. */
const OWN_PSEUDOS = wordSet(`not is where has scope light visible text text-is text-matches has-text nth-match
  above below left-of right-of near`);

/** Bounds the recursion of the parsers, and of everything that walks their results. */
export const DEEPEST_NESTING = 64;

/** @param {string} [raw] */
const strayToken = (raw = '') => new Error(`Unexpected token "${raw}"`);

/**
 * @param {CssToken[]} tokens
 * @returns {Piece[][]} What the commas outside all brackets part.
 */
function pairBrackets(tokens) {
  /** @type {Required<Piece>[]} */
  const open = [{ kind: 'other', raw: '', value: '', items: [[]] }];
  for (const token of tokens) {
    const { kind, raw } = token;
    if (kind === 'url' || /^[@;{}%"']$/.test(raw)) throw new Error(`Unsupported token "${raw}"`);
    const { items, raw: opening } = open[open.length - 1];
    for (const pair of open) pair.raw += raw;
    if (raw === ',') {
      items.push([]);
    } else if (raw === ')' || raw === ']') {
      if (open.length === 1 || (raw === ']') !== opening.startsWith('[')) throw strayToken(raw);
      open.pop();
    } else if (kind === 'function' || raw === '(' || raw === '[') {
      if (open.push({ ...token, items: [[]] }) > DEEPEST_NESTING + 1) throw new Error('Too much nesting');
      items[items.length - 1].push(open[open.length - 1]);
    } else {
      items[items.length - 1].push(token);
    }
  }
  if (open.length > 1) throw strayToken();
  return open[0].items;
}

/**
 * @param {Piece[]} pieces One item of a list.
 * @returns {CssArgument}
 */
function argumentOf(pieces) {
  const [first, second] = pieces.filter(({ kind }) => kind !== 'space');
  if (!second && first?.kind === 'string') return first.value;
  if (!second && first?.kind === 'number') return Number(first.raw);

  /** @type {Complex} A selector that starts with a combinator starts at the scope. */
  const complex = /^[>+~]$/.test(first?.raw) ? [{ combinator: ' ', native: '', pseudos: [{ name: 'scope', args: [] }] }] : [];
  /** The combinator that the next compound will have. Empty inside a compound. */
  let joint = ' ';
  /** A dot or a colon that still needs its name. */
  let sigil = '';
  for (const { kind, raw, value, items } of pieces) {
    const isName = kind === 'ident' || (kind === 'function' && sigil === ':');
    if (sigil && !isName) throw strayToken(raw);
    if (kind === 'space') {
      joint ||= ' ';
    } else if (/^[>+~]$/.test(raw) && !joint.trim()) {
      joint = raw;
    } else if (raw === '.' || raw === ':') {
      sigil = raw;
    } else {
      if (!isName && kind !== 'hash' && raw !== '*' && raw[0] !== '[') throw strayToken(raw);
      if (joint) complex.push({ combinator: joint, native: '', pseudos: [] });
      const compound = complex[complex.length - 1];
      const name = value.toLowerCase();
      if (sigil === ':' && OWN_PSEUDOS.has(name)) compound.pseudos.push({ name, args: items?.map(argumentOf) ?? [] });
      else compound.native += sigil + raw;
      joint = sigil = '';
    }
  }
  if (sigil || joint.trim() || !complex.length) throw strayToken();
  return complex;
}

/**
 * @param {string} source
 * @returns {Complex[]}
 */
export function parseCss(source) {
  try {
    const list = pairBrackets(cssTokens(source)).map(argumentOf);
    if (!list.every(item => Array.isArray(item))) throw new Error('Error');
    return list;
  } catch (cause) {
    throw new Error(`${/** @type {Error} */ (cause).message} while parsing css selector "${source}". Did you mean to CSS.escape it?`, { cause });
  }
}
