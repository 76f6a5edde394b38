// browser_har, and the bodies that browser_network_request has with it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import validator from 'har-validator';
import { file, page, useDebugger } from '../../support/debugger.mjs';

const server = useDebugger();

async function saved({ say }) {
  const answer = await say('har', { filename: 'out/run.har' });
  const text = fs.readFileSync(server.path('out/run.har'), 'utf8');
  await validator.har(JSON.parse(text)).catch(error => assert.fail(JSON.stringify(error.errors.slice(0, 3))));
  const { entries } = JSON.parse(text).log;
  return { answer, text, entries, of: end => entries.findLast(it => it.request.url.includes(end)) };
}

test('it is valid, has the bodies of pages that were left, and has no credential', async () => {
  const agent = await server.debug('--secrets', server.write('.env', 'CARD=4111222233334444'));
  Object.assign(server.pages, {
    '/login': (_, response) =>
      response.writeHead(303, { 'set-cookie': 'sid=s3ss10n-0f-ada; HttpOnly', location: '/home' }).end(),
    '/home': '<p>Session s3ss10n-0f-ada</p><img src=/dot.png>',
    '/dot.png': file('image/png', Buffer.from([137, 255, 0])),
    '/bytes': file('application/octet-stream', Buffer.from([137, 255, 0])),
    '/api': file('application/json', '{"accessToken":"t0k3n","card":"4111222233334444","left":3}'),
    '/broken': request => request.socket.destroy(),
  });
  await agent.open(
    page('<form method=post action=/login><input name=user value=ada><input name=password><button>In</button></form>'),
  );
  await agent.say('type', { target: '[name=password]', text: 'pw0rd' });
  await agent.say('click', { target: 'button' });
  await agent.evaluate(`async () => {
    await fetch('/api?q=[a|b]&api_key=k3y', { method: 'PUT', body: new Blob(['sku=7']), headers: { authorization: 'Bearer b34r3r' } }).then(it => it.text());
    await fetch('/bytes').then(it => it.arrayBuffer());
    await fetch('/page?blob').then(it => it.blob());
    await fetch('/broken').catch(() => {});
  }`);
  await agent.say('navigate', { url: `${server.site.other}/page` });

  const { text, of } = await saved(agent);
  assert.doesNotMatch(text, /s3ss10n|pw0rd|t0k3n|k3y|b34r3r|41112222/);
  assert.deepEqual(
    [of('/login').request.postData.text, of('/login').response.redirectURL],
    ['user=ada&password=<redacted>', '/home'],
  );
  assert.ok(of('/login').response.headers.some(it => it.value === 'sid=<redacted>; HttpOnly'));
  assert.ok(of('/home').request.headers.some(it => it.value === 'sid=<redacted>'));
  const bytes = { mimeType: 'application/octet-stream', text: 'if8A', encoding: 'base64', size: 3 };
  assert.deepEqual(of('/bytes').response.content, bytes);
  // The browser may not give these, and then they must not look empty.
  for (const { text, comment } of ['/dot.png', '?blob'].map(end => of(end).response.content))
    assert.ok(text || comment);
  assert.deepEqual([of('/api').request.postData.text, JSON.parse(of('/api').response.content.text).left], ['sku=7', 3]);
  assert.match(of('/broken').response._error, /^net::/);

  const [, index] = /(\d+)\. \[PUT\]/.exec(await agent.say('network_requests', { all: true }));
  assert.match(await agent.say('network_request', { index: Number(index), part: 'response-body' }), /"left":3/);
  await agent.say('close');
  assert.deepEqual((await saved(agent)).entries, []);
});

test('it stays within its size, and says what it dropped', async () => {
  const agent = await server.debug();
  server.pages['/huge'] = file('text/plain', 'x'.repeat(3 << 20));
  server.pages['/large'] = file('text/plain', 'x'.repeat(2 << 20));
  server.pages['/endless'] = (_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n');
  await agent.open(page(''));
  await agent.evaluate(`async () => {
    for (const path of [...Array(20).fill('/large'), '/huge']) await (await fetch(path)).text();
    await new Promise(resolve => { new EventSource('/endless').onmessage = resolve });
  }`);
  const { answer, text, of } = await saved(agent);
  assert.match(
    answer,
    /Dropped the oldest \d+ requests[^]*1 message, over the limit of 2 MiB[^]*1 request had not finished/,
  );
  assert.ok(text.length < 33 << 20);
  assert.deepEqual([of('/huge').response.content.size, of('/large').response.content.text.length], [3 << 20, 2 << 20]);
});

test('a password is known by its field, however it got there and however it is sent', async () => {
  const agent = await server.debug();
  server.pages['/rpc'] = file('application/json', '{}');
  const send = "fetch('/rpc', { method: 'POST', body: JSON.stringify([a.value, b.value, { tokenAmount: '5000' }]) })";
  await agent.open(page(`<input type=password id=a><input type=password id=b><button onclick="${send}">In</button>`));
  await agent.say('type', { target: '#a', text: 'k9"x' });
  await agent.evaluate("() => { b.value = ['filled', 'by', 'a', 'manager'].join('-') }");
  await agent.say('click', { target: 'button' });
  assert.equal((await saved(agent)).of('/rpc').request.postData.text, '["<redacted>","<redacted>",{"tokenAmount":"5000"}]');
});
