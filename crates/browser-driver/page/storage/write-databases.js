// Replaces an origin's IndexedDB databases with saved ones.
import { Decoder } from './decode.js';
import { reasonOf } from './format.js';
import { BLOCKED_MS, resultOf, unlessBlocked } from './requests.js';

/** @import { Encoded, SavedDatabase, SavedStore } from './format.js' */
/** @typedef {{ layout: SavedStore, rows: { key: any, value: unknown }[] }} DecodedStore */

/** Longer than a read waits, because deleting a large database takes time even when nothing blocks it. */
const DELETE_MS = 5 * BLOCKED_MS;

/** @param {SavedDatabase[]} databases */
export async function replaceDatabases(databases) {
  // Decode first, so that a value we cannot read fails while the old databases are still there.
  const decoded = await Promise.all(databases.map(({ name, stores }) => naming(name, decodeStores(stores))));
  for (const { name = '' } of await indexedDB.databases()) {
    await naming(name, unlessBlocked(resultOf(indexedDB.deleteDatabase(name)), DELETE_MS));
  }
  await Promise.all(databases.map(({ name, version }, at) => naming(name, createDatabase(name, version, decoded[at]))));
}

/**
 * Puts the database's name in front of a failure.
 * @template T
 * @param {string} name
 * @param {Promise<T>} work
 */
function naming(name, work) {
  return work.catch(cause => {
    throw new Error(`IndexedDB "${name}": ${reasonOf(cause)}`, { cause });
  });
}

/** @param {SavedStore[]} stores */
async function decodeStores(stores) {
  /** @type {DecodedStore[]} */
  const decoded = [];
  for (const layout of stores) {
    const rows = [];
    for (const { key, keyEncoded, value, valueEncoded } of layout.records) {
      rows.push({ key: await decodeField(key, keyEncoded), value: await decodeField(value, valueEncoded) });
    }
    decoded.push({ layout, rows });
  }
  return decoded;
}

/**
 * @param {unknown} plain
 * @param {Encoded | undefined} encoded
 */
function decodeField(plain, encoded) {
  return encoded === undefined ? plain : new Decoder().decode(encoded);
}

/**
 * Writes layout and records in the one upgrade transaction, so that no page ever sees the database half filled.
 * @param {string} name
 * @param {number} version
 * @param {DecodedStore[]} stores
 */
async function createDatabase(name, version, stores) {
  const request = indexedDB.open(name, version);
  /** @type {unknown} The request itself only ever reports that the upgrade was aborted. */
  let cause;
  request.onupgradeneeded = () => {
    const transaction = /** @type {IDBTransaction} */ (request.transaction);
    transaction.onabort = () => (cause ??= transaction.error);
    try {
      for (const store of stores) fillStore(request.result, store);
    } catch (error) {
      cause = error;
      transaction.abort();
    }
  };
  const database = await resultOf(request).catch(error => Promise.reject(cause ?? error));
  database.close();
}

/**
 * @param {IDBDatabase} database
 * @param {DecodedStore} decoded
 */
function fillStore(database, { layout, rows }) {
  const keyPath = layout.keyPathArray ?? layout.keyPath;
  const store = database.createObjectStore(layout.name, { keyPath, autoIncrement: layout.autoIncrement });
  for (const { name, keyPathArray, keyPath = '', multiEntry, unique } of layout.indexes) {
    store.createIndex(name, keyPathArray ?? keyPath, { multiEntry, unique });
  }
  for (const { key, value } of rows) store.put(value, key);
}
