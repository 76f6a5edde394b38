// `writes`, and the approvals that `ask` brings.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { slowTest } from '../../support/tier.mjs';
import { until } from '../../support/until.mjs';
import { inOwnYard, inYard, page, script } from './lib/yard.mjs';

const post = (address = '/write') => `fetch('${address}', { method: 'POST', body: WAY }).catch(() => {})`;
const FORM =
  '<form method=post action=/write><input name=amount value=250><input type=password name=word value=hunter2><button>Pay</button></form>';

/** Scripts that send their own name, WAY. */
const WAYS = {
  fetch: post(),
  delete: "fetch('/write', { method: 'DELETE', body: WAY })",
  sync: "const request = new XMLHttpRequest(); request.open('PUT', '/write', false); request.send(WAY)",
  beacon: "navigator.sendBeacon('/write', WAY)",
  leaving: "onpagehide = () => fetch('/write', { method: 'POST', body: WAY, keepalive: true }); location = '/'",
  later: "fetchLater('/write', { method: 'POST', body: WAY, activateAfter: 0 })",
  redirected: post('/moved'),
  form: 'document.body.innerHTML = `<form method=post action=/write><input name=${WAY}></form>`; document.forms[0].submit()',
  popup:
    'document.body.innerHTML = `<form method=post target=_blank action=/write><input name=${WAY}></form>`; document.forms[0].submit()',
  frame: "document.body.innerHTML = `<iframe src=${origin.replace('127.0.0.1', 'localhost')}/framed></iframe>`",
  worker: "new Worker('/worker.js?' + WAY)",
  shared: "new SharedWorker('/worker.js?' + WAY)",
  service: "navigator.serviceWorker.register('/worker.js?' + WAY)",
};

test(
  'under deny no write arrives, and under an exception each does',
  inYard(async ({ world, pages, writes, policy, open, activity }) => {
    Object.assign(pages, {
      '/moved': { status: 307, headers: { location: '/write' } },
      '/framed': page(`<script>const WAY = 'frame'; ${post()}</script>`),
      '/worker.js': script(`const WAY = location.search.slice(1); ${post()}`),
    });
    const tryAll = async (rules, each) => {
      const agent = await world.agent('--isolated', ...(rules ? policy(rules) : []));
      writes.length = 0;
      for (const [name, source] of Object.entries(WAYS)) {
        pages['/try'] = page(
          `<button>Go</button><script>const WAY = '${name}'; document.querySelector('button').onclick = () => { ${source} }</script>`,
        );
        await open(agent, '/try');
        await each(name, () => agent.call('browser_click', { target: 'button' }));
      }
    };
    async function arrives(name, click) {
      await click();
      await until(() => writes.some(it => it.includes(name)), 10_000, `${name} to arrive`);
    }
    async function isBlocked(name, click) {
      const since = new Date().toISOString();
      await click();
      const isBlock = ({ tool, target }) => tool === 'blocked' && target.endsWith('/write');
      await until(async () => (await activity('--since', since)).some(isBlock), 10_000, `${name} to be blocked`);
    }
    await tryAll(undefined, arrives);
    await tryAll({ writes: 'deny', except: ['**/write', '**/moved'] }, arrives);
    await tryAll({ writes: 'deny', except: ['**/moved'] }, isBlocked);
    assert.deepEqual(writes, []);
  }),
);

slowTest(
  'Playwright code cannot turn a read into a write',
  inYard(async ({ world, site, writes, policy, open }) => {
    const code = `async page => { await page.route('**/write', route => route.continue({ method: 'POST', postData: 'x' })); await page.goto('${site.origin}/write') }`;
    for (const [flags, expected] of [
      [policy({ writes: 'deny' }), []],
      [[], ['POST x']],
    ]) {
      const agent = await world.agent('--isolated', ...flags);
      await open(agent);
      await agent.try('browser_run_code_unsafe', { code });
      assert.deepEqual(writes, expected);
    }
  }),
);

test(
  'a socket is opened only with an exception or an approval',
  inYard(async ({ world, out, policy, open, waiting }) => {
    const connect = async rules => {
      out.contacts = 0;
      const agent = await world.agent('--isolated', ...policy(rules));
      await open(agent);
      return (await agent.call('browser_evaluate', { function: `() => void new WebSocket('ws://${out.host}/live')` }))
        .raw;
    };
    assert.match(await connect({ writes: 'deny' }), /policy blocked SOCKET/);
    assert.equal(out.contacts, 0);
    await connect({ writes: 'deny', except: [`ws://${out.host}/**`] });
    await until(() => out.contacts, 10_000, 'the excepted socket');
    await connect({ writes: 'ask' });
    const { id, approval } = await waiting();
    assert.deepEqual([approval.method, out.contacts], ['SOCKET', 0]);
    await world.cli('handoff', 'answer', id, 'done');
    await until(() => out.contacts, 10_000, 'the approved socket');
  }),
);

test(
  'a form waits for its approval, which shows its fields with secrets masked',
  inOwnYard(async ({ world, site, pages, writes, policy, open, waiting, handOffs, configure, store }) => {
    configure();
    store('tulip-field-77', 'WORD', '--origin', site.origin);
    pages['/form'] = page(FORM.replace('<button>', '<input name=password value=other><button>'));
    const agent = await world.agent('--isolated', '--timeout-action', '1000', ...policy({ writes: 'ask' }));
    await open(agent, '/form');
    await agent.call('browser_type', { target: '[name=word]', text: 'WORD' });
    assert.match(
      (await agent.call('browser_click', { target: 'button' })).raw,
      /POST .*\/write waits for a person's approval.* http:\/\/127/,
    );
    assert.match((await agent.try('browser_snapshot')).raw, /### Error\n.*waits for a person's approval/);
    const { id, approval } = await waiting();
    assert.deepEqual(approval, {
      method: 'POST',
      address: `${site.origin}/write`,
      fields: ['amount=250', 'word=<secret>WORD</secret>', 'password=••••••'],
    });
    assert.match(await world.cli('handoff', 'list'), /amount=250/);
    assert.deepEqual(writes, []);
    await world.cli('handoff', 'answer', id, 'done', 'Go ahead');
    assert.match(
      (await agent.call('browser_snapshot')).raw,
      /Written[^]*was approved, and has been sent\. They add: "Go ahead"/,
    );

    await open(agent, '/form');
    await agent.call('browser_click', { target: 'button' });
    assert.match((await open(agent)).raw, /was given up/);
    assert.deepEqual([await handOffs(), writes.length], [[], 1]);
  }),
);

test(
  'always lets its like through, and nothing else',
  inYard(async ({ world, writes, policy, open, waiting }) => {
    const agent = await world.agent('--isolated', ...policy({ writes: 'ask' }));
    await open(agent);
    const send = (method, body) =>
      agent.call('browser_evaluate', {
        function: `() => void fetch('/write?n=${body}', { method: '${method}', body: '${body}' }).catch(() => {})`,
      });
    await send('POST', 1);
    await world.cli('handoff', 'answer', (await waiting()).id, 'always');
    await send('POST', 2);
    assert.match((await send('DELETE', 3)).raw, /DELETE .* waits/);
    await world.cli('handoff', 'answer', (await waiting()).id, 'not-now');
    assert.match((await agent.call('browser_snapshot')).raw, /DELETE .* was declined/);
    assert.deepEqual(writes.sort(), ['POST 1', 'POST 2']);
  }),
);

test(
  'an agent cannot open the link of its own approval',
  inOwnYard(async ({ world, writes, policy, open, waiting }) => {
    const agent = await world.agent('--isolated', ...policy({ writes: 'ask' }));
    await open(agent);
    await agent.evaluate("() => void fetch('/write', { method: 'POST' })");
    const { link } = await waiting();
    assert.equal((await fetch(link)).status, 200);
    for (const url of [link, link.replace('127.0.0.1', 'localhost')])
      assert.match((await agent.try('browser_tabs', { action: 'new', url })).raw, /### Error[^]*policy blocked/);
    assert.deepEqual(writes, []);
  }),
);
