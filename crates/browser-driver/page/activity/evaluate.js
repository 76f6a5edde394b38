// Runs the caller's JavaScript, and words the result as upstream does, whatever the page has done to its built-ins.
import { bare, unbound } from './builtins.js';
import { fitsJson, inspection } from './inspection.js';
import { attempt, hrefOf, isArray, isError, isoOf, keys, referenceTo, stringify, tagOf, timeOf } from './kinds.js';

const runGlobally = eval;
const textOf = String;
const WeakMapOfOurs = WeakMap;
const recall = unbound(WeakMap.prototype.get);
const remember = unbound(WeakMap.prototype.set);

/**
 * What stands for an object that has no plain form. Plain data, which is most of any large result, is spared the tests.
 * @param {any} value
 */
function standIn(value) {
  const reference = referenceTo(value);
  if (reference || tagOf(value) === '[object Object]') return reference;
  if (isError(value)) return bare({ name: value.name });
  const time = attempt(timeOf, value);
  if (time !== undefined) return time === time ? isoOf(value) : null;
  return attempt(hrefOf, value);
}

/**
 * A copy that inherits nothing, so that no `toJSON` of the page has a say in how it is written.
 * @param {any} value
 * @param {WeakMap<object, unknown>} copies keeps a cycle a cycle, which is then refused by name
 * @returns {unknown}
 */
function plainCopy(value, copies) {
  if (typeof value === 'bigint') throw 'Do not know how to serialize a BigInt';
  if (typeof value === 'function') return undefined;
  if (typeof value !== 'object' || value === null) return value;
  const known = recall(copies, value) ?? (isArray(value) ? undefined : standIn(value));
  if (known !== undefined) return known;
  /** @type {any} */
  const copy = bare(isArray(value) ? [] : {});
  remember(copies, value, copy);
  if (isArray(value)) {
    for (let index = 0; index < value.length; index++) copy[index] = plainCopy(value[index], copies);
    return copy;
  }
  const names = keys(value);
  // Such as a DOMRect, whose fields are all inherited.
  const described = names.length ? undefined : attempt((object) => object.toJSON(), value);
  if (described !== undefined && described !== value) return plainCopy(described, copies);
  for (let index = 0; index < names.length; index++) {
    const name = names[index];
    const field = attempt((object) => object[name], value);
    copy[name] = name === 'toJSON' && typeof field === 'function' ? bare({}) : plainCopy(field, copies);
  }
  return copy;
}

/** @param {unknown} result */
function asJson(result) {
  const copy = plainCopy(result, new WeakMapOfOurs());
  try {
    return stringify(copy, null, 2);
  } catch (error) {
    throw /** @type {Error} */ (error).message;
  }
}

/** @typedef {'json' | 'string' | 'default'} Format */

/**
 * The result as JSON where it has that form, and as the text that is shown where that differs.
 * @param {any} result
 * @param {Format} format
 * @returns {{ json?: string, text?: string }}
 */
function worded(result, format) {
  if (format === 'json' || (format === 'default' && fitsJson(result))) return bare({ json: asJson(result) });
  if (format === 'default') return bare({ json: attempt(asJson, result), text: inspection(result) });
  const isOpaque = typeof result === 'function' || typeof result === 'symbol';
  const reference = typeof result === 'object' && result !== null ? referenceTo(result) : undefined;
  const text = reference ?? textOf(isOpaque ? undefined : result);
  return bare({ json: stringify(text), text });
}

/**
 * @param {string} source a function or an expression
 * @param {Element | undefined} element
 * @param {number} limit Of a longer result, or a longer text that is thrown, only the length is given.
 * @param {Format} format
 * @returns {Promise<{ json?: string, text?: string, length?: number, wasFunction?: boolean }>}
 */
export async function evaluate(source, element, limit, format) {
  try {
    // Indirect, so that the source sees the page's globals and none of our names. A trailing comment needs the break.
    const value = runGlobally(`(${source}\n)`);
    const wasFunction = typeof value === 'function';
    const { json, text } = worded(await (wasFunction ? (element ? value(element) : value()) : value), format);
    const length = (text ?? json ?? '').length;
    return bare(length > limit ? { length } : { json, text, wasFunction });
  } catch (thrown) {
    const length = attempt((error) => (typeof error === 'string' ? error : error.message).length, thrown);
    if (length > limit) return bare({ length });
    throw thrown;
  }
}
