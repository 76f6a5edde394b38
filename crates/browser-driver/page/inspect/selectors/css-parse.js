// Splits a CSS selector into what the browser can match and the pseudo-classes that it cannot.
import { wordSet } from '../strings.js';
import { cssTokens } from './css-tokens.js';
/** @import { CssToken } from './css-tokens.js' */

/** @typedef {{ name: string, args: CssArgument[] }} Pseudo */
/** @typedef {{ combinator: string, native: string, pseudos: Pseudo[] }} Compound The combinator joins it to the one before. */
/** @typedef {Compound[]} Complex */
/** @typedef {Complex | string | number} CssArgument */

/** The standard ones are here since they must see through shadow roots, and may hold the others. */
const OWN_PSEUDOS = wordSet(`not is where has scope light visible text text-is text-matches has-text nth-match
  above below left-of right-of near`);

/** Bounds the recursion of the parsers, and of everything that walks their results. */
export const DEEPEST_NESTING = 64;

/** @type {CssToken} */
const END_OF_CSS = { kind: 'other', raw: '', value: '' };

class CssReader {
  #at = 0;

  /** @param {string} source */
  constructor(source) {
    this.source = source;
    this.tokens = cssTokens(source);
  }

  get next() {
    return this.tokens[this.#at] ?? END_OF_CSS;
  }

  /** @param {string} problem */
  error(problem = `Unexpected token "${this.next.raw}"`) {
    return new Error(`${problem} while parsing css selector "${this.source}". Did you mean to CSS.escape it?`);
  }

  #take() {
    const token = this.next;
    if (token === END_OF_CSS) throw this.error();
    this.#at++;
    return token;
  }

  /** @param {string} raw */
  #eat(raw) {
    return this.next.raw === raw && !!this.#take();
  }

  #skipSpace() {
    while (this.next.kind === 'space') this.#at++;
  }

  /**
   * @param {number} depth
   * @returns {CssArgument[]}
   */
  list(depth) {
    if (depth > DEEPEST_NESTING) throw this.error('Too much nesting');
    const items = [];
    do {
      this.#skipSpace();
      const { kind } = this.next;
      items.push(kind === 'string' ? this.#take().value : kind === 'number' ? Number(this.#take().raw) : this.#complex(depth));
      this.#skipSpace();
    } while (this.#eat(','));
    return items;
  }

  /** @param {number} depth */
  #complex(depth) {
    /** @type {Complex} */
    const compounds = [];
    do {
      const combinator = /^[>+~]$/.test(this.next.raw) ? this.#take().raw : ' ';
      if (combinator !== ' ' && !compounds.length) compounds.push({ combinator: ' ', native: '', pseudos: [{ name: 'scope', args: [] }] });
      this.#skipSpace();
      compounds.push(this.#compound(combinator, depth));
      this.#skipSpace();
    } while (!/^[,)]?$/.test(this.next.raw));
    return compounds;
  }

  /**
   * @param {string} combinator
   * @param {number} depth
   */
  #compound(combinator, depth) {
    /** @type {Compound} */
    const compound = { combinator, native: '', pseudos: [] };
    do {
      const { kind, raw } = this.next;
      if (kind === 'ident' || kind === 'hash' || raw === '*') compound.native += this.#take().raw;
      else if (this.#eat('[')) compound.native += `[${this.#through(']')}`;
      else if (this.#eat(':')) this.#pseudo(compound, depth);
      else if (this.#eat('.') && this.next.kind === 'ident') compound.native += `.${this.#take().raw}`;
      else throw this.error();
    } while (this.next.kind !== 'space' && !/^[,)>+~]?$/.test(this.next.raw));
    return compound;
  }

  /**
   * @param {Compound} compound
   * @param {number} depth
   */
  #pseudo(compound, depth) {
    const { kind, raw, value } = this.next;
    if (kind !== 'ident' && kind !== 'function') throw this.error();
    this.#take();
    const name = value.toLowerCase();
    if (!OWN_PSEUDOS.has(name)) {
      compound.native += `:${raw}${kind === 'function' ? this.#through(')') : ''}`;
      return;
    }
    compound.pseudos.push({ name, args: kind === 'function' ? this.list(depth + 1) : [] });
    if (kind === 'function' && !this.#eat(')')) throw this.error();
  }

  /**
   * The source up to and with the bracket that closes the current one.
   * @param {string} closer
   */
  #through(closer) {
    let source = '';
    for (let open = 1; open > 0;) {
      const { kind, raw } = this.#take();
      if (raw === closer) open--;
      else if (closer === ')' && (kind === 'function' || raw === '(')) open++;
      source += raw;
    }
    return source;
  }
}

/**
 * @param {string} source
 * @returns {Complex[]}
 */
export function parseCss(source) {
  const reader = new CssReader(source);
  const foreign = reader.tokens.find(({ kind, raw }) => kind === 'url' || /^[@;{}%"']$/.test(raw));
  if (foreign) throw reader.error(`Unsupported token "${foreign.raw}"`);
  const list = reader.list(0);
  if (reader.next !== END_OF_CSS) throw reader.error();
  if (!list.every(item => Array.isArray(item))) throw reader.error('Error');
  return list;
}
