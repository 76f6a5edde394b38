// Runs the caller's JavaScript, and words the result as upstream does, whatever the page has done to its built-ins.
import { bare, getterOf, unbound } from './builtins.js';

const runGlobally = eval;
const { keys } = Object;
const { isArray } = Array;
const { stringify } = JSON;
const tagOf = unbound(Object.prototype.toString);
const timeOf = unbound(Date.prototype.getTime);
const isoOf = unbound(Date.prototype.toISOString);
const hrefOf = getterOf(URL.prototype, 'href');
const nodeTypeOf = getterOf(Node.prototype, 'nodeType');
const DOCUMENT_NODE = 9;
const errorCodeOf = getterOf(DOMException.prototype, 'code');
const isError = /** @type {any} */ (Error).isError ?? ((/** @type {unknown} */ value) => tagOf(value) === '[object Error]');
const WeakMapOfOurs = WeakMap;
const recall = unbound(WeakMap.prototype.get);
const remember = unbound(WeakMap.prototype.set);

/**
 * Built-in accessors throw for any other kind of object, from whichever frame. That tells kinds apart where
 * `instanceof` cannot.
 * @param {(value: any) => any} read
 * @param {unknown} value
 */
function attempt(read, value) {
  try {
    return read(value);
  } catch {
    return undefined;
  }
}

/**
 * What stands for an object that has no plain form. Plain data, which is most of any large result, is spared the tests.
 * @param {any} value
 */
function standIn(value) {
  if (attempt((view) => view.window, value) === value) return 'ref: <Window>';
  if (tagOf(value) === '[object Object]') return undefined;
  const nodeType = attempt(nodeTypeOf, value);
  if (nodeType) return nodeType === DOCUMENT_NODE ? 'ref: <Document>' : 'ref: <Node>';
  if (isError(value) || attempt(errorCodeOf, value) !== undefined) return bare({ name: value.name });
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

/**
 * @param {string} source a function or an expression
 * @param {Element | undefined} element
 * @param {number} limit Of a longer result, or a longer text that is thrown, only the length is given.
 * @returns {Promise<{ json?: string, length?: number, wasFunction?: boolean }>}
 */
export async function evaluate(source, element, limit) {
  try {
    // Indirect, so that the source sees the page's globals and none of our names. A trailing comment needs the break.
    const value = runGlobally(`(${source}\n)`);
    const wasFunction = typeof value === 'function';
    const json = asJson(await (wasFunction ? (element ? value(element) : value()) : value));
    return bare(json && json.length > limit ? { length: json.length } : { json, wasFunction });
  } catch (thrown) {
    const length = attempt((error) => (typeof error === 'string' ? error : error.message).length, thrown);
    if (length > limit) return bare({ length });
    throw thrown;
  }
}
