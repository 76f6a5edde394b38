// Bodies of the form `button[name="Save"i][pressed]`, as the role, attribute and test id engines take them.
import { SourceReader } from '../source-reader.js';
import { messageOf } from '../strings.js';

/**
 * @typedef {object} Condition
 * @property {string} name
 * @property {string} operator Empty for a bare `[name]`.
 * @property {string | boolean | RegExp} value
 * @property {boolean} exact False with the `i` flag.
 */

const CONDITION_WORD = /[\w\-\u0080-\uffff]*/y;
const CONDITION_STRING = /"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'/y;
export const REGEX_LITERAL = /\/(?:\\[^]|\[(?:\\[^]|[^\]\\])*\]|[^/\\[])*\/[dgimsuvy]*/y;

/**
 * The expression for text of the form `/source/flags`.
 * @param {string} literal
 */
export function regexFromLiteral(literal) {
  const end = literal.lastIndexOf('/');
  return new RegExp(literal.slice(1, end), literal.slice(end + 1));
}

/**
 * Takes off the quotes, and the backslash of each escape.
 * @param {string} quoted
 */
export function unquote(quoted) {
  return quoted.slice(1, -1).replace(/\\([^])/g, '$1');
}

class ConditionReader extends SourceReader {
  /**
   * @param {string} [during]
   * @returns {never}
   */
  fail(during) {
    const { source, at } = this;
    if (at >= source.length) throw new Error(`Unexpected end of selector while parsing selector \`${source}\``);
    throw this.error(` - unexpected symbol "${source[at]}" at position ${at}${during ? ` during parsing ${during}` : ''}`);
  }

  /** @param {string} detail */
  error(detail) {
    return new Error(`Error while parsing selector \`${this.source}\`${detail}`);
  }

  /** @returns {Condition} */
  condition() {
    const name = unquote(this.take(CONDITION_STRING)) || this.take(/[\w.\-\u0080-\uffff]*/y) || this.fail('property path');
    if (this.take(/\]/y)) return { name, operator: '', value: true, exact: false };
    const operator = this.take(/[*^$|~]?=/y);
    if (!operator) {
      this.take(/[^]{1,2}/y);
      this.fail('operator');
    }
    const { value, exact } = this.#value();
    if (!this.take(/\]/y)) this.fail('attribute value');
    if (operator === '=' || typeof value === 'string') return { name, operator, value, exact };
    throw this.error(` - cannot use ${operator} in attribute with ${value instanceof RegExp ? 'regular expression' : `non-string matching value - ${value}`}`);
  }

  #value() {
    const quoted = this.take(CONDITION_STRING);
    if (quoted) return { value: unquote(quoted), exact: this.take(/[is]/iy).toLowerCase() !== 'i' };
    const literal = this.take(REGEX_LITERAL);
    try {
      if (literal) return { value: regexFromLiteral(literal), exact: true };
    } catch (error) {
      throw this.error(`: ${messageOf(error)}`);
    }
    // A string or pattern that is never closed runs to the end.
    if (this.take(/["'/][^]*/y)) this.fail();
    const word = this.take(/[\w+.\-\u0080-\uffff]*/y);
    return { value: word === 'true' || word === 'false' ? word === 'true' : word, exact: true };
  }
}

/** @param {string} body */
export function parseConditions(body) {
  const reader = new ConditionReader(body);
  const subject = reader.take(CONDITION_WORD);
  const conditions = [];
  while (reader.take(/\[/y)) conditions.push(reader.condition());
  if (reader.at < body.length) reader.fail();
  if (!subject && !conditions.length) throw reader.error(' - selector cannot be empty');
  return { subject, conditions };
}
