// Writes calls as code, by filling in a language's templates.
import { Chain } from '../../selectors/steps.js';
import { LANGUAGES, PORTABLE_FLAGS, recase } from './languages.js';
import { callsOfSteps } from './methods.js';
/** @import { Language } from './languages.js' */
/** @import { Call, Value } from './methods.js' */

/**
 * @param {string} template
 * @param {string} part
 * @param {string} [name]
 */
function fillIn(template, part, name = '') {
  return template.replace(/[%@]/g, mark => mark === '%' ? part : name);
}

/**
 * @param {RegExp} pattern
 * @param {Language} language
 */
function patternCode({ source, flags }, language) {
  // Quotes were escaped only for the selector's sake.
  const plain = source.replace(/\\(?:(["'`])|[^])/g, (escape, quote) => quote ?? escape);
  if (!language.pattern) return `/${plain}/${flags}`;
  const text = language === LANGUAGES.python ? `"${plain.replace('\\/', '/').replaceAll('"', '\\"')}"` : JSON.stringify(plain);
  const constants = language.flags.filter((_, index) => flags.includes(PORTABLE_FLAGS[index])).join(' | ');
  return fillIn(language.pattern, constants ? `${text}, ${constants}` : text);
}

/**
 * @param {Value} value
 * @param {Language} language
 * @returns {string}
 */
function valueCode(value, language) {
  if (Array.isArray(value)) return chainCode(value, language);
  if (value instanceof RegExp) return patternCode(value, language);
  if (typeof value !== 'string') return language === LANGUAGES.python ? recase(String(value), 'pascal') : String(value);
  const json = JSON.stringify(value);
  if (language !== LANGUAGES.javascript) return json;
  return `'${json.slice(1, -1).replace(/\\(?:(")|.)/g, (escape, quote) => quote ?? escape).replaceAll("'", "\\'")}'`;
}

/**
 * @param {Call[]} calls
 * @param {Language} language
 */
function chainCode(calls, language) {
  const { casing, role } = language;
  // Java names the class of a method's options after the class that has the method.
  let receiver = 'Page';
  return calls.map(({ method, value, options = {} }) => {
    const parts = [];
    if (role && method === 'getByRole') parts.push(fillIn(role, casing === 'pascal' ? recase(String(value), casing) : String(value).toUpperCase()));
    else if (value !== undefined) parts.push(valueCode(value, language));

    const settings = Object.entries(options).map(([name, setting]) => {
      const suffix = language === LANGUAGES.csharp && setting instanceof RegExp ? 'Regex' : '';
      return fillIn(language.option, valueCode(setting, language), recase(name, language === LANGUAGES.java ? 'pascal' : casing) + suffix);
    });
    if (settings.length) parts.push(fillIn(language.options, settings.join(language.between ?? ', '), `${receiver}.${recase(method, 'pascal')}Options`));
    receiver = method === 'contentFrame' ? 'FrameLocator' : 'Locator';

    const isKeyword = language === LANGUAGES.python && (method === 'and' || method === 'or');
    const name = isKeyword ? `${method}_` : recase(method, casing);
    return parts.length || !language.properties ? `${name}(${parts.join(', ')})` : name;
  }).join('.');
}

/**
 * A selector that no calls can express is shown as it is.
 * @param {string} selector
 * @param {string} language
 */
export function renderLocator(selector, language) {
  if (!Object.hasOwn(LANGUAGES, language)) throw new Error(`Unknown language "${language}"`);
  try {
    return chainCode(callsOfSteps(new Chain(selector).steps), LANGUAGES[language]);
  } catch {
    return selector;
  }
}
