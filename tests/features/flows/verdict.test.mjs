// A row's status and `wrote`, held against what the site has got.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { slowTest } from '../../support/tier.mjs';
import { until } from '../../support/until.mjs';
import { FIELD, FORM, button, post, rowsOf, script, statuses, useShop } from './lib/shop.mjs';

const server = useShop();
const { ordered } = server;
const TWO = rowsOf('Ash', 'Birch');
const outcomes = ({ rows }) => rows.map(row => `${row.status}${row.wrote ? ', wrote' : ''}`);
const forBirch = answer => (server.answer = order => (order.customer === 'Birch' ? answer : undefined));

const SENDERS = {
  'another site': [button(post('c.value', '$OTHER/orders'))],
  'a dedicated worker': [
    `${button('w.postMessage(c.value)')}<script>const w = new Worker('/w.js')</script>`,
    `onmessage = ({ data }) => ${post('data')}`,
  ],
  'a shared worker': [
    `${button('w.port.postMessage(c.value)')}<script>const w = new SharedWorker('/w.js')</script>`,
    `onconnect = ({ ports }) => (ports[0].onmessage = ({ data }) => ${post('data')})`,
  ],
  'a service worker': [
    `${button('navigator.serviceWorker.ready.then(it => it.active.postMessage(c.value))')}
    <script>navigator.serviceWorker.register('/w.js')</script>`,
    `onmessage = event => event.waitUntil(${post('event.data')})`,
  ],
  'a frame of another site': [`${button("frames[0].postMessage(c.value, '*')")}<iframe src=$OTHER/frame></iframe>`],
  'a timer': [button(`setTimeout(() => ${post()}, 2000)`)],
  'a beacon': [button("navigator.sendBeacon('/orders', new URLSearchParams({ customer: c.value }))")],
};

for (const [sender, [markup, worker]] of Object.entries(SENDERS)) {
  const inTier = ['another site', 'a shared worker'].includes(sender) ? test : slowTest;
  inTier(`a write through ${sender} decides the row, and is sent once`, async () => {
    const shop = await server.shop();
    server.pages['/w.js'] = script(worker);
    server.pages['/frame'] = `<script>onmessage = ({ data }) => ${post('data')}</script>`;
    assert.match(await shop.record(FIELD + markup), /sends POST \S*\/orders[^]*each row is done once/);
    forBirch([500, 'The books are closed']);
    const first = await shop.run(TWO);
    assert.deepEqual(outcomes(first), ['done, wrote', 'stopped, wrote'], first.raw);
    assert.match(first.rows[1].reason, /orders with status 500/);
    await shop.run(TWO);
    assert.deepEqual(ordered(), ['Ash', 'Birch']);
  });
}

slowTest('a page that saves after typing is waited for, longer than an action is', async () => {
  const shop = await server.shop();
  server.pages['/form'] = `${FIELD}<script>c.oninput = () => setTimeout(() => ${post()}, 3000)</script>`;
  await shop.open();
  await shop.do('type', { target: '#c', text: 'Acme' });
  await shop.agent.evaluate('() => c.value');
  await until(() => server.ledger.length, 10_000, 'the write');
  await shop.save({ customer: 'Acme' });
  assert.deepEqual([statuses(await shop.run(TWO)), ordered()], [['done', 'done'], ['Ash', 'Birch']]);
});

test('an empty cell for a field that saves each change needs no write', async () => {
  const shop = await server.shop();
  server.pages['/draft'] = 'ok';
  await shop.record(`${FIELD}${button(post())}<script>c.oninput = () => ${post('c.value', '/draft')}</script>`);
  assert.deepEqual([statuses(await shop.run(rowsOf(''))), ordered()], [['done'], ['']]);
});

slowTest('each of several writes has to be sent and answered', async () => {
  const shop = await server.shop();
  const second = `if (c.value !== 'Elm') ${post("c.value + ' again'")}`;
  await shop.record(FIELD + button(`${post()}.then(() => { ${second} })`));
  server.answer = ({ customer }) => (customer === 'Birch again' ? [409, '{"error":"Sold out"}'] : undefined);
  const { rows } = await shop.run(rowsOf('Ash', 'Birch', 'Elm'));
  assert.deepEqual(statuses({ rows }), ['done', 'stopped', 'stopped']);
  assert.match(rows[1].reason, /409.*Sold out/);
  assert.match(rows[2].reason, /sent nothing/);
});

test('a redirect that is missing, or leads elsewhere, stops the row', async () => {
  const shop = await server.shop();
  Object.assign(server.pages, { '/thanks': 'ok', '/sorry': 'ok' });
  const answers = { Birch: [200, 'ok'], Elm: [303, '', { location: '/sorry' }] };
  server.answer = ({ customer }) => answers[customer] ?? [303, '', { location: '/thanks' }];
  await shop.record(FIELD + button(post()));
  assert.deepEqual(statuses(await shop.run(rowsOf('Ash', 'Birch', 'Elm'))), ['done', 'stopped', 'stopped']);
});

test('a write that gets no answer is unknown', async () => {
  const shop = await server.shop('--timeout-navigation', '3000');
  await shop.record(FIELD + button(post()));
  server.answer = ({ customer }, request) => new Promise(() => customer === 'Birch' && request.socket.end('nonsense'));
  assert.deepEqual(outcomes(await shop.run(TWO)), ['unknown, wrote', 'unknown, wrote']);
});

slowTest('a refusal with status 200 stops the row, however the page words it', async () => {
  const refusals = ['<p>Quota reached', '<p style="color:#c00">Kunde gesperrt', '<div class=toast>Bitte warten</div>'];
  for (const usual of ['', '<p>Order 17 has been saved']) {
    const shop = await server.shop();
    server.answer = ({ customer }) => [200, refusals[customer] ?? usual];
    await shop.record(`${FIELD}${button(`${post()}.then(it => it.text()).then(it => out.innerHTML = it)`)}<div id=out></div>`);
    const { rows } = await shop.run(rowsOf('Ash', '0', '1', '2'));
    assert.deepEqual(statuses({ rows }), ['done', 'stopped', 'stopped', 'stopped']);
    ['Quota reached', 'Kunde gesperrt', 'Bitte warten'].forEach((words, at) => assert.match(rows[at + 1].reason, RegExp(words)));
  }
});

slowTest('a result page that keeps its frame and changes its message stops the row', async () => {
  const shop = await server.shop();
  const result = words => `<h1>Result</h1><p>${words}<p>Call us if you need any help with this<p><a href=/form>Back to the list of all orders</a>`;
  const answers = { Ash: 'Accepted<p>Code Q7X, 3 February 2027', Birch: 'Out of stock' };
  server.answer = ({ customer }) => [200, result(answers[customer] ?? 'Accepted<p>Code 1AB, 31 January 2027')];
  await shop.record(FORM.replace('<input', '<input id=c'));
  const { rows } = await shop.run(TWO);
  assert.deepEqual(statuses({ rows }), ['done', 'stopped']);
  assert.match(rows[1].reason, /Out of stock/);
});

slowTest('a redirect to a list that is no longer empty is no reason to stop', async () => {
  const shop = await server.shop();
  server.answer = () => [303, '', { location: '/list' }];
  server.pages['/list'] = '<h1>No results</h1><p>Try another filter';
  await shop.record(FORM.replace('<input', '<input id=c'));
  server.pages['/list'] = '<ul><li>Acme</ul>';
  assert.equal((await shop.run(TWO)).status, 'done');
});

slowTest('a form that comes back with its input has not been taken', async () => {
  const shop = await server.shop();
  server.answer = ({ customer }) => [200, FORM.replace('<input', `<input value="${customer === 'Birch' ? customer : ''}"`)];
  await shop.record(FORM.replace('<input', '<input id=c'));
  const { rows } = await shop.run(TWO);
  assert.deepEqual(statuses({ rows }), ['done', 'stopped']);
  assert.match(rows[1].reason, /still holds "Birch"/);
});

slowTest('a title that the site draws in its own way is no reason to stop', async () => {
  const shop = await server.shop();
  const drawn = title => title.replace(/`(.*)`/, '<code>$1</code>').replace(':tada:', '🎉').replace(/^(.{30}).+/, '$1…');
  server.answer = ({ customer }) => [200, `<h1>${drawn(customer)} #${server.ledger.length}</h1><p>Saved "${drawn(customer)}"`];
  await shop.record(FORM.replace('<input', '<input id=c'));
  const run = await shop.run(rowsOf('Fix `a_b`', 'Ship it :tada:', 'An error that cannot be undone, and is very long', '2027'));
  assert.equal(run.status, 'done', run.raw);
});

slowTest('statistics and polls neither decide a row nor use it up', async () => {
  const shop = await server.shop();
  let status = 204;
  server.pages['/stats'] = (_, response) => response.writeHead(status).end();
  const noise = `<script>setInterval(() => fetch('/stats', { method: 'POST' }), 300);
    c.oninput = () => navigator.sendBeacon('$OTHER/collect', 'typed')</script>`;
  server.pages['/form'] = FIELD + button(post()) + noise;
  await shop.open();
  await shop.do('wait_for', { time: 1 });
  await shop.do('type', { target: '#c', text: 'Acme' });
  await shop.do('click', { target: 'button' });
  await shop.save({ customer: 'Acme' });
  status = 500;
  server.pages['/form'] = FIELD + button(`c.value !== 'Birch' && ${post()}`) + noise;
  const run = await shop.run(TWO);
  assert.deepEqual(outcomes(run), ['done, wrote', 'stopped'], run.raw);
});

slowTest('a poll of the same GraphQL endpoint does not stand in for the mutation', async () => {
  const shop = await server.shop();
  server.pages['/graphql'] = { body: '{}' };
  const ask = `<script>const ask = (query, name) => fetch('/graphql', { method: 'POST', body: JSON.stringify({ query, name }) });
    setInterval(() => ask('{ news }'), 200)</script>`;
  server.pages['/form'] = FIELD + button("c.value !== 'Birch' && ask('mutation { order }', c.value)") + ask;
  await shop.open();
  await shop.do('wait_for', { time: 1 });
  await shop.do('type', { target: '#c', text: 'Acme' });
  await shop.do('click', { target: 'button' });
  await shop.save({ customer: 'Acme' });
  assert.deepEqual(outcomes(await shop.run(TWO)), ['done, wrote', 'stopped']);
});

test('a field has to hold its value before the write, apart from a mask', async () => {
  const mask = `c.oninput = () => { c.value = c.value.replace(/^(\\d{3})(\\d{4})$/, '$1-$2').replace('ë', '').toUpperCase() }`;
  for (const submits of [false, true]) {
    const shop = await server.shop();
    server.pages['/form'] = `${FORM.replace('<input', '<input id=c maxlength=8')}<script>${mask}</script>`;
    await shop.open();
    await shop.do('type', { target: '#c', text: 'Acme', submit: submits });
    if (!submits) await shop.do('click', { target: 'button' });
    await shop.save({ customer: 'Acme' });
    const run = await shop.run(rowsOf('5551234', 'Zoë', 'Birchwood'));
    assert.deepEqual([outcomes(run), ordered()], [['done, wrote', 'stopped', 'stopped'], ['555-1234']]);
    assert.match(run.rows[1].reason, /"Customer" holds "ZO", and not "Zoë"/);
    assert.match(run.rows[2].reason, /"Customer" takes 8 characters, and "Birchwood" has 9/);
  }
});

slowTest('a field that the page emptied in the recording too is not checked', async () => {
  const shop = await server.shop();
  server.pages['/form'] =
    `${FIELD}<a href=# onclick="tag.textContent = c.value; c.value = ''; return false">Add</a><p id=tag></p>${button(post('tag.textContent'))}`;
  await shop.open();
  await shop.do('type', { target: '#c', text: 'Acme' });
  await shop.do('click', { target: 'a' });
  await shop.do('click', { target: 'button' });
  await shop.save({ customer: 'Acme' });
  assert.deepEqual([statuses(await shop.run(TWO)), ordered()], [['done', 'done'], ['Ash', 'Birch']]);
});

test('a click on a toggle means its recorded state', async () => {
  const shop = await server.shop();
  const page = (on, more = '') => `<label><input type=checkbox id=box ${on ? 'checked' : ''}>Insure</label>
    <p role=switch id=fast aria-checked=${on} onclick="ariaChecked = ariaChecked === 'false'; ${more}">Express</p>
    ${button(post("box.checked + ' ' + fast.ariaChecked"))}`;
  server.pages['/form'] = page(false);
  await shop.open();
  for (const target of ['label', '#fast', 'button']) await shop.do('click', { target });
  await shop.save();
  server.pages['/form'] = page(true);
  assert.equal((await shop.run()).status, 'done');
  server.pages['/form'] = page(false, 'box.checked = false');
  assert.match((await shop.run()).row.reason, /"Insure" is unchecked/);
  assert.deepEqual(ordered(), ['true true']);
});

slowTest('a write that is denied, held or mocked is not sent, and uses no row up', async () => {
  let shop = await server.shop();
  await shop.record(FIELD + button(post()));
  shop = await shop.under(...server.policy({ writes: 'deny' }));
  assert.match((await shop.run(TWO)).row.reason, /not sent \(denied\)/);

  shop = await shop.under('--timeout-navigation', '2000', ...server.policy({ writes: 'ask' }));
  const messages = [];
  const onprogress = ({ message }) => messages.push(message);
  const held = await shop.agent.client.callTool({ name: 'flow_run', arguments: { name: 'f', ...TWO } }, undefined, { onprogress });
  assert.deepEqual(outcomes(JSON.parse(held.content[0].text)), ['stopped', 'stopped']);
  assert.match(messages.join('\n'), /Waiting for a person.*http:\/\/127/);
  assert.deepEqual(JSON.parse(await server.world.cli('handoff', 'list', '--json')), []);

  shop = await shop.under('--caps', 'network');
  await shop.do('route', { pattern: '**/orders', status: 200, body: 'ok' });
  assert.deepEqual(outcomes(await shop.run(TWO)), ['stopped', 'stopped']);
  assert.deepEqual(ordered(), []);
  await shop.do('unroute', {});
  assert.deepEqual([(await shop.run(TWO)).status, ordered()], ['done', ['Ash', 'Birch']]);
});

test('a row whose write is approved is done', async () => {
  let shop = await server.shop();
  await shop.recordOrder();
  shop = await shop.under(...server.policy({ writes: 'ask' }));
  const running = shop.run(rowsOf('Ash'));
  const waiting = async () => JSON.parse(await server.world.cli('handoff', 'list', '--json'))[0];
  await server.world.cli('handoff', 'answer', (await until(waiting, 20_000, 'the approval')).id, 'done');
  assert.deepEqual([outcomes(await running), ordered()], [['done, wrote'], ['Ash']]);
});

test('a run that is signed out starts no more rows', async () => {
  const signOuts = [
    () => (server.answer = () => [401, '']),
    () => (server.answer = () => [302, '', { location: '/account/sign-in' }]),
    () => (server.pages['/form'] = '<h1>Welcome</h1><form><input name=user><input type=password></form>'),
  ];
  for (const signOut of signOuts) {
    const shop = await server.shop();
    server.pages['/account/sign-in'] = '<h1>Who are you?</h1>';
    await shop.recordOrder();
    signOut();
    const run = await shop.run({ ...rowsOf('Ash', 'Birch', 'Elm'), parallel: 1 });
    assert.deepEqual(statuses(run), ['stopped', 'not-started', 'not-started']);
    assert.match(run.row.reason, /signed out/);
  }
});

slowTest('a rerun leaves a page that asks before it is left', async () => {
  const shop = await server.shop();
  await shop.record(`${FIELD}${button(post())}<script>c.oninput = () => { onbeforeunload = event => event.preventDefault() }</script>`);
  forBirch([500, '']);
  assert.equal((await shop.run({ parameters: { customer: 'Birch' } })).status, 'stopped');
  assert.equal((await shop.run({ parameters: { customer: 'Ash' } })).status, 'done');
  assert.match((await shop.open()).raw, /beforeunload/);
  const { status, raw } = await shop.run({ parameters: { customer: 'Elm' } });
  assert.equal(status, 'done', raw);
  await shop.save({ customer: 'Elm' });
  assert.equal((await shop.run(rowsOf('Fir'))).status, 'done');
});

test('a run keeps its place in the queue', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  const [, receipt] = await Promise.all([
    shop.run({ parameters: { customer: 'Birch' } }),
    shop.agent.evaluate('() => receipt.textContent'),
  ]);
  assert.equal(receipt, 'Birch');
});

test("the limit on a row's outputs holds for their sum", async () => {
  const shop = await server.shop();
  await shop.open();
  for (const letter of 'ab') await shop.agent.evaluate(`() => '${letter}'.repeat(Number('1000'))`);
  await shop.save({ size: { value: '1000', steps: [2, 3] } });
  const { row } = await shop.run({ parameters: { size: 2_200_000 } });
  assert.deepEqual([row.step, /4 MiB/.test(row.reason)], [3, true]);
});
