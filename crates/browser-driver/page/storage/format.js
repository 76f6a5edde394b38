// Playwright's storage-state format, and the helpers that writing and reading it share.

/**
 * @typedef {object} StorageItem
 * @property {string} name
 * @property {string} value
 * @property {string} [escaped] `[name, value]` as JSON text, present when either has a lone surrogate.
 *
 * @typedef {{ keyPath?: string, keyPathArray?: string[] }} KeyPath
 * @typedef {{ key?: unknown, keyEncoded?: Encoded, value?: unknown, valueEncoded?: Encoded }} SavedRecord
 * @typedef {KeyPath & { name: string, multiEntry: boolean, unique: boolean }} SavedIndex
 * @typedef {KeyPath & { name: string, autoIncrement: boolean, records: SavedRecord[], indexes: SavedIndex[] }} SavedStore
 * @typedef {{ name: string, version: number, stores: SavedStore[] }} SavedDatabase
 * @typedef {{ localStorage?: StorageItem[], sessionStorage?: StorageItem[], indexedDB?: SavedDatabase[] }} OriginState
 *
 * @typedef {boolean | number | string | Tagged} Encoded
 * @typedef {{ k: string, v: Encoded, escaped?: boolean }} Property
 */

/**
 * A value that JSON cannot hold. The short fields are Playwright's, and it ignores the others. A value that it
 * has no form for carries a `kind`, beside short fields that give Playwright the nearest thing it can store.
 * @typedef {object} Tagged
 * @property {number} [id] Names an object, so that it can appear again.
 * @property {number} [ref]
 * @property {string} [v] A constant, by name.
 * @property {string} [bi]
 * @property {string | null} [d]
 * @property {{ p: string, f: string }} [r]
 * @property {{ n: string, m: string, s: string }} [e]
 * @property {{ k: string, b: string }} [ta]
 * @property {{ b: string }} [ab]
 * @property {Encoded[]} [a]
 * @property {Property[]} [o]
 * @property {{ k: Encoded, v: Encoded }[]} [m]
 * @property {Encoded[]} [s]
 * @property {string} [kind]
 * @property {any} [data] What the `kind` needs beyond the short fields.
 * @property {Property[]} [named] An array's properties that are not indexes.
 */

/** Playwright's code for each typed array. */
export const TYPED_ARRAYS = new Map(
  Object.entries({
    i8: Int8Array,
    ui8: Uint8Array,
    ui8c: Uint8ClampedArray,
    i16: Int16Array,
    ui16: Uint16Array,
    i32: Int32Array,
    ui32: Uint32Array,
    f32: Float32Array,
    f64: Float64Array,
    bi64: BigInt64Array,
    bui64: BigUint64Array,
  }),
);

/** @param {ArrayBuffer | ArrayBufferView} source */
export function toBase64(source) {
  const bytes = ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
  // A call takes only so many arguments.
  const chunk = 0x4000;
  let binary = '';
  for (let start = 0; start < bytes.length; start += chunk) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + chunk));
  }
  return btoa(binary);
}

/** @param {string} text */
export function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes.buffer;
}

/** @param {unknown} error */
export function reasonOf(error) {
  return error instanceof Error ? error.message || error.name : String(error);
}
