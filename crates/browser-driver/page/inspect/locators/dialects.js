// How each language spells a call. Methods and options are named as in JavaScript.

/** A nested locator, already spelled. */
export class Spelled {
  /** @param {string} code */
  constructor(code) {
    this.code = code;
  }
}

/** @typedef {string | number | boolean | RegExp | Spelled} Argument */
/** @typedef {[string, Argument][]} Options */

/**
 * @typedef {object} Dialect
 * @property {string} quote
 * @property {(pattern: RegExp) => string} pattern
 * @property {(method: string) => string} method
 * @property {(role: string) => Argument} role
 * @property {(options: Options, spell: (value: Argument) => string, type: string) => string} options
 * @property {boolean} hasProperties Whether `first` and the like go without brackets.
 * @property {[string, string]} booleans False and true.
 */

/**
 * @param {string} text
 * @param {string} quote
 */
export function stringLiteral(text, quote) {
  const json = JSON.stringify(text);
  if (quote === '"') return json;
  return `'${json.slice(1, -1).replace(/\\.|'/g, piece => piece === "'" ? "\\'" : piece === '\\"' ? '"' : piece)}'`;
}

/** @param {string} name */
export function capitalized(name) {
  return name.slice(0, 1).toUpperCase() + name.slice(1);
}

/** @param {string} name */
function snakeCased(name) {
  return name.replace(/(?<=[a-z\d])[A-Z]/g, '_$&').toLowerCase();
}

/**
 * Quotes were escaped only for the selector's sake.
 * @param {RegExp} pattern
 */
function plainSource(pattern) {
  return pattern.source.replace(/\\([^])/g, (escape, char) => '"\'`'.includes(char) ? char : escape);
}

/**
 * @param {RegExp} pattern
 * @param {string} owner
 * @param {string[]} names The constants for the flags i, m and s.
 */
function flagArgument(pattern, owner, names) {
  const flags = names.filter((_, index) => pattern.flags.includes('ims'[index])).map(name => `${owner}.${name}`);
  return flags.length ? `, ${flags.join(' | ')}` : '';
}

/** @type {Record<string, Dialect>} */
export const DIALECTS = {
  javascript: {
    quote: "'",
    pattern: pattern => `/${plainSource(pattern)}/${pattern.flags}`,
    method: method => method,
    role: role => role,
    options: (options, spell) => `{ ${options.map(([name, value]) => `${name}: ${spell(value)}`).join(', ')} }`,
    hasProperties: false,
    booleans: ['false', 'true'],
  },
  python: {
    quote: '"',
    pattern: pattern => `re.compile(r"${plainSource(pattern).replace('\\/', '/').replaceAll('"', '\\"')}"${flagArgument(pattern, 're', ['IGNORECASE', 'MULTILINE', 'DOTALL'])})`,
    method: method => method === 'and' || method === 'or' ? `${method}_` : snakeCased(method),
    role: role => role,
    options: (options, spell) => options.map(([name, value]) => `${snakeCased(name)}=${spell(value)}`).join(', '),
    hasProperties: true,
    booleans: ['False', 'True'],
  },
  java: {
    quote: '"',
    pattern: pattern => `Pattern.compile(${JSON.stringify(plainSource(pattern))}${flagArgument(pattern, 'Pattern', ['CASE_INSENSITIVE', 'MULTILINE', 'DOTALL'])})`,
    method: method => method,
    role: role => new Spelled(`AriaRole.${snakeCased(role).toUpperCase()}`),
    options: (options, spell, type) => `new ${type}()${options.map(([name, value]) => `.set${capitalized(name)}(${spell(value)})`).join('')}`,
    hasProperties: false,
    booleans: ['false', 'true'],
  },
  csharp: {
    quote: '"',
    pattern: pattern => `new Regex(${JSON.stringify(plainSource(pattern))}${flagArgument(pattern, 'RegexOptions', ['IgnoreCase', 'Multiline', 'Singleline'])})`,
    method: capitalized,
    role: role => new Spelled(`AriaRole.${capitalized(role)}`),
    options: (options, spell) => `new() { ${options.map(([name, value]) => `${capitalized(name)}${value instanceof RegExp ? 'Regex' : ''} = ${spell(value)}`).join(', ')} }`,
    hasProperties: true,
    booleans: ['false', 'true'],
  },
};
