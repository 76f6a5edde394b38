// Recording, saving and running a flow in the caller's own session.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call } from '../../support/server.mjs';
import { slowTest } from '../../support/tier.mjs';
import { until } from '../../support/until.mjs';
import { FORM, useShop } from './lib/shop.mjs';

const server = useShop();
const BIRCH = { parameters: { customer: 'Birch' } };
const send = 'const send = (what) => fetch("/orders", { method: "POST", body: new URLSearchParams({ what }) })';

test('steps are the calls that succeeded and did something, batches included', async () => {
  const shop = await server.shop('--lean');
  await shop.open();
  await shop.do('snapshot');
  await shop.agent.try('browser_click', { target: '#none' });
  await shop.do('batch', {
    calls: [call('type', { target: 'input', text: 'Acme' }), call('click', { target: 'button' }), call('read', {})],
  });
  const { raw } = await shop.agent.call('flow_steps');
  assert.deepEqual(raw.replace(server.site.origin, '').split('\n').slice(1), [
    '1. browser_navigate url="/form"',
    '2. browser_type textbox "Customer" text="Acme"',
    '3. browser_click button "Place order" (sends POST /orders)',
    '4. browser_read',
  ]);
  await shop.save({ customer: 'Acme' });
  assert.match((await shop.agent.call('flow_list')).raw, /"customer"[^]*{{customer}}/);
  assert.deepEqual((await shop.run(BIRCH)).row.outputs, ['# Order placed\n\nBirch']);
});

test('a stop names the step and the candidates, and the run goes on from the next', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  server.pages['/form'] = FORM.replace('Place order', 'Buy now');
  const { row, raw, isError } = await shop.run(BIRCH);
  assert.deepEqual([isError, row.step, server.ledger], [true, 3, []]);
  assert.match(raw, /### Snapshot[^]*button "Buy now"/);
  await shop.do('click', { target: /button "Buy now" \[ref=(\w+)\]/.exec(row.reason)[1] });
  assert.deepEqual((await shop.run({ ...BIRCH, from: 4 })).row.outputs, ['Birch']);
  await shop.save(BIRCH.parameters);
  assert.deepEqual((await shop.run({ parameters: { customer: 'Elm' } })).row, {
    status: 'done',
    outputs: ['Elm'],
    wrote: true,
  });
});

test('a step that was found another way says so', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  server.pages['/form'] = FORM.replace('Place order', 'Place your order');
  assert.match((await shop.run(BIRCH)).row.notes[0], /^Step 3 .* "Place your order"/);
});

slowTest('what follows a step is held against the recording', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  for (const [answer, reason] of [
    [[500, '<h1>Order placed</h1>'], /status 500/],
    [[200, '<h1>Order not placed</h1>'], /heading is "Order not placed"/],
    [[200, '<h1>Order placed</h1><p role=alert>The card was declined'], /declined/],
    [[200, '<script>alert("Out of stock")</script>'], /Out of stock/],
  ]) {
    server.answer = () => answer;
    const { row } = await shop.run(BIRCH);
    assert.deepEqual([row.status, row.step, row.wrote], ['stopped', 3, true]);
    assert.match(row.reason, reason);
  }
});

test('a press that sends nothing any more stops the run', async () => {
  const shop = await server.shop();
  server.pages['/form'] = `<script>${send}</script><button onclick="send(1)">Save</button>`;
  await shop.open();
  await shop.do('click', { target: 'button' });
  await shop.save();
  server.pages['/form'] = '<button>Save</button>';
  assert.match((await shop.run()).row.reason, /sent nothing/);
});

slowTest('an element is waited for, in a page that comes late', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  server.pages['/slow'] = { delay: 2500, body: FORM.replace('<h1>New order</h1>', '') };
  server.pages['/form'] =
    `<h1>New order</h1><script>fetch('/slow').then(it => it.text()).then(it => document.body.innerHTML += it)</script>`;
  assert.equal((await shop.run(BIRCH)).status, 'done');
});

test('a parameter picks its row, and no row that only resembles it', async () => {
  const shop = await server.shop();
  const list = names =>
    `<script>${send}</script><table>${names.map((name, index) => `<tr><td><a href=/c/${index}>${name}</a><td><button data-testid=drop-${index} onclick="send('${name}')">Remove</button>`).join('')}</table>`;
  server.pages['/form'] = list(['Acme', 'Birch Ltd', 'Birch']);
  await shop.open();
  await shop.do('hover', { target: shop.agent.ref('link "Acme"') });
  await shop.do('click', { target: shop.agent.ref('button') });
  await shop.save({ customer: 'Acme' });
  assert.equal((await shop.run(BIRCH)).status, 'done');
  server.pages['/form'] = list(['Acme', 'Birch (2)', 'The Birch']);
  assert.equal((await shop.run(BIRCH)).status, 'stopped');
  assert.deepEqual(server.ledger, [{ what: 'Birch' }]);
});

test('a value stays text in an address, a selector and code', async () => {
  const shop = await server.shop();
  server.pages['/form'] =
    `<script>${send}</script><button data-for=other onclick="send('other')">Go</button><button id=own onclick="send('own')">Go</button>
    <script>own.dataset.for = new URLSearchParams(location.search).get('q')</script>`;
  await shop.open('/form?q=Acme');
  await shop.do('click', { target: '[data-for="Acme"]' });
  await shop.agent.evaluate("() => ['Acme', `Acme`, new URLSearchParams(location.search).size]");
  await shop.save({ customer: 'Acme' });
  const customer = '"],[data-for="other\'+send(1)+\'${send(2)}`&x=1#\\';
  assert.deepEqual((await shop.run({ parameters: { customer } })).row.outputs, [[customer, customer, 1]]);
  assert.deepEqual(server.ledger, [{ what: 'own' }]);
});

test('frames, popups, dialogs, uploads and downloads replay', async () => {
  const shop = await server.shop();
  server.write('a.txt', 'first');
  server.write('b.txt', 'second');
  Object.assign(server.pages, {
    '/form':
      '<iframe title=Help srcdoc="<button>Sign</button>"></iframe><iframe title=Work src=$OTHER/work></iframe><a href=/file download=r.txt>Report</a><a href=/popup target=_blank rel=opener>More</a>',
    '/work': `<script>${send}</script><button onclick="send(prompt('Name for no. ' + Date.now()))">Sign</button><input type=file aria-label=File onchange="files[0].text().then(send)">`,
    '/popup': `<script>${send}</script><button onclick="send('popup').then(() => window.close())">Finish</button>`,
    '/file': { body: 'report' },
  });
  await shop.open();
  const inFrame = selector => `[title=Work] >> internal:control=enter-frame >> ${selector}`;
  await shop.do('click', { target: inFrame('button') });
  await shop.do('handle_dialog', { accept: true, promptText: 'Acme' });
  await shop.do('click', { target: inFrame('input') });
  await shop.do('file_upload', { paths: ['a.txt'] });
  await shop.do('click', { target: 'text=More' });
  await shop.do('tabs', { action: 'select', index: 1 });
  await shop.do('click', { target: 'button' });
  await shop.do('click', { target: 'text=Report' });
  await shop.save({ customer: 'Acme', file: 'a.txt' });
  await shop.do('tabs', { action: 'new' });
  const { row, raw } = await shop.run({ parameters: { customer: 'Birch', file: 'b.txt' } });
  assert.deepEqual(
    server.ledger.map(it => it.what),
    ['Birch', 'second', 'popup'],
    raw,
  );
  assert.equal(shop.read(row.files[0]), 'report');
});

test('a dialog with other words is not answered', async () => {
  const shop = await server.shop();
  const page = words => `<script>${send}</script><button onclick="confirm('${words}') && send(1)">Go</button>`;
  server.pages['/form'] = page('Archive it?');
  await shop.open();
  await shop.do('click', { target: 'button' });
  await shop.do('handle_dialog', { accept: true });
  await shop.save();
  server.pages['/form'] = page('Delete everything?');
  assert.match((await shop.run()).row.reason, /Delete everything/);
  assert.deepEqual(server.ledger, []);
});

test('a key goes only to the element that had the focus', async () => {
  const shop = await server.shop();
  const page = focused =>
    `<script>${send}</script>${['Keep', 'Erase'].map(it => `<button ${it === focused ? 'autofocus' : ''} onclick="send('${it}')">${it}</button>`).join('')}`;
  server.pages['/form'] = page('Keep');
  await shop.open();
  await shop.do('press_key', { key: 'Enter' });
  await shop.save();
  assert.equal((await shop.run()).status, 'done');
  server.pages['/form'] = page('Erase');
  assert.equal((await shop.run()).status, 'stopped');
  assert.deepEqual(server.ledger, [{ what: 'Keep' }]);
});

test('a verification is a check', async () => {
  const shop = await server.shop('--caps', 'testing');
  await shop.open();
  await shop.do('verify_text_visible', { text: 'Customer' });
  await shop.save();
  server.pages['/form'] = `<h1>New order</h1><script>setTimeout(() => document.body.append('Customer'), 700)</script>`;
  assert.equal((await shop.run()).status, 'done');
  server.pages['/form'] = '<h1>New order</h1>';
  assert.equal((await shop.run()).row.reason, 'Text not found');
});

test('a hand-off is a step', async () => {
  const shop = await server.shop();
  const answer = async words => {
    const [{ id }] = await until(
      async () =>
        JSON.parse(await server.world.cli('handoff', 'list', '--json')).at(0) &&
        JSON.parse(await server.world.cli('handoff', 'list', '--json')),
      20_000,
      'a hand-off',
    );
    await server.world.cli('handoff', 'answer', id, words);
  };
  await shop.open();
  const [tab] = /[0-9A-F]{32}/.exec((await shop.do('tabs', { action: 'list' })).raw);
  await Promise.all([shop.do('hand_off', { tab, reason: 'Check the order' }), answer('done')]);
  await shop.do('click', { target: 'button' });
  await shop.save();
  const [declined] = await Promise.all([shop.run(), answer('not-now')]);
  assert.deepEqual([declined.row.step, server.ledger.length], [2, 0]);
  const [done] = await Promise.all([shop.run(), answer('done')]);
  assert.deepEqual([done.status, server.ledger.length], ['done', 1]);
});

test('a secret is kept by its name, and is needed to run', async () => {
  const secrets = ['--secrets', server.write('secrets.env', 'PIN=tulip-4471')];
  const shop = await server.shop(...secrets);
  await shop.open();
  await shop.do('type', { target: 'input', text: 'tulip-4471', submit: true });
  await shop.agent.evaluate('() => receipt.textContent');
  await shop.save();
  const file = shop.read();
  assert.doesNotMatch(file, /tulip/);
  assert.deepEqual(
    [(await shop.run()).row.outputs, server.ledger],
    [['<secret>PIN</secret>'], [{ customer: 'tulip-4471' }]],
  );
  await assert.rejects(server.world.cli('flow', 'run', 'f'), /the secret PIN/);
  await shop.recordOrder();
  assert.match((await shop.run({ parameters: { customer: 'PIN' } })).refusal, /name of a secret/);
});

test('a flow that cannot run whole is refused before its first step', async () => {
  const shop = await server.shop('--without-tools', 'browser_hover');
  await shop.recordOrder();
  const good = shop.read();
  const adding = step => flow => flow.steps.push(step);
  for (const [change, cause] of [
    [flow => (flow.version = 3), /newer forge-mcp/],
    [flow => (flow.steps[1].arguments.target = 'e5'), /step 2.* is a ref/],
    [flow => (flow.steps[1].arguments.target.nmae = 'x'), /step 2.*nmae/],
    [flow => delete flow.steps[1].arguments.text, /step 2.*text/],
    [adding({ tool: 'browser_fly' }), /step 5.*browser_fly/],
    [adding({ tool: 'browser_hover', arguments: { target: 'a' } }), /step 5.*browser_hover/],
    [adding({ tool: 'browser_cookie_clear' }), /step 5.*--caps/],
    [adding({ tool: 'browser_end_host' }), /step 5/],
    [adding({ tool: 'browser_navigate', arguments: { url: 'file:///nowhere' } }), /step 5.*file:/],
    [adding({ tool: 'browser_press_key', arguments: { key: 'a', times: 2 } }), /step 5.*times/],
    [adding({ tool: 'browser_type', arguments: { target: 'a', text: '{{other}}' } }), /step 5.*{{other}}/],
  ]) {
    server.write('.forge/flows/f.json', good);
    shop.edit(change);
    assert.match((await shop.run(BIRCH)).refusal, cause);
  }
  server.write('.forge/flows/f.json', good.slice(0, 200));
  assert.match((await shop.run(BIRCH)).refusal, /f\.json is damaged/);
  server.write('.forge/flows/f.json', `\ufeff${good.replaceAll('\n', '\r\n')}`);
  assert.match((await shop.run({ parameters: { costumer: 'x' } })).refusal, /no parameter "costumer".*customer/);
  assert.match((await shop.run({ name: '../f' })).refusal, /not a valid name/);
  assert.deepEqual(server.ledger, []);
});
