// What a policy allows, a fenced browser reaches just as a bare one does.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { slowTest } from '../../support/tier.mjs';
import { bareAndFenced, fetched, reply, wireServer } from './lib/wire.mjs';
import { inYard } from './lib/yard.mjs';

const says = text => socket => socket.write(reply(text));

async function textAt(agent, url) {
  await agent.call('browser_navigate', { url });
  return agent.evaluate('() => document.body.textContent');
}

test(
  'localhost and its subdomains are ::1 first',
  inYard(async yard => {
    const { port } = await wireServer(yard.context, says('four'));
    await wireServer(yard.context, says('six'), '::1', port);
    const origins = ['localhost', 'app.localhost', '127.0.0.1', '[::1]'].map(host => `http://${host}:${port}`);
    const reached = await bareAndFenced(yard, origins, async agent => {
      const texts = [];
      for (const origin of origins) texts.push(await textAt(agent, origin));
      return texts;
    });
    assert.deepEqual(reached, { bare: ['six', 'six', 'four', 'six'], fenced: ['six', 'six', 'four', 'six'] });
  }),
);

/** For each path: what the server does, and what the page's `fetch` then gives. */
const ODD_ANSWERS = {
  '/empty-length': [socket => socket.end(reply('ok', ['Content-Length: '])), '200 ok'],
  '/identity': [socket => socket.write(reply('ok', ['Transfer-Encoding: identity', 'Content-Length: 2'])), '200 ok'],
  '/bare-line-feeds': [socket => socket.write('HTTP/1.1 200\nContent-Length: 2\n\nok'), '200 ok'],
  '/many-headers': [socket => socket.end(reply('ok', Array(3000).fill('A: b'))), '200 ok'],
  '/hints': [socket => socket.write(`HTTP/1.1 103 Early Hints\r\n\r\n${reply('ok')}`), '200 ok'],
  '/cut-short': [socket => socket.end(reply('ok', ['Content-Length: 9'])), 'failed'],
  '/reset': [socket => socket.write(reply('ok', []), () => setTimeout(() => socket.resetAndDestroy(), 100)), 'failed'],
};

test(
  'plain HTTP that Chromium accepts gets through, and what it refuses still fails',
  inYard(async yard => {
    const server = await wireServer(yard.context, (socket, { target }) =>
      (ODD_ANSWERS[target]?.[0] ?? says(`${target.length}`))(socket),
    );
    const seen = await bareAndFenced(yard, [server.origin], async agent => {
      await agent.call('browser_navigate', { url: server.origin });
      const seen = {
        longUrl: await fetched(agent, `'/?' + 'x'.repeat(70_000)`),
        oddHeader: await fetched(agent, '"/"', String.raw`{ headers: { a: 'b\x01\xe9' } }`),
      };
      for (const path of Object.keys(ODD_ANSWERS)) seen[path] = await fetched(agent, `'${path}'`);
      return seen;
    });
    const outcomes = Object.entries(ODD_ANSWERS).map(([path, [, outcome]]) => [path, outcome]);
    const expected = { longUrl: '200 70002', oddHeader: '200 1', ...Object.fromEntries(outcomes) };
    assert.deepEqual(seen, { bare: expected, fenced: expected });
  }),
);

slowTest(
  'a 413 that comes before the upload has ended reaches the page',
  inYard(async yard => {
    const refuse = socket => socket.write(reply('big', undefined, '413 Too Large'), () => socket.destroy());
    const server = await wireServer(yard.context, (socket, { method }) =>
      (method === 'POST' ? refuse : says('ok'))(socket),
    );
    const agent = await yard.world.agent('--isolated', ...yard.policy({ allow: [server.origin] }));
    await agent.call('browser_navigate', { url: server.origin });
    assert.equal(await fetched(agent, '"/"', `{ method: 'POST', body: new Blob([new Uint8Array(30e6)]) }`), '413 big');
    assert.deepEqual(server.requests, ['GET /', 'POST /']);
  }),
);

slowTest(
  "Chromium's proxy rules choose a proxy by scheme, and fall back along a list",
  inYard(async yard => {
    const { context, site, out } = yard;
    const plain = await wireServer(context, says('proxied'));
    const secure = await wireServer(context, socket => socket.end(reply('', undefined, '502 No')));
    const origins = [site.origin, `https://127.0.0.1:${site.port}`];
    // The first in the list speaks no TLS, so it cannot be reached as an HTTPS proxy.
    const rules = `http=https://${out.host},${plain.host};https=${secure.host}`;
    const observe = async agent => {
      assert.equal(await textAt(agent, site.origin), 'proxied');
      await fetched(agent, `'${origins[1]}'`);
      await agent.evaluate(
        `() => new Promise(done => new WebSocket('ws://127.0.0.1:${site.port}').onclose = () => done())`,
      );
      // A bare browser also sends its own requests to a proxy, which passes none on.
      return [plain, secure].map(proxy => proxy.requests.splice(0).filter(it => it.includes(`:${site.port}`)));
    };
    const seen = await bareAndFenced(yard, origins, observe, ['--proxy-server', rules]);
    const expected = [[`GET ${site.origin}/`], Array(2).fill(`CONNECT 127.0.0.1:${site.port}`)];
    assert.deepEqual(seen, { bare: expected, fenced: expected });
  }),
);
