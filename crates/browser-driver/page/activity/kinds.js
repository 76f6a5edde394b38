// Tells the kinds of objects apart, whatever the page has done to its built-ins, and from whichever frame they come.
import { getterOf, unbound } from './builtins.js';

export const { keys } = Object;
export const { isArray } = Array;
export const { stringify } = JSON;
export const tagOf = unbound(Object.prototype.toString);
export const timeOf = unbound(Date.prototype.getTime);
export const isoOf = unbound(Date.prototype.toISOString);
export const hrefOf = getterOf(URL.prototype, 'href');
const nodeTypeOf = getterOf(Node.prototype, 'nodeType');
const DOCUMENT_NODE = 9;
const errorCodeOf = getterOf(DOMException.prototype, 'code');
const isPlainError = /** @type {any} */ (Error).isError ?? ((/** @type {unknown} */ value) => tagOf(value) === '[object Error]');

/**
 * Built-in accessors throw for any other kind of object. That tells kinds apart where `instanceof` cannot.
 * @param {(value: any) => any} read
 * @param {unknown} value
 */
export function attempt(read, value) {
  try {
    return read(value);
  } catch {
    return undefined;
  }
}

/** @param {unknown} value */
export function isError(value) {
  return isPlainError(value) || attempt(errorCodeOf, value) !== undefined;
}

/**
 * The text that stands for a window or a node.
 * @param {object} value
 */
export function referenceTo(value) {
  if (attempt((view) => view.window, value) === value) return 'ref: <Window>';
  const nodeType = tagOf(value) === '[object Object]' ? undefined : attempt(nodeTypeOf, value);
  if (!nodeType) return undefined;
  return nodeType === DOCUMENT_NODE ? 'ref: <Document>' : 'ref: <Node>';
}
