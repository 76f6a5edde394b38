// Runs over rows: their forks, their journal, their results, and the command line.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { range } from '../../support/server.mjs';
import { BROWSER } from '../../support/programs.mjs';
import { slowTest } from '../../support/tier.mjs';
import { until } from '../../support/until.mjs';
import { FORM, statuses, useShop } from './lib/shop.mjs';

const server = useShop();
const buyers = count => range(count).map(number => `Buyer ${number}`);
const table = names => server.write('rows.csv', ['Customer', ...names].join('\n'));
const { ordered } = server;

test('each row has the login, and nothing of another row', async () => {
  const shop = await server.shop();
  const state = `async () => [document.cookie, localStorage.n, sessionStorage.n, window.name, (await indexedDB.databases()).length, (await caches.keys()).length].join()`;
  await shop.open();
  await shop.agent.evaluate(`() => { document.cookie = 'sid=ada'; localStorage.n = sessionStorage.n = 'ada' }`);
  await shop.open();
  await shop.agent.evaluate(state);
  await shop.agent.evaluate(`async () => {
    if (!'Acme'.startsWith('Buyer')) return;
    document.cookie = 'sid=other'; document.cookie = 'cart=1'; window.name = sessionStorage.n = 'other';
    onpagehide = () => { localStorage.n = 'other' };
    await caches.open('c');
    await new Promise(done => { indexedDB.open('d').onsuccess = done });
  }`);
  await shop.save({ customer: 'Acme' });
  const { rows } = await shop.run({ rows: buyers(5).map(customer => ({ customer })), parallel: 2 });
  assert.deepEqual(
    rows.map(row => row.outputs[0]),
    Array(5).fill('sid=ada,ada,ada,,0,0'),
  );
  assert.equal(await shop.agent.evaluate(state), 'sid=ada,ada,ada,,0,0');
});

test('nothing that a page does on leaving or on a timer reaches the next row, also while its server is slow', async () => {
  const shop = await server.shop();
  await shop.open();
  await shop.agent.evaluate(
    '() => [document.cookie, localStorage.n, sessionStorage.n, window.name, history.length].join()',
  );
  await shop.agent.evaluate(`() => {
    if (!'Acme'.startsWith('Buyer')) return;
    const spill = () => { document.cookie = 'cart=1'; window.name = localStorage.n = sessionStorage.n = 'other' };
    for (const type of ['beforeunload', 'pagehide', 'unload', 'storage']) addEventListener(type, spill, true);
    document.onvisibilitychange = spill;
    setInterval(spill, 5);
    (function draw() { spill(); requestAnimationFrame(draw) })();
  }`);
  await shop.save({ customer: 'Acme' });
  const referrers = [];
  server.pages['/form'] = (request, response) => {
    referrers.push(request.headers.referer ?? request.headers.cookie);
    setTimeout(() => response.writeHead(200, { 'content-type': 'text/html' }).end(FORM), 100);
  };
  const { rows } = await shop.run({ rows: buyers(3).map(customer => ({ customer })), parallel: 1 });
  assert.deepEqual(
    rows.map(row => row.outputs[0].replace(/[12]$/, '')),
    Array(3).fill(',,,,'),
  );
  assert.deepEqual(referrers, Array(3).fill(undefined));
});

test('a second run does only the rows that have written nothing, and reports all', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  server.pages['/form'] = FORM.replace('<input', '<input pattern="[^!]*"');
  server.answer = ({ customer }) => (customer === 'Refused' ? [409, 'No'] : undefined);
  table(['Ash', 'Ash', 'Refused', 'Invalid!']);
  const first = await shop.run({ rowsFile: 'rows.csv' });
  assert.deepEqual(statuses(first), ['done', 'done', 'stopped', 'stopped']);
  assert.match(first.raw, /Row 3 is stopped at step 3[^]*### Snapshot/);
  assert.deepEqual(
    first.rows[3].files.map(file => [path.basename(file), shop.read(file).length > 0]),
    ['page.yml', 'console.log', 'screenshot.png'].map(name => [`row-4-${name}`, true]),
  );

  server.pages['/form'] = FORM;
  table(['Invalid!', 'Refused', 'Ash', 'Ash', 'Ash']);
  const second = await shop.run({ rowsFile: 'rows.csv' });
  assert.deepEqual(
    second.rows.map(row => [row.status, !!row.earlier]),
    [
      ['done', false],
      ['stopped', true],
      ['done', true],
      ['done', true],
      ['done', false],
    ],
  );
  assert.deepEqual(ordered(), ['Ash', 'Ash', 'Ash', 'Invalid!', 'Refused']);
  await shop.run({ rowsFile: 'rows.csv', fresh: true });
  assert.equal(server.ledger.length, 10);
});

test('a row that was under way when the daemon died is unknown, and is not repeated', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  table(buyers(6));
  const { pid } = JSON.parse(await server.world.cli('status', '--json'));
  server.answer = ({ customer }) => void (customer === 'Buyer 2' && process.kill(pid, 'SIGKILL'));
  assert.match((await shop.run({ rowsFile: 'rows.csv', parallel: 1 })).refusal, /outcome is unknown/);
  assert.deepEqual(statuses(await shop.run({ rowsFile: 'rows.csv' })), [
    'done',
    'done',
    'unknown',
    'done',
    'done',
    'done',
  ]);
  assert.deepEqual(ordered(), buyers(6));
});

slowTest('a run tells its progress, and a cancelled one starts no more rows', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  table(buyers(40));
  const cancel = new AbortController();
  const onprogress = ({ message }) => /^[1-9]\d* of 40 rows done/.test(message) && cancel.abort();
  const request = { name: 'flow_run', arguments: { name: 'f', rowsFile: 'rows.csv', parallel: 2 } };
  await assert.rejects(shop.agent.client.callTool(request, undefined, { signal: cancel.signal, onprogress }));
  await until(
    async () => JSON.parse(await server.world.cli('status', '--json')).sessions.every(it => it.kind !== 'instance'),
    20_000,
    'the forks to end',
  );
  assert.ok(server.ledger.length < 40);
  assert.equal((await shop.run({ rowsFile: 'rows.csv' })).status, 'done');
  assert.deepEqual(ordered(), buyers(40).sort());
});

test('a table with a doubt in it runs no row', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  server.write('rows.csv', 'Customer,Note\nAsh,a\nBirch, Sons,b\n');
  assert.match((await shop.run({ rowsFile: 'rows.csv' })).refusal, /line 3 has more cells/);
  assert.match(
    (await shop.run({ rows: [{ customer: 'Ash' }, { name: 'Birch' }] })).refusal,
    /row 2 lacks the parameter customer/,
  );
  assert.match((await shop.run({ rowsFile: 'rows.csv', resultsFile: './rows.csv' })).refusal, /a file of their own/);
  assert.match((await shop.run({ rowsFile: '../rows.csv' })).refusal, /outside allowed roots/);
  assert.deepEqual(server.ledger, []);
});

slowTest('in CI, a flow signs in on another origin with a secret, and the next run has that login', async () => {
  const shop = await server.shop();
  server.pages['/login'] =
    '<form method=post action=/session><input type=password name=word><button>Sign in</button></form>';
  server.pages['/session'] = async (request, response) =>
    response.writeHead(303, { 'set-cookie': `sid=${(await text(request)).slice(5)}`, location: '/form' }).end();
  await shop.open('/login');
  await shop.do('type', { target: 'input', text: 'recorded-77', submit: true });
  await shop.agent.call('flow_save', { name: 'sign-in' });
  await shop.recordOrder();
  const logins = [];
  server.answer = (_, { headers }) => void logins.push(`${headers.host} ${headers.cookie}`);
  const flags = [
    '--headless',
    '--no-sandbox',
    '--executable-path',
    BROWSER,
    '--isolated',
    '--base-url',
    server.site.other,
  ];
  flags.push('--secrets', server.write('secrets.env', 'SHOP_PASSWORD=tulip-4471'));
  await server.world.cli('flow', 'run', 'sign-in', 'password=SHOP_PASSWORD', ...flags);
  await server.world.cli('flow', 'run', 'f', '--rows', table(['Ash']), '--fresh', ...flags);
  assert.deepEqual(logins, [`localhost:${server.site.port} sid=tulip-4471`]);
});

test('from a shell, results stay text in a spreadsheet and in a report', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  server.answer = ({ customer }) => (customer === '<b>' ? [500, ''] : undefined);
  const rows = path.join(server.world.root, 'outside.jsonl');
  fs.writeFileSync(rows, ['=1+1', '-4', '<b>'].map(customer => JSON.stringify({ customer })).join('\n'));
  const flags = ['--headless', '--no-sandbox', '--executable-path', BROWSER, '--isolated'];
  const failure = await server.world
    .cli('flow', 'run', 'f', '--rows', rows, '--out', 'out.csv', '--junit', 'junit.xml', ...flags)
    .catch(error => error);
  assert.equal(failure.code, 1);
  assert.match(failure.stdout, /^row 3: stopped at step 3\. .*status 500[^]*^2 done, 1 stopped$/m);
  assert.deepEqual(shop.read('out.csv').split('\n').slice(0, 3), [
    '\ufeff"row","status","step","reason","customer","output 1","wrote","earlier"',
    `"1","done","","","'=1+1","'=1+1","true","false"`,
    '"2","done","","","-4","-4","true","false"',
  ]);
  assert.match(shop.read('junit.xml'), /tests="3" failures="1"[^]*name="row 3 &lt;b&gt;"><failure/);
});
