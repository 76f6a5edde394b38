// Writes a value that JSON would lose something of, such as `NaN`, a date or a cycle, in the notation of Node's console.
import { bare, getterOf, unbound } from './builtins.js';
import { attempt, hrefOf, isArray, isError, isoOf, keys, referenceTo, stringify, tagOf, timeOf } from './kinds.js';

const isSame = Object.is;
const isFiniteNumber = Number.isFinite;
const search = unbound(RegExp.prototype.exec);
const sourceOf = getterOf(RegExp.prototype, 'source');
const flagsOf = getterOf(RegExp.prototype, 'flags');
const typedArrayNameOf = getterOf(Object.getPrototypeOf(Int8Array.prototype), /** @type {any} */ (Symbol.toStringTag));
const includes = unbound(String.prototype.includes);
const slice = unbound(String.prototype.slice);
const replaceAll = unbound(String.prototype.replaceAll);
const IDENTIFIER = /^[A-Za-z_][A-Za-z_0-9]*$/;

/** @typedef {{ value: object, outer: Enclosing | undefined, label: number }} Enclosing An object that is being written. */

/** @param {string} text */
function quoted(text) {
  const json = stringify(text);
  if (includes(text, "'") && !includes(text, '"')) return json;
  return `'${replaceAll(replaceAll(slice(json, 1, -1), '\\"', '"'), "'", "\\'")}'`;
}

/**
 * The text of an object that is written whole, and not field by field.
 * @param {any} value
 */
function wholeText(value) {
  if (isArray(value) || tagOf(value) === '[object Object]') return undefined;
  if (isError(value)) return `${value.name}: ${value.message}`;
  const time = attempt(timeOf, value);
  if (time !== undefined) return time === time ? isoOf(value) : 'Invalid Date';
  const source = attempt(sourceOf, value);
  return source === undefined ? attempt(hrefOf, value) : `/${source}/${flagsOf(value)}`;
}

/**
 * @param {Enclosing | undefined} enclosing
 * @param {object} value
 */
function findEnclosing(enclosing, value) {
  while (enclosing && enclosing.value !== value) enclosing = enclosing.outer;
  return enclosing;
}

/**
 * Whether JSON has a form for all that is in a value.
 * @param {any} value
 * @param {Enclosing} [outer]
 * @returns {boolean}
 */
export function fitsJson(value, outer) {
  if (typeof value === 'number') return isFiniteNumber(value) && !isSame(value, -0);
  if (typeof value !== 'object') return typeof value === 'string' || typeof value === 'boolean';
  if (value === null || referenceTo(value)) return true;
  if (findEnclosing(outer, value) || wholeText(value) !== undefined || typedArrayNameOf(value)) return false;
  const enclosing = bare({ value, outer, label: 0 });
  const names = isArray(value) ? undefined : keys(value);
  for (let index = 0; index < (names ?? value).length; index++) {
    const field = attempt((object) => object[names ? names[index] : index], value);
    if (!fitsJson(field, enclosing)) return false;
  }
  return true;
}

/**
 * @param {any} value
 * @param {string} indent
 * @param {Enclosing | undefined} outer
 * @param {{ count: number }} cycles
 * @returns {string}
 */
function write(value, indent, outer, cycles) {
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function' || typeof value === 'symbol') return 'undefined';
  if (typeof value !== 'object' || value === null) return isSame(value, -0) ? '-0' : `${value}`;
  const reference = referenceTo(value);
  const whole = reference ? quoted(reference) : wholeText(value);
  if (whole !== undefined) return whole;
  const earlier = findEnclosing(outer, value);
  if (earlier) return `[Circular *${(earlier.label ||= ++cycles.count)}]`;

  const enclosing = bare({ value, outer, label: 0 });
  const typedName = typedArrayNameOf(value);
  const names = typedName || isArray(value) ? undefined : keys(value);
  // Such as a DOMRect, whose fields are all inherited.
  const described = names?.length === 0 ? attempt((object) => object.toJSON(), value) : undefined;
  if (described !== undefined && described !== value) return write(described, indent, enclosing, cycles);
  let fields = '';
  for (let index = 0; index < (names ?? value).length; index++) {
    const name = names?.[index];
    const key = name === undefined ? '' : `${search(IDENTIFIER, name) ? name : quoted(name)}: `;
    const field = attempt((object) => object[name ?? index], value);
    fields += `${index ? ',' : ''}\n${indent}  ${key}${write(field, `${indent}  `, enclosing, cycles)}`;
  }
  const body = fields && `${fields}\n${indent}`;
  const head = `${enclosing.label ? `<ref *${enclosing.label}> ` : ''}${typedName ? `${typedName}(${value.length}) ` : ''}`;
  return names ? `${head}{${body}}` : `${head}[${body}]`;
}

/** @param {unknown} value */
export function inspection(value) {
  return write(value, '', undefined, bare({ count: 0 }));
}
