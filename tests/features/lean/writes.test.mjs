// What lean answers say of an action's writes, and pages with workers.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, useServer } from '../../support/server.mjs';

const server = useServer();
const eventsOf = answer => answer.split('### Events\n')[1]?.split('\n###')[0].trim().split('\n') ?? [];
const post = address => `fetch('${address}', { method: 'POST' })`;
Object.assign(server.pages, {
  '/a': 'ok',
  '/orders': { status: 302, headers: { location: '/a' } },
  '/w.js': {
    headers: { 'content-type': 'text/javascript' },
    body: `onconnect = ({ ports }) => (ports[0].onmessage = () => ${post('/a')}.then(() => ports[0].postMessage(1)))`,
  },
});

test('a form is named with the answer that it got, and only once', async () => {
  const { open, say } = await server.lean();
  await open('<form method=post action="/orders?key=1"><button>Order</button></form>');
  assert.deepEqual(eventsOf(await say('click', { target: 'button' })), ['- Sent: POST /orders => 302']);
  assert.deepEqual(eventsOf(await say('snapshot')), []);
});

test('three writes are named at most, in a batch too, and no beacon to another site', async () => {
  const { open, say } = await server.lean();
  const methods = "for (const method of ['POST', 'POST', 'PUT', 'PATCH', 'DELETE', 'GET']) fetch('/a', { method })";
  await open(`<button onclick="navigator.sendBeacon('$OTHER/a'); ${methods}">Send</button>`);
  assert.deepEqual(eventsOf(await say('batch', { calls: [call('click', { target: 'button' })] })), [
    '- Sent: POST /a => 200 (2 times)',
    '- Sent: PUT /a => 200',
    '- Sent: PATCH /a => 200',
    '- 1 more writes: see browser_network_requests',
  ]);
});

test('a write that a route has answered was not sent', async () => {
  const { open, say } = await server.lean('--caps', 'network');
  await open(`<button onclick="${post('/a')}">Send</button>`);
  await say('route', { pattern: '**/a', status: 200 });
  assert.deepEqual(eventsOf(await say('click', { target: 'button' })), ['- Not sent: POST /a (mocked)']);
});

test('a page with a shared worker comes to rest, and its write is named', async () => {
  const { open, say } = await server.lean();
  await open(`<button onclick="w.port.postMessage(1)">Send</button><script>const w = new SharedWorker('/w.js')</script>`);
  assert.doesNotMatch(await say('wait', { timeoutMs: 8000 }), /Still busy|in vain/);
  assert.deepEqual(eventsOf(await say('click', { target: 'button' })), ['- Sent: POST /a => 200']);
});
