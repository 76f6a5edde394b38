// Which rows a later run repeats, and what a caller can do about that.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { range } from '../../support/server.mjs';
import { serve } from '../../support/site.mjs';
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
    for (const name of ['copy.csv', 'rows.csv']) {
      const run = await shop.run(table('Customer\nAsh\nBirch\nElm', name));
      assert.deepEqual([statuses(run), run.rows[2].outputs, ordered()], [['done', 'unknown', 'done'], ['Elm'], ['Elm']]);
    }
    await shop.run({ rowsFile: 'rows.csv', retry: [2] });
    await shop.run({ rowsFile: 'rows.csv' });
    assert.deepEqual(ordered(), ['Birch', 'Elm']);
  });
}

test('a journal of format 1 holds no row of another table', async () => {
  const shop = await server.shop();
  useSample(shop, 1);
  await shop.run(table('Order,Customer\n7,Ash', 'next week.csv'));
  assert.deepEqual(ordered(), ['Ash']);
});

test('a journal that is newer or damaged runs no row', async () => {
  const shop = await server.shop();
  useSample(shop, 2);
  for (const [text, cause] of [['{"version":3}\n', /newer/], ['{"version":2}\nnonsense\n{}\n', /damaged: line 2/]]) {
    server.write('.forge/runs/f/journal.jsonl', text);
    assert.match((await shop.run(rowsOf('Ash'))).refusal, cause);
    assert.equal(shop.read('.forge/runs/f/journal.jsonl'), text);
  }
});

test('a row is the same in a table that is saved another way', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  await shop.run(table(',Order no,Customer\n0,1,Ash\n1,2,Ash'));
  assert.deepEqual(skipped(await shop.run(table('customer;note;order_no\nAsh;;2\nAsh;;3', 'b.csv'))), [true, false]);
  assert.deepEqual(skipped(await shop.run({ rows: [{ 'order no': 1 }], parameters: { customer: 'Ash' } })), [true]);
  assert.equal(server.ledger.length, 3);
});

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
    [{ key: 'id' }, /no column "id".*"No"/],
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

test('a flow with other writes needs fresh or resume', async () => {
  const shop = await server.shop();
  await shop.record(FIELD + button(post()));
  await shop.run(rowsOf('Ash', 'Birch'));
  server.pages['/cancel'] = server.pages['/orders'];
  await shop.record(FIELD + button(post('c.value', '/cancel')));
  assert.match((await shop.run(rowsOf('Ash'))).refusal, /other writes[^]*resume[^]*fresh/);
  assert.deepEqual(skipped(await shop.run({ ...rowsOf('Ash', 'Elm'), resume: true })), [true, false]);
  assert.deepEqual(skipped(await shop.run(rowsOf('Ash'))), [true]);
  assert.match((await shop.run(rowsOf('Birch'))).refusal, /other writes/);
  await shop.run({ ...rowsOf('Birch'), fresh: true });
  assert.deepEqual(ordered(), ['Birch', 'Elm']);
});

test('a flow that only reads runs afresh, unless once says otherwise', async () => {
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

test('a base URL leads to another site, which has a journal of its own', async () => {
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

test('results keep all columns, and say what was skipped', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  const rows = table('Ticket,Status,Customer\nA-17,new,Ash');
  await shop.run(rows);
  const { resultsFile } = await shop.run({ ...rows, junitFile: 'j.xml' });
  const { columns, wrote, earlier } = JSON.parse(shop.read(resultsFile));
  assert.deepEqual([columns, wrote, earlier], [{ Ticket: 'A-17', 'Status (column 2)': 'new' }, true, true]);
  assert.match(shop.read('j.xml'), /skipped="1"[^]*<skipped message="It is done from an earlier run[^]*"wrote" value="true"/);
});

test('old runs are pruned, and neither journals nor files of others', async () => {
  const shop = await server.shop();
  await shop.recordOrder();
  for (const number of range(25)) {
    fs.mkdirSync(shop.file(`.forge/runs/f/old-${number}`), { recursive: true });
    for (const name of ['results.jsonl', 'row-1-page.yml', ['journal.jsonl', 'notes.txt'][number]].filter(Boolean)) {
      fs.utimesSync(server.write(`.forge/runs/f/old-${number}/${name}`, '{"version":1}\n'), 1e9, 1e9 + number);
    }
  }
  await shop.run(rowsOf('Ash'));
  const left = number => fs.existsSync(shop.file(`.forge/runs/f/old-${number}`)) && fs.readdirSync(shop.file(`.forge/runs/f/old-${number}`)).filter(it => it !== 'lock');
  assert.deepEqual([0, 1, 5, 6].map(left), [['journal.jsonl'], ['notes.txt'], false, ['results.jsonl', 'row-1-page.yml']]);
});
