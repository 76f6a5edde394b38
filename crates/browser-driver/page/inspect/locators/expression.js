// The syntax of a JavaScript locator expression: a chain of calls with literal arguments. Nothing is evaluated.
import { SourceReader } from '../source-reader.js';
import { REGEX_LITERAL, regexFromLiteral } from '../selectors/conditions.js';
import { DEEPEST_NESTING } from '../selectors/css-parse.js';

/** @typedef {string | number | boolean | RegExp | Call[]} Literal A list of calls is a nested locator. */
/** @typedef {{ method: string, args: Literal[], options: Map<string, Literal> }} Call */

const JS_NAME = /[A-Za-z_$][\w$]*/y;
const JS_STRING = /'(?:\\[^]|[^'\\])*'|"(?:\\[^]|[^"\\])*"|`(?:\\[^]|[^`\\])*`/y;

/** @type {Record<string, string>} */
const JS_ESCAPES = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** @param {string} quoted */
function stringValue(quoted) {
  return quoted.slice(1, -1).replace(/\\(?:u\{((?:10|0?[\da-fA-F])?[\da-fA-F]{1,4})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|([^]))/g, (_, point, unit, byte, char) =>
    char === undefined ? String.fromCodePoint(parseInt(point ?? unit ?? byte, 16)) : JS_ESCAPES[char] ?? char);
}

class ExpressionReader extends SourceReader {
  /**
   * @param {string} wanted
   * @returns {never}
   */
  expected(wanted) {
    throw new Error(`Expected ${wanted} at position ${this.at} of the locator`);
  }

  /**
   * @param {number} depth
   * @returns {Call[]}
   */
  chain(depth) {
    if (depth > DEEPEST_NESTING) this.expected('less nesting');
    // Agents copy locators out of the code that they were shown.
    this.take(/page\s*\./y);
    const calls = [];
    do calls.push(this.#call(depth));
    while (this.take(/\./y));
    return calls;
  }

  /** @param {number} depth */
  #call(depth) {
    /** @type {Call} */
    const call = { method: this.take(JS_NAME) || this.expected('a method'), args: [], options: new Map() };
    if (!this.take(/\(/y)) this.expected('"("');
    this.#items(/\)/y, () => {
      if (!this.take(/\{/y)) call.args.push(this.#literal(depth));
      else this.#items(/\}/y, () => this.#option(call, depth));
    });
    return call;
  }

  /**
   * @param {RegExp} closer
   * @param {() => void} readItem
   */
  #items(closer, readItem) {
    while (!this.take(closer)) {
      readItem();
      if (this.take(closer)) return;
      if (!this.take(/,/y)) this.expected(`"," or "${closer.source.slice(1)}"`);
    }
  }

  /**
   * @param {Call} call
   * @param {number} depth
   */
  #option(call, depth) {
    const name = this.take(JS_NAME) || stringValue(this.take(JS_STRING)) || this.expected('an option');
    if (!this.take(/:/y)) this.expected('":"');
    call.options.set(name, this.#literal(depth));
  }

  /**
   * @param {number} depth
   * @returns {Literal}
   */
  #literal(depth) {
    let text;
    if ((text = this.take(JS_STRING))) return stringValue(text);
    if ((text = this.take(REGEX_LITERAL))) return regexFromLiteral(text);
    if ((text = this.take(/-?\d+(?:\.\d+)?/y))) return Number(text);
    if ((text = this.take(/(?:true|false)\b/y))) return text === 'true';
    return this.chain(depth + 1);
  }
}

/** @param {string} source */
export function parseExpression(source) {
  const reader = new ExpressionReader(source);
  const calls = reader.chain(0);
  reader.take(/;?/y);
  if (source.slice(reader.at).trim()) reader.expected('the end');
  return calls;
}
