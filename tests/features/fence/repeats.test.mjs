// A fence never makes the browser send a request again.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../../support/until.mjs';
import { bareAndFenced, fetched, reply, wireServer } from './lib/wire.mjs';
import { inYard } from './lib/yard.mjs';

const FORM = '<form method=post action=/drop><input name=amount value=250><button>Pay</button></form>';
const DROPS = { closes: socket => socket.destroy(), resets: socket => socket.resetAndDestroy() };

/** Serves the form, and drops the connection of a request for `/drop`. */
const droppingServer = (context, drop) =>
  wireServer(context, (socket, { target }) => (target === '/drop' ? drop(socket) : socket.write(reply(FORM))));
const dropped = server => server.requests.splice(0).filter(request => request.endsWith('/drop')).length;

for (const [verb, drop] of Object.entries(DROPS)) {
  test(
    `after a server ${verb} its idle connections, a request that it drops arrives once`,
    inYard(async yard => {
      const server = await droppingServer(yard.context, drop);
      const counts = await bareAndFenced(yard, [server.origin], async agent => {
        const counts = [];
        await agent.call('browser_navigate', { url: server.origin });
        for (const method of ['GET', 'POST']) {
          await fetched(agent, '"/"');
          server.sockets.forEach(drop);
          await until(() => !server.sockets.size, 10_000, 'the idle connections to close');
          assert.equal(await fetched(agent, '"/drop"', `{ method: '${method}' }`), 'failed');
          counts.push(dropped(server));
        }
        return counts;
      });
      assert.deepEqual(counts, { bare: [1, 1], fenced: [1, 1] });
    }),
  );

  test(
    `one approval sends one POST, though the server ${verb} a connection that was in use`,
    inYard(async ({ context, world, policy, waiting, handOffs }) => {
      const server = await droppingServer(context, drop);
      const agent = await world.agent('--isolated', ...policy({ allow: [server.origin], writes: 'ask' }));
      await agent.call('browser_navigate', { url: server.origin });
      await agent.evaluate(`() => { window.sent = fetch('/drop', { method: 'POST' }).catch(() => 'failed') }`);
      await world.cli('handoff', 'answer', (await waiting()).id, 'done');
      const { raw } = await agent.call('browser_evaluate', { function: '() => sent' });
      assert.match(raw, /"failed"/);
      assert.match(raw, /no answer to a POST, which may have taken effect and was not sent again/);
      assert.deepEqual([dropped(server), await handOffs()], [1, []]);
    }),
  );
}

test(
  'a form whose POST is dropped is sent once, and no page of the fence stands in for the answer',
  inYard(async ({ context, world, policy }) => {
    const server = await droppingServer(context, DROPS.closes);
    const agent = await world.agent('--isolated', ...policy({ allow: [server.origin] }));
    await agent.call('browser_navigate', { url: server.origin });
    await agent.try('browser_click', { target: 'button' });
    assert.equal(await agent.evaluate('() => location.protocol'), 'chrome-error:');
    assert.equal(dropped(server), 1);
  }),
);

test(
  'reads share a connection, which ends with the session',
  inYard(async ({ context, world, policy }) => {
    const used = new Set();
    const server = await wireServer(context, socket => used.add(socket) && socket.write(reply('ok')));
    const agent = await world.agent('--isolated', ...policy({ allow: [server.origin] }));
    await agent.call('browser_navigate', { url: server.origin });
    await agent.evaluate(`async () => { for (let i = 0; i < 20; i++) await (await fetch('/')).text() }`);
    assert.ok(used.size <= 3, `${used.size} connections for 21 requests`);
    await agent.call('browser_close');
    await until(() => !server.sockets.size, 10_000, 'the connections to close');
  }),
);
