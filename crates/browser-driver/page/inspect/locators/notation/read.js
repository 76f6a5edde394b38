// Reads a locator as calls. The four languages do not contradict each other, so one grammar takes them all, and the
// caller need not say which it is. Nothing is evaluated.
import { REGEX_LITERAL, regexFromLiteral } from '../../selectors/conditions.js';
import { DEEPEST_NESTING } from '../../selectors/css-parse.js';
import { SourceReader } from '../../source-reader.js';
import { LANGUAGES, PORTABLE_FLAGS, recase } from './languages.js';
/** @import { Call, Options, Value } from './methods.js' */

const IDENTIFIER = /[A-Za-z_$][\w$]*/y;
const QUOTED = /@"(?:""|[^"])*"|r?(?:'(?:\\[^]|[^'\\])*'|"(?:\\[^]|[^"\\])*")|`(?:\\[^]|[^`\\])*`/y;
const STRING_ESCAPE = /\\(?:u\{((?:10|0?[\da-fA-F])?[\da-fA-F]{1,4})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|U(00(?:10|0[\da-fA-F])[\da-fA-F]{4})|([^]))/g;

/**
 * @param {string} literal
 * @param {boolean} keepUnknown Python leaves the backslash of an escape that it does not know, as in `"\d"`.
 */
function textOfLiteral(literal, keepUnknown) {
  if (literal[0] === '@') return literal.slice(2, -1).replaceAll('""', '"');
  if (literal[0] === 'r') return literal.slice(2, -1);
  return literal.slice(1, -1).replace(STRING_ESCAPE, (escape, point, unit, byte, wide, char) => {
    if (char === undefined) return String.fromCodePoint(parseInt(point ?? unit ?? byte ?? wide, 16));
    return '\b\f\n\r\t\v'['bfnrtv'.indexOf(char)] ?? (keepUnknown && !`\\'"`.includes(char) ? escape : char);
  });
}

class LocatorReader extends SourceReader {
  #depth = 0;
  /** Only Python's names have underscores. */
  #inPython = false;

  /**
   * @param {RegExp} pattern
   * @param {string} what
   */
  need(pattern, what) {
    const text = this.take(pattern);
    if (!text) throw new Error(`Expected ${what} at position ${this.at} of the locator`);
    return text;
  }

  /** @returns {Call[]} */
  chain() {
    if (++this.#depth > DEEPEST_NESTING) this.need(/(?!)/y, 'less nesting');
    // Agents copy locators out of the code that they were shown.
    this.take(/[Pp]age\s*\./y);
    const calls = [];
    do {
      const name = this.need(IDENTIFIER, 'a method');
      this.#inPython ||= name.includes('_');
      /** @type {Call & { options: Options }} */
      const call = { method: recase(name, 'camel'), options: Object.create(null) };
      if (this.take(/\(/y)) this.#until(/\)/y, () => this.#argument(call));
      calls.push(call);
    } while (this.take(/\./y));
    this.#depth--;
    return calls;
  }

  /**
   * @param {RegExp} closer
   * @param {() => void} readItem
   */
  #until(closer, readItem) {
    for (let first = true; !this.take(closer); first = false) {
      if (!first) this.need(/,/y, `"," or "${closer.source.slice(1)}"`);
      if (!first && this.take(closer)) return;
      readItem();
    }
  }

  /** @param {Call & { options: Options }} call */
  #argument(call) {
    /** @param {string} name */
    const readOption = name => {
      call.options[recase(name, 'camel').replace(/Regex$/, '')] = this.#value();
    };
    const keyword = this.take(/\w+(?=\s*=)/y);
    if (keyword) {
      this.take(/=/y);
      return readOption(keyword);
    }
    const constructed = this.take(/new\b\s*(?:[\w.]*Options\s*(?:\(\s*\))?|\(\s*\))/y);
    if (this.take(/\{/y)) {
      return this.#until(/\}/y, () => {
        const name = textOfLiteral(this.take(QUOTED), false) || this.need(IDENTIFIER, 'an option');
        this.need(/[:=]/y, '":"');
        readOption(name);
      });
    }
    if (!constructed) {
      if (call.value !== undefined) throw new Error(`${call.method}() takes no second argument`);
      call.value = this.#value();
    }
    while (constructed && this.take(/\.\s*set/y)) {
      const name = this.need(IDENTIFIER, 'an option');
      this.need(/\(/y, '"("');
      readOption(name);
      this.need(/\)/y, '")"');
    }
  }

  /** @returns {Value} */
  #value() {
    let text;
    if ((text = this.take(QUOTED))) return textOfLiteral(text, this.#inPython);
    if ((text = this.take(REGEX_LITERAL))) return regexFromLiteral(text);
    if ((text = this.take(/-?\d+(?:\.\d+)?/y))) return Number(text);
    if ((text = this.take(/(?:[Tt]rue|[Ff]alse)\b/y))) return text.length === 4;
    if (this.take(/AriaRole\s*\./y)) return this.need(IDENTIFIER, 'a role').toLowerCase();
    if ((text = this.take(/(?:re\.compile|Pattern\.compile|new\s+Reg(?:ex|Exp))\s*\(/y))) return this.#pattern(text.startsWith('re.'));
    return this.chain();
  }

  /**
   * The arguments of a call that builds a regular expression.
   * @param {boolean} inPython
   */
  #pattern(inPython) {
    const source = textOfLiteral(this.need(QUOTED, 'a string'), inPython);
    let flags = '';
    if (this.take(/,\s*(?:flags\s*=)?/y)) {
      do flags += textOfLiteral(this.take(QUOTED), false) || this.#flag();
      while (this.take(/\|/y));
    }
    this.need(/\)/y, '")"');
    return new RegExp(source, [...new Set(flags)].join(''));
  }

  #flag() {
    const constant = this.need(/\w+\.\w+/y, 'a flag');
    const index = [...Object.values(LANGUAGES).map(({ flags }) => flags), ['re.I', 're.M', 're.S']]
      .map(constants => constants.indexOf(constant)).find(found => found >= 0);
    if (index === undefined) throw new Error(`The flag ${constant} is not supported`);
    return PORTABLE_FLAGS[index];
  }
}

/** @param {string} source */
export function readCalls(source) {
  const reader = new LocatorReader(source);
  const calls = reader.chain();
  reader.take(/;?\s*/y);
  if (reader.at < source.length) reader.need(/(?!)/y, 'the end');
  return calls;
}
