// browser_profile.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { call } from '../../support/server.mjs';
import { MODULES } from '../../support/programs.mjs';
import { file, page, useDebugger } from '../../support/debugger.mjs';

const server = useDebugger();
const SPIN = 'for(const end=Date.now()+300;Date.now()<end;);';
const click = { calls: [call('click', { target: 'button' })] };
const figure = (answer, name) => Number(RegExp(`${name} (\\d+(\\.\\d+)?)`).exec(answer)?.[1]);

test('its figures are those of web-vitals', async () => {
  const { open, say, evaluate } = await server.debug();
  server.pages['/vitals.js'] = file(
    'text/javascript',
    fs.readFileSync(path.join(MODULES, 'web-vitals/dist/web-vitals.iife.js')),
  );
  await open(
    page(`<script src=/vitals.js></script><div id=banner></div><p id=text>${'Words '.repeat(100)}</p><button onclick="${SPIN}">Sort</button>
    <script>
      const told = {};
      for (const name of ['TTFB', 'FCP', 'LCP', 'CLS', 'INP']) webVitals['on' + name](it => { told[name] = it.value }, { reportAllChanges: true });
      new PerformanceObserver(() => { banner.style.height = '200px' }).observe({ type: 'paint', buffered: true });
    </script>`),
  );
  const load = await say('profile');
  const sorted = await say('profile', click);
  const told = await evaluate('() => told');
  for (const name of ['TTFB', 'FCP', 'LCP']) assert.equal(figure(load, name), Math.round(told[name]), load);
  assert.ok(told.CLS > 0.01);
  assert.equal(figure(load, 'CLS'), Number(told.CLS.toFixed(3)));
  assert.match(load, /LCP \d+ ms on p#text[^]*What shifted\n.*p#text .* by 0,2\d\d px/);
  assert.ok(Math.abs(figure(sorted, 'INP') - told.INP) <= 8, `${told.INP} against\n${sorted}`);
  assert.match(sorted, /INP \d+ ms for \w+ on button "Sort"/);
});

test('a minified function is named by its source, and a map that cannot be read is told', async () => {
  const { open, say } = await server.debug();
  server.pages['/app.js'] = file('text/javascript', `function a(){${SPIN}}\n//# sourceMappingURL=app.js.map`);
  server.pages['/app.js.map'] = file(
    'text/plain',
    JSON.stringify({ version: 3, sources: ['src/rank.ts'], names: ['rankOrders'], mappings: 'AAMA,SAASA,CAAU' }),
  );
  await open(page('<script src=/app.js></script><button onclick=a()>Sort</button>'));
  const answer = await say('profile', click);
  assert.match(answer, /ms rankOrders at \/src\/rank.ts:7\b/);
  const { traceEvents } = JSON.parse(server.linked(answer));
  for (const name of ['TracingStartedInBrowser', 'RunTask', 'ProfileChunk'])
    assert.ok(
      traceEvents.some(it => it.name === name),
      name,
    );
  server.pages['/app.js.map'] = (_, response) => response.writeHead(404).end();
  assert.match(
    await say('profile', click),
    /ms a at \/app.js:1[^]*cannot be read.*\n.*\/app.js: its server answered 404/,
  );
});

test('it follows the calls into another page, and names what failed there', async () => {
  const { open, say } = await server.debug('--lean');
  server.pages['/gone'] = (_, response) => response.writeHead(503).end();
  server.pages['/next'] = `<h1>Next</h1><script>\nfetch('/gone');\nfunction boot() { ${SPIN} }\nboot()</script>`;
  await open(page(`<button onclick="location='${server.site.other}/next'">Go</button>`));
  assert.match(
    await say('profile', click),
    /ms boot at \/next:3[^]*Failed requests\n.*GET \/gone => 503.*from \/next:2/,
  );
});

test('throttling holds for the call alone, also one that fails, and for no neighbour', async () => {
  const own = await server.debug();
  const neighbour = await server.debug('--lean');
  const PING = `() => fetch('/ping').then(it => it.text()).then(() => navigator.connection.rtt)`;
  await Promise.all([own, neighbour].map(({ open }) => open(page('<button>Go</button>'))));
  let during;
  server.pages['/meanwhile'] = async (_, response) => {
    during = await neighbour.evaluate(PING);
    response.end();
  };
  const calls = [call('evaluate', { function: `() => fetch('/meanwhile').then(${PING})` })];
  const answer = await own.say('profile', { calls, network: 'Slow 3G', cpuSlowdown: 2 });
  const isSlow = roundTrip => roundTrip > 1000;
  assert.ok(isSlow(/^\d+$/m.exec(answer)), answer);
  assert.ok(!isSlow(during) && !isSlow(await own.evaluate(PING)));
  const failing = [call('evaluate', { function: '() => { throw 1 }' })];
  assert.match(
    await own.refused('profile', { calls: failing, network: 'slow-3g' }),
    /calls\[0\] \(browser_evaluate\) failed/,
  );
  assert.ok(!isSlow(await own.evaluate(PING)));
  for (const answer of await Promise.all([own, neighbour].map(({ say }) => say('profile', { calls: [] }))))
    assert.match(answer, /TTFB \d/);
});

test('it refuses what it cannot do, before anything runs', async () => {
  const { open, say, refused } = await server.debug();
  let posts = 0;
  server.pages['/order'] = (_, response) => response.end(`${++posts}`);
  await open(page('<form method=post action=/order><button>Order</button></form>'));
  assert.match(await refused('profile', { ...click, cpuSlowdown: 0 }), /cpuSlowdown: it is between 1 and 20/);
  assert.match(await refused('profile', { ...click, network: '2g' }), /network: it is one of slow-3g/);
  assert.match(await refused('profile', { calls: [...click.calls, call('profile')] }), /cannot call browser_profile/);
  await say('click', { target: 'button' });
  assert.match(await refused('profile'), /a reload would send again/);
  assert.equal(posts, 1);
});
