// Scripts as steps of flows.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { FIELD, button, post, statuses, useShop } from './lib/shop.mjs';

const server = useShop();
const ORDERS_EACH = `async page => {
  for (const name of (params.names ?? 'Ann,Bo').split(',').filter(Boolean)) {
    await page.fill('#c', name);
    await page.click('button');
  }
}`;

async function recordOrders() {
  const shop = await server.shop('--lean');
  server.pages['/form'] = FIELD + button(`c.value !== 'Nobody' && ${post()}`);
  await shop.open();
  await shop.do('script', { code: ORDERS_EACH });
  assert.match(await shop.save({ names: 'Ann,Bo' }), /each row is done once/);
  return shop;
}
const rowsOf = (...all) => ({ rows: all.map(names => ({ names })) });

test('a row is done if each click that wrote in the recording has written, however many there are', async () => {
  const shop = await recordOrders();
  server.answer = ({ customer }) => (customer === 'Eve' ? [500, ''] : undefined);
  const rows = rowsOf('Cy', "Di,{{x}},O'Neil", ',', 'Flo,Nobody', 'Eve');
  const run = await shop.run(rows);
  assert.deepEqual(statuses(run), ['done', 'done', 'done', 'stopped', 'stopped']);
  assert.deepEqual(
    run.rows.map(row => row.wrote),
    [true, true, false, true, true],
  );
  await shop.run(rows);
  assert.deepEqual(server.ordered(), ['Cy', 'Di', 'Eve', 'Flo', "O'Neil", '{{x}}']);
});

test('a dry run does not run a script', async () => {
  const shop = await recordOrders();
  assert.deepEqual([statuses(await shop.run({ ...rowsOf('Cy'), dryRun: true })), server.ordered()], [['ready'], []]);
});

test('each record of a script is a line of the results, and baseUrl moves its addresses', async () => {
  const shop = await server.shop('--lean');
  await shop.open();
  const code = `await page.goto('${server.site.origin}/form');
    return [...params.letters ?? 'x'].map(status => ({ status, host: new URL(page.url()).hostname }))`;
  await shop.do('script', { code });
  await shop.save({ letters: 'x' }, { steps: [1, 2] });
  await shop.run({ rows: [{ letters: 'ab' }], resultsFile: 'out.csv', baseUrl: server.site.other });
  const lines = shop.read('out.csv').trim().split('\n');
  assert.deepEqual(
    lines.map(line => line.split(',').slice(-2).join()),
    ['"status (record)","host"', '"a","localhost"', '"b","localhost"'],
  );
});

test('a script with a password in its code is not saved', async () => {
  const shop = await server.shop('--lean');
  server.pages['/form'] = '<input type=password>';
  await shop.open();
  await shop.do('script', { code: "page.fill('input', 'hunter')" });
  await assert.rejects(shop.save(), /a password or another credential stands in its code/);
  assert.doesNotMatch((await shop.agent.call('flow_steps')).raw, /hunter/);
});
