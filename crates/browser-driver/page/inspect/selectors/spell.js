// Writes and reads the text arguments of selector steps.
import { regexFromLiteral, unquote } from './conditions.js';

/**
 * Escapes what would end the step early. The `u` and `v` flags forbid needless escapes.
 * @param {RegExp} pattern
 */
function spellPattern(pattern) {
  if (/[uv]/.test(pattern.flags)) return String(pattern);
  return String(pattern).replace(/\\[^]|(["'`]|>>)/g, (kept, special) => special ? special.replace(/./g, '\\$&') : kept);
}

/** @param {string} text */
export function doubleQuoted(text) {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}

/**
 * The body of a text or label step.
 * @param {string | RegExp} text
 * @param {boolean} exact
 */
export function spellText(text, exact) {
  return typeof text === 'string' ? JSON.stringify(text) + (exact ? 's' : 'i') : spellPattern(text);
}

/**
 * @param {string} name
 * @param {string | RegExp} value
 * @param {boolean} exact
 */
export function spellCondition(name, value, exact) {
  return `[${name}=${typeof value === 'string' ? doubleQuoted(value) + (exact ? 's' : 'i') : spellPattern(value)}]`;
}

/**
 * Reads the body of a text step. The internal engines quote as JSON and take a flag.
 * @param {string} body
 * @param {boolean} internal
 * @returns {{ text: string | RegExp, exact: boolean }}
 */
export function readText(body, internal) {
  if (body.startsWith('/') && body.lastIndexOf('/') > 0) return { text: regexFromLiteral(body), exact: false };
  const [, json, flag] = (internal && /^("[^]*")([is]?)$/.exec(body)) || [];
  if (json) return { text: JSON.parse(json), exact: flag !== 'i' };
  return /^(["'])[^]*\1$/.test(body) ? { text: unquote(body), exact: true } : { text: body, exact: false };
}
