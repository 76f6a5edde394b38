// The activity record, as `forge-mcp log` and `list_activity` show it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { slowTest } from '../../support/tier.mjs';
import { until } from '../../support/until.mjs';
import { inOwnYard, page } from '../fence/lib/yard.mjs';

const post = (to = '/write') => `fetch('${to}', { method: 'POST', body: field.value })`;
const ORDERS =
  page(`<input id=field aria-label=Note oninput="clearTimeout(window.t); t = setTimeout(() => ${post('/draft')}, 1200)">
  <table>${[17, 18].map(n => `<tr><td>Order ${n}<td><button id=b${n} onclick="${post(`/write?order=${n}`)}">Delete</button>`).join('')}</table>
  <button id=slow onclick="${post('/slow')}">Pay</button>`);
const brief = ({ tool, target, writes = [] }) =>
  [tool, target, ...writes.map(it => `${it.method} ${new URL(it.url).pathname} ${it.status ?? it.outcome}`)].join(
    ' | ',
  );
const folderOf = world => path.join(world.env.FORGE_HOME, 'activity');

test(
  'each write is on the call that caused it, also if it or its answer comes late',
  inOwnYard(async ({ world, site, pages, open, activity }) => {
    let answer;
    Object.assign(pages, { '/': ORDERS, '/draft': 'ok', '/slow': (_, response) => (answer = () => response.end()) });
    const agent = await world.agent('--isolated', '--lean', '--slot', 'ada');
    await open(agent, '/?token=abc12345');
    await agent.call('browser_type', { target: '#field', text: 'Zebulon' });
    await until(async () => (await activity('--writes')).length, 20_000, 'the draft');
    const calls = [
      { tool: 'browser_click', arguments: { target: '#b18' } },
      { tool: 'browser_press_key', arguments: { key: 'Enter' } },
    ];
    await agent.call('browser_batch', { calls });
    await agent.call('browser_script', {
      code: `async page => { await page.locator('td').count(); await page.click('#slow') }`,
    });
    assert.equal((await activity('--writes')).at(-1).writes[0].outcome, 'sent');
    answer();
    await until(async () => (await activity('--writes')).at(-1).writes[0].status, 20_000, 'the answer');
    await agent.client.close();
    await world.cli('stop');

    const entries = await activity();
    assert.deepEqual(entries.map(brief), [
      `browser_navigate | ${site.origin}/?token=`,
      'browser_type | textbox "Note" | POST /draft 200',
      'browser_click | button "Delete" in "Order 18 Delete" | POST /write 200',
      'browser_press_key | Enter in button "Delete" in "Order 18 Delete" | POST /write 200',
      'browser_click | button "Pay" | POST /slow 200',
      'browser_script | ',
    ]);
    assert.deepEqual(
      entries.map(({ partOf }) => partOf),
      [undefined, undefined, 'a batch', 'a batch', 'a script', undefined],
    );
    const lines = (await world.cli('log', '--since', '1h', '--session', 'ada', '--limit', '2')).split('\n');
    assert.match(
      lines[0],
      new RegExp(`Z  ada clicked button "Pay" on ${site.origin}/\\?token=, as a step of a script.$`),
    );
    assert.equal(lines[1], `    Sent: POST ${site.origin}/slow => 200`);
    assert.deepEqual(await activity('--since', '2999-01-01T00:00:00Z'), []);
    await assert.rejects(world.cli('log', '--since', 'lately'), /give a span such as 30m/);
    for (const file of fs.readdirSync(folderOf(world)).map(name => path.join(folderOf(world), name))) {
      assert.doesNotMatch(fs.readFileSync(file, 'utf8'), /Zebulon|abc12345/);
      assert.equal(fs.statSync(file).mode & 0o077, 0);
    }
  }),
);

slowTest(
  'a write that no call caused has an entry of its own, and a flood is counted',
  inOwnYard(async ({ world, pages, open, activity }) => {
    const flood = `async () => { for (let n = 0; n < 1100; n++) await ${post()} }`;
    pages['/'] = page(`<input id=field><script>setTimeout(() => ${post()}, 7000); flood = ${flood}</script>`);
    const agent = await world.agent('--isolated');
    await open(agent);
    await sleep(7000);
    await until(async () => (await activity()).length === 2, 20_000, 'the write');
    assert.equal(brief((await activity())[1]), 'page |  | POST /write 200');
    await agent.evaluate('() => flood()');
    const { writes, writesLeftOut } = (await activity()).at(-1);
    assert.deepEqual([writes.length, writesLeftOut], [1000, 100]);
  }),
);

test(
  'a worker reads its own calls, and a lead those of the project',
  inOwnYard(async ({ world, pages, open }) => {
    pages['/'] = ORDERS;
    const join = (slot, ...more) => world.agent('--isolated', '--families', 'sessions', '--slot', slot, ...more);
    const [ada, bob, lead] = [await join('ada'), await join('bob'), await join('lead', '--role', 'lead')];
    await open(ada);
    await ada.call('browser_click', { target: '#b17' });
    const listed = async (agent, args) => JSON.parse((await agent.call('list_activity', args)).raw).entries.map(brief);
    const click = ['browser_click | button "Delete" in "Order 17 Delete" | POST /write 200'];
    assert.deepEqual(await listed(lead, { writes: true, sessionId: 'ada' }), click);
    assert.deepEqual(await listed(ada, { writes: true, sessionId: 'default' }), click);
    assert.deepEqual(await listed(bob, {}), []);
    assert.deepEqual(await listed(await join('lead', '--role', 'lead', '--project', 'other'), {}), []);
  }),
);

test(
  'turned off, it has only fenced sessions, of the daemon and of standalone servers alike',
  inOwnYard(async ({ world, open, policy, configure, activity }) => {
    configure('activity = false');
    const free = await world.agent('--isolated', '--slot', 'free');
    await open(free);
    await free.try('browser_fly', {});
    await open(await world.agent('--isolated', '--slot', 'fenced', ...policy({ writes: 'deny' })));
    await open(await world.agent('--isolated', '--standalone', '--slot', 'alone', ...policy({ writes: 'deny' })));
    assert.deepEqual(
      (await activity()).map(({ slot }) => slot),
      ['fenced', 'alone'],
    );
  }),
);

test(
  'while it cannot be written the agent and the log say so, and nothing is lost',
  inOwnYard(async ({ world, open, activity }) => {
    fs.mkdirSync(world.env.FORGE_HOME, { recursive: true });
    fs.writeFileSync(folderOf(world), 'in the place of the folder');
    const agent = await world.agent('--isolated');
    const first = await open(agent);
    assert.deepEqual(await activity(), []);
    assert.match(first.raw + (await open(agent)).raw, /The activity record cannot be written to .*Tell the user/);
    assert.doesNotMatch((await open(agent)).raw, /activity record/);
    await world.cli('log', '--html', 'report.html');
    assert.match(fs.readFileSync(path.join(world.workspace, 'report.html'), 'utf8'), /cannot be written/);
    fs.rmSync(folderOf(world));
    assert.equal((await activity()).length, 3);
  }),
);
