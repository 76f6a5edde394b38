// What a script cannot do, and how it ends when something stops it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { useServer } from '../../support/server.mjs';
import { until } from '../../support/until.mjs';

const server = useServer();
const SENDS = `<button onclick="fetch('/send', { method: 'POST' })">Send</button>`;

/** Counts the requests to `/send`. */
function countSent() {
  const sent = [];
  server.pages['/send'] = (request, response) => sent.push(request.method) && response.end();
  return sent;
}
const policy = rules => ['--policy', server.write(`policy-${Object.values(rules)}.json`, JSON.stringify(rules))];

test('a script calls only the tools that its caller has, in its own session', async () => {
  const { open, refused, say } = await server.lean('--families', 'sessions');
  await open(SENDS);
  const failure = code => refused('script', { code });
  assert.match(await failure('tools.browser_cookie_list()'), /not among this server's tools/);
  assert.match(await failure('tools.browser_run_code_unsafe({ code: "async () => 1" })'), /cannot call/);
  assert.match(await failure('tools.browser_script({ code: "1" })'), /cannot call/);
  assert.match(await failure('tools.browser_click({ target: "button", sessionId: "b" })'), /no argument sessionId/);
  assert.match(await failure('page.goto("file:///etc/hostname")'), /denied|blocked|not allowed/i);
  assert.match(await failure('page.request.get("file:///etc/hostname")'), /only http/);
  assert.match(await failure('page.screenshot({ path: "../out.png" })'), /outside/);
  assert.match(await say('script', { code: 'tools.browser_network_requests()' }), /### Result/);
  assert.match(
    await refused('batch', { calls: [{ tool: 'browser_script', arguments: { code: '1' } }] }),
    /cannot call/,
  );
});

test('a request is held by the fence and by routes, also from the hidden tab', async () => {
  const sent = countSent();
  const { origin, other } = server.site;
  const { open, say } = await server.lean('--caps', 'network', ...policy({ writes: 'deny' }));
  await open(SENDS);
  await say('route', { pattern: '**/mocked', body: 'Mock' });
  const code = `const sends = ['${origin}', '${other}'].map(at => page.request.post(at + '/send').then(() => 'sent', () => 'no'));
    return [...await Promise.all(sends), await (await page.request.get('${other}/mocked')).text()]`;
  const answer = await say('script', { code });
  assert.match(answer, /\["no","no","Mock"\]/);
  assert.equal(answer.match(/Not sent: POST/g).length, 2, answer);
  assert.deepEqual(sent, []);
});

test('a script sees no secret and no password, by any way of reading', async () => {
  const { open, say } = await server.lean('--secrets', server.write('secrets.env', 'KEY=tulip-field\n'));
  server.pages['/tulip-field'] = { headers: { 'x-key': 'tulip-field' }, body: '<title>tulip-field</title>' };
  await open(`<a href=/tulip-field>tulip-field</a><input type=password value=hunter22>
    <button onclick="alert(document.links[0].text)">Tell</button>`);
  const code = `const seen = [];
    page.on('dialog', dialog => seen.push(dialog.message()) && dialog.dismiss());
    await page.click('button');
    const link = page.locator('a');
    seen.push(await link.innerText(), await link.getAttribute('href'), await link.evaluate(it => ({ [it.text]: 1 })));
    seen.push(await page.inputValue('input'), await page.getAttribute('input', 'value'), await tools.browser_snapshot());
    seen.push(await page.locator('a, button').innerText().catch(error => error.message));
    await link.click();
    seen.push(page.url(), await page.title(), (await page.request.get('${server.site.origin}/tulip-' + 'field')).headers());
    return [...JSON.stringify(seen)].reverse().join('')`;
  const seen = [...JSON.parse(/### Result\n(.*)/.exec(await say('script', { code }))[1])].reverse().join('');
  assert.doesNotMatch(seen, /tulip|hunter/);
  assert.ok(seen.match(/<secret>KEY/g).length >= 9, seen);
});

test('a cancelled script stops, and the next answer says how far it got', async () => {
  const sent = countSent();
  const { open, say, client } = await server.lean();
  await open(SENDS);
  const stop = new AbortController();
  const code = "await page.click('button');\nawait page.waitForTimeout(60000);\nawait page.click('button')";
  const running = client.callTool({ name: 'browser_script', arguments: { code } }, undefined, { signal: stop.signal });
  await until(() => sent.length, 30_000, 'the first click');
  stop.abort();
  await assert.rejects(running);
  assert.match(
    await say('snapshot'),
    /The script was ended after line 1\. The call was cancelled\.\nIt had acted once/,
  );
  assert.equal(sent.length, 1);
});

test('a crash ends a script even if it catches errors, and it is not run again', async () => {
  const sent = countSent();
  const { open, refused, say } = await server.lean();
  await open(SENDS);
  const code = `await page.click('button'); console.log('clicked');
    for (;;) await page.goto('chrome://crash').then(() => page.click('button')).catch(() => {})`;
  const answer = await refused('script', { code });
  assert.match(answer, /was ended after line 2\. The page crashed[^]*### Log\nclicked/);
  assert.match(answer, /Sent: POST \S*\/send/);
  await say('snapshot');
  assert.equal(sent.length, 1);
});

test('records are saved in the format of the file, and a result that cannot be saved is not lost', async () => {
  const { say, refused } = await server.lean();
  const read = name => fs.readFileSync(path.join(server.world.workspace, name), 'utf8');
  const code = "[{ a: '=1+1' }, { b: [1], a: 'x,y' }]";
  for (const name of ['r.csv', 'r.json', 'r.jsonl'])
    assert.match(await say('script', { code, filename: name }), /Saved 2 records/);
  assert.equal(read('r.csv'), '\ufeffa,b\n\'=1+1,\n"x,y",[1]\n');
  assert.deepEqual(JSON.parse(read('r.json')), read('r.jsonl').trim().split('\n').map(JSON.parse));
  await say('script', { code: "[{ a: 'x;=1' }]", filename: 'r.csv' });
  assert.equal(read('r.csv'), '\ufeff"a"\n"x;=1"\n');
  assert.match(await refused('script', { code: '"Kept"', filename: 'r.csv' }), /not saved[^]*"Kept"/);
  assert.match(await refused('script', { code: 'console.log("ran")', filename: 'r.xls' }), /^(?![^]*ran\b)[^]*\.csv/);
});

test('the shell takes a script from a file', async () => {
  server.write('sum.js', '\ufeffasync () => {\r\n  return 6 * 7;\r\n};\r\n');
  assert.match(await server.world.cli('call', '--isolated', '--headless', 'script', 'sum.js'), /### Result\n42/);
  await assert.rejects(server.world.cli('call', 'script', 'none.js'), /none\.js/);
});
