// Turns a value read from IndexedDB into JSON.
import { TYPED_ARRAYS, toBase64 } from './format.js';

/** @import { Encoded, Property, Tagged } from './format.js' */

/** Levels of a value that stay as JSON structure. Each takes up to three, and the server's parser stops at 128. */
const MAX_DEPTH = 24;
/** The format spells out every hole of an array. */
const MAX_HOLES = 100_000;

/** @param {object} value */
function classOf(value) {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

/**
 * Whether a value comes back from JSON unchanged, and so needs no encoding.
 * @param {any} value
 * @param {Set<object>} [seen]
 * @param {number} [depth]
 * @returns {boolean}
 */
export function isPlainJson(value, seen = new Set(), depth = 0) {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object') return typeof value === 'boolean';
  // Playwright takes a null at the top for an absent value.
  if (value === null) return depth > 0;
  if (depth === MAX_DEPTH || seen.has(value)) return false;
  seen.add(value);
  const keys = Object.keys(value);
  const plain = Array.isArray(value)
    ? keys.length === value.length && keys.every(key => isIndex(key, value))
    : classOf(value) === 'Object' && keys.every(key => key !== '__proto__' && key.isWellFormed());
  return plain && keys.every(key => isPlainJson(value[key], seen, depth + 1));
}

/**
 * @param {string} key
 * @param {unknown[]} array
 */
function isIndex(key, array) {
  return /^(0|[1-9]\d*)$/.test(key) && Number(key) < array.length;
}

/** Encodes one value, and throws on a part that cannot leave the browser. */
export class Encoder {
  /** @type {Map<object, number>} */
  #ids = new Map();
  #lastId = 0;

  /**
   * @param {any} value
   * @param {number} [depth]
   * @returns {Promise<Encoded>}
   */
  async encode(value, depth = 0) {
    if (typeof value !== 'object' || value === null) return this.#primitive(value);
    if (depth === MAX_DEPTH) {
      return { v: 'undefined', kind: 'deep', data: JSON.stringify(await this.encode(value, depth + 1)) };
    }
    const known = this.#ids.get(value);
    const id = known ?? ++this.#lastId;
    this.#ids.set(value, id);
    // Playwright resolves a `ref` to containers only, so these are written out each time.
    const leaf = await this.#leaf(value);
    if (leaf) return { ...leaf, id };
    return known ? { ref: id } : { ...(await this.#container(value, depth + 1)), id };
  }

  /**
   * @param {string | number | bigint | boolean | null | undefined} value
   * @returns {Encoded}
   */
  #primitive(value) {
    if (typeof value === 'bigint') return { bi: String(value) };
    if (typeof value === 'boolean') return value;
    if (typeof value === 'string') {
      // An array is the one stand-in that is still a valid and distinct key.
      return value.isWellFormed() ? value : { a: [JSON.stringify(value)], id: ++this.#lastId, kind: 'escaped' };
    }
    if (Object.is(value, -0)) return { v: '-0' };
    return typeof value === 'number' && Number.isFinite(value) ? value : { v: String(value) };
  }

  /**
   * @param {any} value
   * @returns {Promise<Tagged | undefined>}
   */
  async #leaf(value) {
    const kind = classOf(value);
    switch (kind) {
      case 'Date':
        return { d: value.toJSON() ?? 'Invalid Date' };
      case 'RegExp':
        return { r: { p: value.source, f: value.flags } };
      case 'Error':
        return { e: { n: value.name, m: value.message, s: String(value.stack ?? '') } };
      case 'ArrayBuffer':
        return { ab: { b: toBase64(value) } };
      case 'DataView':
      case 'Float16Array':
        return { ta: { k: 'ui8', b: toBase64(value) }, kind };
      case 'Boolean':
      case 'Number':
      case 'String':
      case 'BigInt':
        return { o: [], kind: 'boxed', data: this.#primitive(value.valueOf()) };
      case 'Blob':
      case 'File': {
        // These are the properties that a key path may name.
        const o = ['size', 'type', 'name', 'lastModified'].filter(k => k in value).map(k => ({ k, v: value[k] }));
        return { o, kind, data: toBase64(await value.arrayBuffer()) };
      }
      case 'CryptoKey':
        return { o: [], kind, data: await exportCryptoKey(value) };
    }
    for (const [k, type] of TYPED_ARRAYS) {
      if (type.name === kind) return { ta: { k, b: toBase64(value) } };
    }
    return undefined;
  }

  /**
   * @param {any} value
   * @param {number} depth
   * @returns {Promise<Tagged>}
   */
  async #container(value, depth) {
    if (Array.isArray(value)) return this.#array(value, depth);
    if (value instanceof Map) {
      const m = [];
      for (const [k, v] of value) m.push({ k: await this.encode(k, depth), v: await this.encode(v, depth) });
      return { m };
    }
    if (value instanceof Set) {
      const s = [];
      for (const item of value) s.push(await this.encode(item, depth));
      return { s };
    }
    if (classOf(value) !== 'Object') throw new Error(`a value of type ${classOf(value)}`);
    return { o: await this.#properties(value, Object.keys(value), depth) };
  }

  /**
   * @param {unknown[]} array
   * @param {number} depth
   * @returns {Promise<Tagged>}
   */
  async #array(array, depth) {
    const keys = Object.keys(array);
    if (array.length - keys.length > MAX_HOLES) throw new Error('a very sparse array');
    const a = [];
    for (const [index, item] of array.entries()) {
      a.push(index in array ? await this.encode(item, depth) : { v: 'undefined', kind: 'hole' });
    }
    const names = keys.filter(key => !isIndex(key, array));
    return names.length ? { a, named: await this.#properties(array, names, depth) } : { a };
  }

  /**
   * @param {any} owner
   * @param {string[]} names
   * @param {number} depth
   */
  async #properties(owner, names, depth) {
    /** @type {Property[]} */
    const properties = [];
    for (const name of names) {
      const v = await this.encode(owner[name], depth);
      properties.push(name.isWellFormed() ? { k: name, v } : { k: JSON.stringify(name), v, escaped: true });
    }
    return properties;
  }
}

/** @param {CryptoKey} key */
async function exportCryptoKey(key) {
  if (!key.extractable) throw new Error('a CryptoKey that is not extractable');
  const { name, hash, namedCurve, length } = /** @type {HmacKeyAlgorithm & EcKeyAlgorithm} */ (key.algorithm);
  const jwk = await crypto.subtle.exportKey('jwk', key);
  return { jwk, algorithm: { name, hash, namedCurve, length }, usages: key.usages };
}
