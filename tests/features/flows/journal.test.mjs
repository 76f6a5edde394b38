// How flow_run's options reach the journal. The journal's own rules have unit tests in the fleet's flow/journal.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { range } from '../../support/server.mjs';
import { serve } from '../../support/site.mjs';
import { slowTest } from '../../support/tier.mjs';
import { FIELD, FORM, button, post, rowsOf, statuses, useShop } from './lib/shop.mjs';

const server = useShop();
const { ordered } = server;
const table = (text, rowsFile = 'rows.csv') => (server.write(rowsFile, text), { rowsFile });
const skipped = ({ rows }) => rows.map(row => !!row.earlier);

/** Copies what a release has stored, and has its flow open the test's site. */
function useSample(shop, version) {
  fs.cpSync(new URL(`samples/${version}`, import.meta.url), shop.file('.forge'), { recursive: true });
  shop.edit(flow => {
    delete flow.parameters.site;
    flow.steps[0].arguments.url = `${server.site.origin}/form`;
  });
}

for (const version of [1, 2]) {
  test(`a flow of format ${version} runs, and no row of its journal is repeated`, async () => {
    const shop = await server.shop();
    useSample(shop, version);
    // The last line of the journal was cut off.
    const run = await shop.run(table('Customer\nAsh\nBirch\nElm'));
    assert.deepEqual([statuses(run), run.rows[2].outputs, ordered()], [['done', 'unknown', 'done'], ['Elm'], ['Elm']]);
  });
}

test('a key tells a corrected row from a new one, and rows can be retried and settled', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  server.answer = ({ customer }) => (customer.endsWith('?') ? [422, ''] : undefined);
  assert.deepEqual(statuses(await shop.run(table('No,Customer\n1,Ash\n2,Birch?\n3,Elm?'))), ['done', 'stopped', 'stopped']);
  const corrected = { ...table('No,Customer\n1,Ash Ltd\n2,Birch\n3,Elm'), key: 'no' };
  assert.deepEqual(skipped(await shop.run(corrected)), [true, true, true]);
  assert.equal((await shop.run({ ...corrected, retry: [2], markDone: [3] })).status, 'done');
  assert.equal((await shop.run(corrected)).status, 'done');
  assert.deepEqual(ordered(), ['Ash', 'Birch', 'Birch?', 'Elm?']);
  for (const [more, cause] of [
    [{ retry: [4] }, /no row 4/],
    [{ retry: [1], markDone: [1] }, /both/],
    [table('No,Customer\n1,Ash\n1,Fir', 'twins.csv'), /rows 1 and 2 both have "1"/],
  ]) {
    assert.match((await shop.run({ ...corrected, ...more })).refusal, cause);
  }
});

test('two runs at once share their rows', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  const names = range(8).map(number => `Buyer ${number}`);
  await Promise.all(['a.csv', 'b.csv'].map(name => shop.run(table(['customer', ...names].join('\n'), name))));
  assert.deepEqual(ordered(), names);
});

slowTest('a flow with other writes needs fresh or resume', async () => {
  const shop = await server.shop();
  await shop.record(FIELD + button(post()));
  await shop.run(rowsOf('Ash', 'Birch'));
  server.pages['/cancel'] = server.pages['/orders'];
  await shop.record(FIELD + button(post('c.value', '/cancel')));
  assert.match((await shop.run(rowsOf('Ash'))).refusal, /other writes[^]*resume[^]*fresh/);
  assert.deepEqual(skipped(await shop.run({ ...rowsOf('Ash', 'Elm'), resume: true })), [true, false]);
  await shop.run({ ...rowsOf('Birch'), fresh: true });
  assert.deepEqual(ordered(), ['Birch', 'Elm']);
});

slowTest('a flow that only reads runs afresh, unless once says otherwise', async () => {
  const shop = await server.shop();
  server.pages['/form'] = `<form action=/find>${FIELD}</form>`;
  server.pages['/find'] = '<h1>Found</h1>';
  await shop.open();
  await shop.do('type', { target: '#c', text: 'Acme', submit: true });
  await shop.agent.evaluate('() => location.search');
  for (const once of [undefined, true]) {
    assert.match(await shop.save({ customer: 'Acme' }, { once }), once ? /done once/ : /only reads/);
    await shop.run(rowsOf('Ash'));
    const { row } = await shop.run(rowsOf('Ash'));
    assert.deepEqual([row.wrote, row.earlier, row.outputs], [false, once, ['?customer=Ash']]);
  }
});

test('a dry run finds what would stop a row, and sends nothing', async () => {
  const pages = [FORM.replace('<input', '<input id=c maxlength=4'), `${FIELD.replace('<input', '<input maxlength=4')}${button('')}<script>c.oninput = () => ${post()}</script>`];
  for (const page of pages) {
    const shop = await server.shop();
    await shop.record(page);
    const dry = await shop.run({ ...rowsOf('Ash', 'Birch'), dryRun: true });
    assert.deepEqual([statuses(dry), dry.row.wrote], [['ready', 'stopped'], false], dry.raw);
    assert.equal((await shop.run({ parameters: { customer: 'Ash' }, dryRun: true })).status, 'ready');
    assert.deepEqual([ordered(), fs.existsSync(shop.file('.forge/runs/f/journal.jsonl'))], [[], false]);
  }
});

slowTest('a base URL leads to another site, which has a journal of its own', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  const ports = [];
  server.answer = (_, request) => void ports.push(request.socket.localPort);
  const staging = await serve(server.pages);
  try {
    for (const baseUrl of [staging.origin, `${staging.origin}/`, undefined, server.site.origin]) {
      assert.equal((await shop.run({ ...rowsOf('Ash'), baseUrl })).status, 'done');
    }
    assert.deepEqual(ports, [staging.port, server.site.port]);
    assert.match((await shop.run({ ...rowsOf('Ash'), baseUrl: `${staging.origin}/app` })).refusal, /only the origin/);
  } finally {
    staging.close();
  }
});

test('results keep all columns and say what was skipped, and the oldest run is pruned', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  const rows = table('Ticket,Status,Customer\nA-17,new,Ash');
  for (const number of range(20)) {
    fs.mkdirSync(shop.file(`.forge/runs/f/old-${number}`), { recursive: true });
    fs.utimesSync(server.write(`.forge/runs/f/old-${number}/results.jsonl`, ''), 1e9, 1e9 + number);
  }
  await shop.run(rows);
  assert.deepEqual([0, 1].map(number => fs.existsSync(shop.file(`.forge/runs/f/old-${number}`))), [false, true]);
  const { resultsFile } = await shop.run({ ...rows, junitFile: 'j.xml' });
  const { columns, wrote, earlier } = JSON.parse(shop.read(resultsFile));
  assert.deepEqual([columns, wrote, earlier], [{ Ticket: 'A-17', 'Status (column 2)': 'new' }, true, true]);
  assert.match(shop.read('j.xml'), /skipped="1"[^]*<skipped message="It is done from an earlier run[^]*"wrote" value="true"/);
});
