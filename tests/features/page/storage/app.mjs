// The page's side of the storage tests: it fills the stores, and describes them without the code under test.

const done = request =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function create(name, version, fill) {
  await done(indexedDB.deleteDatabase(name));
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => fill(request.result);
  (await done(request)).close();
}

export const storeValues = (name, values) =>
  create(name, 1, database => {
    const store = database.createObjectStore('values');
    values.forEach((value, key) => store.put(value, key));
  });

/** `made` holds the objects cooked so far, which `again` picks from: that gives shared parts and cycles. */
function cook([tag, first, second, third], made = []) {
  const keep = value => (made.push(value), value);
  const inner = recipe => cook(recipe, made);
  const fill = (container, add) => (
    keep(container),
    first.forEach((item, index) => add(container, item, index)),
    container
  );
  const own = value => ({ value, enumerable: true, configurable: true, writable: true });
  const padded = bytes => new Uint8Array([...new Array(8), ...bytes, ...new Array(-bytes.length & 7)]).buffer;
  return {
    json: () => first,
    undefined: () => undefined,
    number: () => Number(first),
    bigint: () => BigInt(first),
    date: () => keep(new Date(Number(first))),
    regexp: () => keep(new RegExp(first, second)),
    buffer: () => keep(new Uint8Array(first).buffer),
    view: () => keep(new window[first](padded(second), 8)),
    blob: () => keep(new Blob([new Uint8Array(first)], { type: second })),
    file: () => keep(new File([new Uint8Array(first)], second, { lastModified: third })),
    again: () => made[first % made.length],
    array: () => fill(new Array(first.length), (array, item, index) => item && (array[index] = inner(item))),
    object: () => fill({}, (object, [name, item]) => Object.defineProperty(object, name, own(inner(item)))),
    map: () => fill(new Map(), (map, [key, item]) => map.set(inner(key), inner(item))),
    set: () => fill(new Set(), (set, item) => set.add(inner(item))),
  }[tag]();
}

export async function storeRecipes(recipes, items) {
  for (const storage of [localStorage, sessionStorage]) {
    storage.clear();
    for (const [name, value] of items) storage.setItem(name, value);
  }
  await storeValues(
    'generated',
    recipes.map(recipe => cook(recipe)),
  );
}

/** Every layout and value that Playwright carries too. */
export async function storeCommon() {
  localStorage.setItem('token', 'ada');
  await create('empty', 2, () => {});
  await create('common', 7, database => {
    const people = database.createObjectStore('people', { keyPath: 'id', autoIncrement: true });
    people.createIndex('mail', 'contact.mail', { unique: true });
    people.createIndex('tags', 'tags', { multiEntry: true });
    people.createIndex('both', ['id', 'contact.mail']);
    people.put({ contact: { mail: 'a' }, tags: ['x', 'y'] });
    people.put({ contact: { mail: 'b' }, born: new Date(1e12) });
    database.createObjectStore('pairs', { keyPath: ['a', 'b'] }).put({ a: 1, b: 'two' });
    database.createObjectStore('selves', { keyPath: '' }).put('itself');
    const loose = database.createObjectStore('loose');
    const cycle = { odd: [undefined, NaN, -0, -Infinity, null, 10n ** 30n, /a/gi] };
    cycle.self = cycle;
    loose.put(cycle, 'text');
    loose.put(new Float64Array([1.5, -2]), new Date(5));
    loose.put(new Uint8Array([1, 2]).buffer, [1, ['nested']]);
    loose.put(new Map([[{ key: 1 }, new Set([2])]]), new Uint8Array([9]).buffer);
  });
}

/** Values that Playwright loses or refuses. */
export async function storeExtended() {
  const hmac = await crypto.subtle.generateKey({ name: 'HMAC', hash: 'SHA-256' }, true, ['sign']);
  const pair = await crypto.subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, true, ['sign', 'verify']);
  const file = new File(['hello'], 'a.txt', { type: 'text/plain', lastModified: 7 });
  const deep = Array.from({ length: 200 }).reduce(inner => ({ inner }), { file });
  const values = [
    ...[0, '', false, null, undefined, 'cut \ud83d', Object('boxed'), Object(NaN), new RangeError('far')],
    ...[hmac, pair, deep, new Blob([new Uint8Array(100_000).fill(200)]), new DataView(new ArrayBuffer(3))],
    ...[JSON.parse('{"__proto__": {"polluted": true}}'), Object.assign([1], { note: 'named' })],
  ];
  await create('extended', 1, database => {
    const store = database.createObjectStore('values');
    values.forEach((value, key) => store.put(value, key));
    for (const key of ['', '\ud800', '\ud801']) store.put('under an odd key', key);
    database.createObjectStore('files', { keyPath: 'name' }).put(file);
  });
}

/** Text that differs whenever two values do, in type, content, order or sharing. */
async function describe(value, seen = []) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (Object(value) !== value) return `${typeof value} ${Object.is(value, -0) ? '-0' : value}`;
  if (seen.includes(value)) return `#${seen.indexOf(value)}`;
  seen.push(value);
  const parts = [];
  for (const part of await partsOf(value)) parts.push(await describe(part, seen));
  return `${Object.prototype.toString.call(value)}(${parts})`;
}

async function partsOf(value) {
  const bytes = (...source) => new Uint8Array(...source).join();
  if (value instanceof ArrayBuffer) return [bytes(value)];
  if (ArrayBuffer.isView(value)) return [bytes(value.buffer, value.byteOffset, value.byteLength)];
  if (value instanceof Blob) return [bytes(await value.arrayBuffer()), value.type, value.name, value.lastModified];
  if (value instanceof CryptoKey) return [await crypto.subtle.exportKey('jwk', value), value.algorithm];
  if (value instanceof Map || value instanceof Set) return [...value.entries()].flat();
  if (value instanceof RegExp || value instanceof Error) return [String(value), value.stack];
  if ([Date, String, Number].some(type => value instanceof type)) return [value.valueOf()];
  return [Array.isArray(value) && value.length, ...Object.entries(value).flat()];
}

async function dumpStore(store) {
  const indexes = [...store.indexNames].map(name => store.index(name));
  const layout = [
    store.keyPath,
    store.autoIncrement,
    indexes.map(index => [index.name, index.keyPath, index.unique, index.multiEntry]),
  ];
  const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
  return { layout, records: await Promise.all(keys.map((key, index) => describe([key, values[index]]))) };
}

export async function dump() {
  const databases = {};
  for (const { name, version } of await indexedDB.databases()) {
    const database = await done(indexedDB.open(name));
    databases[name] = { version, stores: {} };
    for (const store of database.objectStoreNames) {
      databases[name].stores[store] = await dumpStore(database.transaction(store).objectStore(store));
    }
    database.close();
  }
  const items = storage =>
    Array.from({ length: storage.length }, (_, index) => storage.key(index))
      .map(name => JSON.stringify([name, storage.getItem(name)]))
      .sort();
  return { local: items(localStorage), session: items(sessionStorage), databases };
}

/** Changes a database's version, and says whether another connection stood in the way. */
export function upgrade(name, version) {
  const request = indexedDB.open(name, version);
  return new Promise(resolve => {
    request.onblocked = () => resolve('blocked');
    request.onsuccess = () => resolve((request.result.close(), 'upgraded'));
  });
}

/** Holds a connection against an upgrade, which makes every later open wait. Returns what ends that. */
export async function blockByUpgrade(name) {
  const database = await done(indexedDB.open(name));
  await upgrade(name, 2);
  return async () => database.close();
}

/** Keeps a write transaction alive, which makes every later read wait. Returns what ends that. */
export async function blockByWrite(name) {
  const database = await done(indexedDB.open(name));
  const transaction = database.transaction('values', 'readwrite');
  let holding = true;
  const spin = () => holding && (transaction.objectStore('values').get(0).onsuccess = spin);
  spin();
  return async () => {
    holding = false;
    await new Promise(resolve => (transaction.oncomplete = resolve));
    database.close();
  };
}

/** Resolves when a method is next called. */
export function nextCall(owner, name) {
  const original = owner[name];
  return new Promise(resolve => {
    owner[name] = function (...args) {
      owner[name] = original;
      resolve();
      return original.apply(this, args);
    };
  });
}
