// Reads an origin's IndexedDB databases beside a live page, which must not notice.
import { Encoder, isPlainJson } from './encode.js';
import { reasonOf } from './format.js';
import { BLOCKED_MS, resultOf, unlessBlocked } from './requests.js';

/** @import { KeyPath, SavedDatabase, SavedRecord, SavedStore } from './format.js' */
/** @typedef {{ layout: Omit<SavedStore, 'records'>, keys: IDBValidKey[], values: unknown[] }} RawStore */

/**
 * Reads every database. `unread` names those that exist but could not be read this time.
 * @param {string[]} skipped Gains a line for whatever is left out.
 */
export async function readDatabases(skipped) {
  /** @type {string[]} */
  const unread = [];
  const listed = await unlessBlocked(indexedDB.databases(), BLOCKED_MS);
  const names = listed.map(({ name = '' }) => name).sort();
  const databases = await Promise.all(
    names.map(name =>
      readDatabase(name, skipped).catch(error => {
        skipped.push(`IndexedDB "${name}": ${reasonOf(error)}`);
        unread.push(name);
        return undefined;
      }),
    ),
  );
  return { databases: databases.filter(database => database !== undefined), unread };
}

/**
 * @param {string} name
 * @param {string[]} skipped
 * @returns {Promise<SavedDatabase | undefined>} Nothing if the page has deleted it meanwhile.
 */
async function readDatabase(name, skipped) {
  const raw = await readRaw(name).catch(error => {
    // The read made way for a version change. A second one queues behind that change.
    if (error?.name === 'AbortError') return readRaw(name);
    throw error;
  });
  if (!raw) return undefined;
  const stores = [];
  for (const store of raw.stores) {
    const { records, losses } = await encodeRecords(store);
    stores.push({ ...store.layout, records });
    for (const [reason, count] of losses) {
      skipped.push(`IndexedDB "${name}", store "${store.layout.name}": ${count} record(s) with ${reason}`);
    }
  }
  return { name, version: raw.version, stores };
}

/**
 * Reads all stores in one transaction, so that they agree, and closes the database before the slow work of encoding.
 * @param {string} name
 */
async function readRaw(name) {
  const database = await openExisting(name);
  if (!database) return undefined;
  /** @type {IDBTransaction | undefined} */
  let transaction;
  const release = () => {
    try {
      transaction?.abort();
    } catch {
      // It has already finished.
    }
    database.close();
  };
  database.onversionchange = release;
  try {
    const names = [...database.objectStoreNames];
    if (!names.length) return { version: database.version, stores: [] };
    const reading = (transaction = database.transaction(names, 'readonly'));
    // Only the wait for the transaction to start is limited: a large database may take longer than that to read.
    const turn = resultOf(reading.objectStore(names[0]).getKey(-Infinity));
    const contents = Promise.all(names.map(store => readStore(reading.objectStore(store))));
    // Closing before the transaction is over would leave the connection open, with no `versionchange` events.
    const over = new Promise(resolve => (reading.oncomplete = reading.onabort = resolve));
    const [stores] = await Promise.all([contents, unlessBlocked(turn, BLOCKED_MS), over]);
    return { version: database.version, stores };
  } finally {
    release();
  }
}

/**
 * Opens a database without ever creating it.
 * @param {string} name
 */
async function openExisting(name) {
  const request = indexedDB.open(name);
  let absent = false;
  request.onupgradeneeded = () => {
    absent = true;
    request.transaction?.abort();
  };
  try {
    return await unlessBlocked(resultOf(request), BLOCKED_MS);
  } catch (error) {
    request.onsuccess = () => request.result.close();
    if (absent) return undefined;
    throw error;
  }
}

/**
 * @param {IDBObjectStore} store
 * @returns {Promise<RawStore>}
 */
async function readStore(store) {
  const indexes = [...store.indexNames].map(name => {
    const { keyPath, multiEntry, unique } = store.index(name);
    return { name, ...savedKeyPath(keyPath), multiEntry, unique };
  });
  const layout = { name: store.name, autoIncrement: store.autoIncrement, ...savedKeyPath(store.keyPath), indexes };
  const [keys, values] = await Promise.all([
    store.keyPath === null ? resultOf(store.getAllKeys()) : [],
    resultOf(store.getAll()),
  ]);
  return { layout, keys, values };
}

/**
 * @param {string | string[] | null} keyPath
 * @returns {KeyPath}
 */
function savedKeyPath(keyPath) {
  if (keyPath === null) return {};
  return typeof keyPath === 'string' ? { keyPath } : { keyPathArray: [...keyPath] };
}

/**
 * A record that cannot be carried whole is left out: an application copes with a missing record better than with
 * half of one. `losses` counts them by reason.
 * @param {RawStore} store
 */
async function encodeRecords({ keys, values }) {
  /** @type {SavedRecord[]} */
  const records = [];
  /** @type {Map<string, number>} */
  const losses = new Map();
  for (const [index, value] of values.entries()) {
    try {
      const key = index < keys.length ? await encodeField('key', keys[index]) : {};
      records.push({ ...key, ...(await encodeField('value', value)) });
    } catch (error) {
      const reason = reasonOf(error);
      losses.set(reason, (losses.get(reason) ?? 0) + 1);
    }
  }
  return { records, losses };
}

/**
 * @param {'key' | 'value'} field
 * @param {unknown} value
 * @returns {Promise<SavedRecord>}
 */
async function encodeField(field, value) {
  return isPlainJson(value) ? { [field]: value } : { [`${field}Encoded`]: await new Encoder().encode(value) };
}
