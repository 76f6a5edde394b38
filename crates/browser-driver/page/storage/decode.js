// Turns JSON written by the encoder, or by Playwright, back into a value for IndexedDB.
import { TYPED_ARRAYS, fromBase64 } from './format.js';

/** @import { Encoded, Property, Tagged } from './format.js' */

const ERROR_TYPES = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/** Decodes one value. */
export class Decoder {
  /** @type {Map<number | undefined, unknown>} */
  #objects = new Map();

  /**
   * @param {Encoded} encoded
   * @returns {Promise<any>}
   */
  async decode(encoded) {
    if (typeof encoded !== 'object' || encoded === null) return encoded;
    const id = encoded.ref ?? encoded.id;
    if (id && this.#objects.has(id)) return this.#objects.get(id);
    const value = await (encoded.kind ? this.#extension(encoded) : this.#standard(encoded));
    this.#objects.set(id, value);
    return value;
  }

  /** @param {Tagged} tagged */
  #standard(tagged) {
    const { v, bi, d, r, e, ta, ab } = tagged;
    if (v === 'undefined') return undefined;
    if (v !== undefined) return v === 'null' ? null : Number(v);
    if (bi !== undefined) return BigInt(bi);
    if (d !== undefined) return new Date(d ?? NaN);
    if (r) return new RegExp(r.p, r.f);
    if (e) return Object.assign(new (ERROR_TYPES.find(type => type.name === e.n) ?? Error)(e.m), { stack: e.s });
    if (ab) return fromBase64(ab.b);
    const typedArray = ta && TYPED_ARRAYS.get(ta.k);
    return typedArray ? Reflect.construct(typedArray, [fromBase64(ta.b)]) : this.#container(tagged);
  }

  /**
   * Each container is registered while still empty, because its members may refer to it.
   * @param {Tagged} tagged
   */
  async #container({ id, a, named = [], m, s, o }) {
    if (a) {
      const array = new Array(a.length);
      this.#objects.set(id, array);
      for (const [index, item] of a.entries()) {
        if (typeof item !== 'object' || item?.kind !== 'hole') array[index] = await this.decode(item);
      }
      await this.#define(array, named);
      return array;
    }
    if (m) {
      const map = new Map();
      this.#objects.set(id, map);
      for (const { k, v } of m) map.set(await this.decode(k), await this.decode(v));
      return map;
    }
    if (s) {
      const set = new Set();
      this.#objects.set(id, set);
      for (const item of s) set.add(await this.decode(item));
      return set;
    }
    if (!o) throw new Error('a value is in no known encoding');
    const object = {};
    this.#objects.set(id, object);
    await this.#define(object, o);
    return object;
  }

  /**
   * @param {object} owner
   * @param {Property[]} properties
   */
  async #define(owner, properties) {
    for (const { k, v, escaped } of properties) {
      // Assigning to `__proto__` would set the prototype.
      const descriptor = { value: await this.decode(v), enumerable: true, writable: true, configurable: true };
      Object.defineProperty(owner, escaped ? JSON.parse(k) : k, descriptor);
    }
  }

  /** @param {Tagged} tagged */
  async #extension({ kind, data, a = [], o = [], ta }) {
    switch (kind) {
      case 'escaped':
        return JSON.parse(String(a[0]));
      case 'deep':
        return this.decode(JSON.parse(data));
      case 'boxed':
        return Object(await this.decode(data));
      case 'DataView':
        return new DataView(fromBase64(ta?.b ?? ''));
      case 'Float16Array':
        return new Float16Array(fromBase64(ta?.b ?? ''));
      case 'Blob':
      case 'File': {
        const { name, ...options } = Object.fromEntries(o.map(({ k, v }) => [k, v]));
        const parts = [fromBase64(data)];
        return kind === 'File' ? new File(parts, String(name), options) : new Blob(parts, options);
      }
      case 'CryptoKey':
        return crypto.subtle.importKey('jwk', data.jwk, data.algorithm, true, data.usages);
      default:
        throw new Error(`a value is of the unknown kind "${kind}"`);
    }
  }
}
