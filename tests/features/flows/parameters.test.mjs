// What flow_save makes of choices, notices and credentials in a real page. Binding has unit tests in the fleet's flow/.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { FIELD, button, post, rowsOf, statuses, useShop } from './lib/shop.mjs';

const server = useShop();
const { ordered } = server;
const PASSWORD = 'tulip-Field-77x';
const filesWith = (shop, text) =>
  fs
    .readdirSync(shop.file('.'), { recursive: true, withFileTypes: true })
    .filter(it => it.isFile() && !it.parentPath.includes('.playwright-mcp'))
    .filter(it => fs.readFileSync(path.join(it.parentPath, it.name)).includes(text))
    .map(it => it.name);

test('an empty cell leaves a choice alone, and a wrong one is named with the options', async () => {
  const shop = await server.shop();
  server.pages['/form'] = `<form id=f><label>Owner <select name=o><option>nobody<option>bobby<option>carla</select></label>
    ${['Small', 'Large'].map(it => `<label><input type=radio name=s value=${it}>${it}</label>`).join('')}</form>
    ${button(post("f.o.value + ' ' + f.s.value"))}`;
  await shop.open();
  await shop.do('fill_form', { fields: [{ name: 'o', target: 'select', type: 'combobox', value: 'bobby' }] });
  await shop.do('click', { target: shop.agent.ref('radio "Large"') });
  await shop.do('click', { target: 'button' });
  await shop.save({ owner: 'bobby', size: 'Large' });
  const rows = [['', 'Small'], ['carla', ''], ['bob', 'Small']].map(([owner, size]) => ({ owner, size }));
  const run = await shop.run({ rows });
  assert.deepEqual([statuses(run), ordered()], [['done', 'done', 'stopped'], ['carla ', 'nobody Small']], run.raw);
  assert.match(run.rows[2].reason, /"Owner" has no option "bob"\. It has: "nobody", "bobby", "carla"/);
});

test('a notice that does not come again is skipped, and a dialog of the work is not', async () => {
  const shop = await server.shop();
  const page = (notice, opens) => `${FIELD}<a href=# onclick="${opens}">Options</a>${button(post())}
    <dialog id=d><b onclick="d.close()">Apply</b></dialog>${notice}`;
  server.pages['/form'] = page('<div style="position:fixed;inset:0;background:white"><h1>Cookies</h1><i onclick="parentNode.remove()">Fine</i></div>', 'd.show()');
  await shop.open();
  await shop.do('click', { target: 'i' });
  await shop.do('type', { target: '#c', text: 'Acme' });
  for (const target of ['a', 'b', 'button']) await shop.do('click', { target });
  await shop.save({ customer: 'Acme' });
  assert.equal((await shop.run(rowsOf('Ash'))).status, 'done');
  server.pages['/form'] = page('', 'd.show()');
  const { row } = await shop.run(rowsOf('Birch'));
  assert.deepEqual([row.status, /^Step 2 was skipped/.test(row.notes[0])], ['done', true]);
  server.pages['/form'] = page('', '');
  assert.equal((await shop.run(rowsOf('Elm'))).row.step, 5);
});

test('a target that counts is replayed by its position, and leads to its own page', async () => {
  const shop = await server.shop();
  const list = (...names) => `<h1>Found</h1>${names.map(name => `<p><a href=/item/${name}>${name}</a>`).join('')}`;
  for (const name of ['hemp', 'jute']) server.pages[`/item/${name}`] = `<h1>${name}</h1>${button(post(`'${name}'`))}`;
  server.pages['/form'] = list('jute', 'hemp');
  await shop.open();
  await shop.do('click', { target: "getByRole('link').nth(1)" });
  await shop.do('click', { target: 'button' });
  await shop.save();
  server.pages['/form'] = list('hemp', 'jute');
  const { status, raw } = await shop.run();
  assert.deepEqual([status, ordered()], ['done', ['jute']], raw);
});

test('a password is known by its field, and reaches no file', async () => {
  const shop = await server.shop();
  server.pages['/form'] = `<form method=post action=/orders>${FIELD}<input type=password name=x7 aria-label=Code><button>In</button></form>`;
  server.answer = ({ customer, x7 }) => (customer === 'Birch' ? [200, `<p class=error>${x7} is wrong`] : [200, `<h1>Hello ${x7}</h1>`]);
  await shop.open();
  const fields = [['#c', 'Acme'], ['[name=x7]', PASSWORD]].map(([target, value]) => ({ name: 'a', type: 'textbox', target, value }));
  await shop.do('fill_form', { fields });
  await shop.do('click', { target: 'button' });
  assert.doesNotMatch((await shop.agent.call('flow_steps')).raw, /tulip/);
  assert.match(await shop.save({ customer: 'Acme' }), /Step 2 has a credential.*parameter password/);
  assert.match((await shop.run({ parameters: { customer: 'Ash' } })).refusal, /needs a value for: password/);
  const run = await shop.run({ ...rowsOf('Ash', 'Birch'), parameters: { password: PASSWORD }, junitFile: 'j.xml', resultsFile: 'r.csv' });
  assert.deepEqual([statuses(run), server.ledger.map(it => it.x7)], [['done', 'stopped'], [PASSWORD, PASSWORD]]);
  assert.deepEqual([run.raw.includes('tulip'), filesWith(shop, 'tulip')], [false, []]);
});

test('a password that its field cuts short is not sent, and no part of it is shown', async () => {
  const shop = await server.shop();
  server.pages['/form'] = `<input type=password id=c oninput="value = value.slice(0, 9)">${button(post())}`;
  await shop.open();
  await shop.do('type', { target: '#c', text: 'short' });
  await shop.do('click', { target: 'button' });
  await shop.save();
  const { row, raw } = await shop.run({ rows: [{ password: PASSWORD }] });
  assert.match(row.reason, /does not hold what was typed/);
  assert.deepEqual([ordered(), raw.includes('tulip'), filesWith(shop, 'tulip')], [[], false, []]);
});

test('the credentials in a URL and in a cookie become parameters', async () => {
  const shop = await server.shop('--caps', 'storage');
  server.pages['/form'] = button(post("location.search + ' ' + document.cookie"));
  await shop.open('/form?page=2&access_token=t0k3n-of-ada');
  await shop.do('cookie_set', { name: 'sid', value: 'c00kie-of-ada' });
  await shop.do('click', { target: 'button' });
  await shop.save();
  const run = await shop.run({ rows: [{ access_token: 'a&b-of-bob', sid: 'c00kie-of-bob' }] });
  assert.deepEqual(ordered(), ['?page=2&access_token=a%26b-of-bob sid=c00kie-of-bob'], run.raw);
  assert.deepEqual([filesWith(shop, 'of-ada'), filesWith(shop, 'of-bob')], [[], []]);
});
