// The storage scripts in a real Chromium: round trips, exchange with Playwright, and manners beside a live page.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import fc from 'fast-check';
import { chromium } from 'playwright-core';
import { BROWSER } from '../../support/programs.mjs';
import { serve } from '../../support/site.mjs';
import { seedCount } from '../../support/tier.mjs';
import { anyText, recipes } from './storage/recipes.mjs';

/* global api, app */

const SEED = 20_240_229;
const ALL = { local: true, session: true, indexedDB: true };
const SOURCE = new URL('../../../crates/browser-driver/page/storage/', import.meta.url);
const script = url => ({
  headers: { 'content-type': 'text/javascript', 'access-control-allow-origin': '*' },
  body: fs.readFileSync(url),
});

let browser, site;
before(async () => {
  browser = await chromium.launch({ executablePath: BROWSER });
  site = await serve({
    ...Object.fromEntries(fs.readdirSync(SOURCE).map(name => [`/${name}`, script(new URL(name, SOURCE))])),
    '/delay.js': script(new URL('../delay.js', SOURCE)),
    '/app.mjs': script(new URL('storage/app.mjs', import.meta.url)),
    '/': `<script type=module>import { api } from '/index.js'; import * as app from '/app.mjs'; Object.assign(window, { api, app })</script>`,
    '/sandboxed': '<iframe sandbox=allow-scripts src="/"></iframe>',
  });
});
after(async () => {
  site?.close();
  await browser?.close();
});

async function open(t, options, path = '/') {
  const page = await browser.newPage(options);
  t.after(() => page.close());
  await page.goto(site.origin + path);
  return page;
}

/** Captures through JSON as the server reads it, which turns a lone surrogate into U+FFFD. */
async function capture(page) {
  const json = await page.evaluate(async wanted => JSON.stringify(await api.capture(wanted)), ALL);
  const repair = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value);
  return JSON.parse(json, repair);
}

const restore = (page, state) => page.evaluate(json => api.restore(JSON.parse(json)), JSON.stringify(state));
const dump = page => page.evaluate(() => app.dump());
const depthOf = value =>
  value && typeof value === 'object' ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
const asStorageState = ({ localStorage, indexedDB }) => ({
  cookies: [],
  origins: [{ origin: site.origin, localStorage, indexedDB }],
});

test('any value survives a round trip', async t => {
  const source = await open(t);
  const copy = await open(t);
  const items = fc.array(fc.tuple(anyText, anyText), { maxLength: 4 });
  const property = fc.asyncProperty(fc.array(recipes, { maxLength: 8 }), items, async (values, items) => {
    await source.evaluate(json => app.storeRecipes(...JSON.parse(json)), JSON.stringify([values, items]));
    const state = await capture(source);
    assert.deepEqual(state.skipped, []);
    await restore(copy, state);
    assert.deepEqual(await dump(copy), await dump(source));
  });
  await fc.assert(property, { seed: SEED, numRuns: seedCount(150) });
});

test('layouts, keys and the values beyond Playwright survive a round trip', async t => {
  const source = await open(t);
  const copy = await open(t);
  await source.evaluate(() => app.storeCommon().then(app.storeExtended));
  const state = await capture(source);
  assert.deepEqual(state.skipped, []);
  assert.ok(depthOf(state) < 100, 'the JSON is too deep for the server to parse');
  await restore(copy, state);
  assert.deepEqual(await dump(copy), await dump(source));
});

test('Playwright reads our state', async t => {
  const source = await open(t);
  await source.evaluate(() => app.storeCommon());
  const expected = await dump(source);
  await source.evaluate(() => app.storeExtended());
  const copy = await open(t, { storageState: asStorageState(await capture(source)) });
  const { databases, local } = await dump(copy);
  assert.deepEqual(
    [databases.common, databases.empty, local],
    [expected.databases.common, expected.databases.empty, expected.local],
  );
  assert.equal(
    databases.extended.stores.values.records.length,
    (await dump(source)).databases.extended.stores.values.records.length,
  );
});

test("we read Playwright's state", async t => {
  const source = await open(t);
  const copy = await open(t);
  await source.evaluate(() => app.storeCommon());
  const { origins } = await source.context().storageState({ indexedDB: true });
  await restore(copy, origins[0]);
  assert.deepEqual(await dump(copy), await dump(source));
});

test('restore replaces the stores it is given, and no others', async t => {
  const page = await open(t);
  await page.evaluate(() => app.storeCommon().then(() => sessionStorage.setItem('kept', 'yes')));
  await restore(page, { localStorage: [{ name: '__proto__', value: 'data' }], indexedDB: [] });
  assert.deepEqual(await dump(page), { local: ['["__proto__","data"]'], session: ['["kept","yes"]'], databases: {} });
});

test('a state that cannot be decoded leaves the old databases in place', async t => {
  const page = await open(t);
  await page.evaluate(() => app.storeCommon());
  const expected = await dump(page);
  const stores = [{ name: 's', autoIncrement: true, indexes: [], records: [{ valueEncoded: { kind: 'future' } }] }];
  await assert.rejects(
    restore(page, { indexedDB: [{ name: 'new', version: 1, stores }] }),
    /IndexedDB "new".*unknown kind "future"/,
  );
  assert.deepEqual(await dump(page), expected);
});

test('a record that cannot be carried is left out and reported', async t => {
  const page = await open(t);
  await page.evaluate(async () => {
    const key = await crypto.subtle.generateKey({ name: 'AES-GCM', length: 128 }, false, ['encrypt']);
    await app.storeValues('vault', [{ key }, 'kept', { key }, new DOMPoint()]);
  });
  const { indexedDB, skipped } = await capture(page);
  assert.deepEqual(indexedDB[0].stores[0].records, [{ key: 1, value: 'kept' }]);
  assert.deepEqual(skipped, [
    'IndexedDB "vault", store "values": 2 record(s) with a CryptoKey that is not extractable',
    'IndexedDB "vault", store "values": 1 record(s) with a value of type DOMPoint',
  ]);
});

for (const [cause, block] of Object.entries({
  'a pending upgrade': 'blockByUpgrade',
  'an endless write': 'blockByWrite',
})) {
  test(`a database held by ${cause} is reported, and no connection to it is left`, async t => {
    const page = await open(t);
    await page.evaluate(async block => {
      await app.storeValues('free', ['a']);
      await app.storeValues('held', ['b']);
      window.unblock = await app[block]('held');
    }, block);
    const { indexedDB, skipped, unread } = await capture(page);
    assert.deepEqual([indexedDB.map(({ name }) => name), unread], [['free'], ['held']]);
    assert.match(skipped.join(), /"held": blocked/);
    assert.equal(await page.evaluate(() => window.unblock().then(() => app.upgrade('held', 9))), 'upgraded');
  });
}

test('a capture makes way for a version change, and still reads the database', async t => {
  const page = await open(t);
  const [outcome, { indexedDB, skipped }] = await page.evaluate(async () => {
    await app.storeValues(
      'busy',
      Array.from({ length: 3000 }, (_, id) => ({ id })),
    );
    const reading = app.nextCall(IDBObjectStore.prototype, 'getAll');
    return Promise.all([reading.then(() => app.upgrade('busy', 2)), api.capture({ indexedDB: true })]);
  });
  assert.deepEqual([outcome, skipped, indexedDB[0].stores[0].records.length], ['upgraded', [], 3000]);
});

test('a database deleted during a capture is not created again', async t => {
  const page = await open(t);
  const state = await page.evaluate(async () => {
    await app.storeValues('brief', ['a']);
    const listed = await indexedDB.databases();
    indexedDB.deleteDatabase('brief');
    indexedDB.databases = async () => listed;
    return api.capture({ indexedDB: true }).finally(() => delete indexedDB.databases);
  });
  assert.deepEqual(state, { skipped: [], indexedDB: [] });
  assert.deepEqual((await dump(page)).databases, {});
});

test('an origin with no access to storage reports each store', async t => {
  const page = await open(t, {}, '/sandboxed');
  const { skipped, ...stores } = await capture(page.frames()[1]);
  assert.deepEqual(
    [stores, skipped.map(line => line.split(':')[0])],
    [{}, ['localStorage', 'sessionStorage', 'IndexedDB']],
  );
});
