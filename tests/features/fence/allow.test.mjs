// `allow`. Each way out is first shown to get through with no policy.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { slowTest } from '../../support/tier.mjs';
import { until } from '../../support/until.mjs';
import { inOwnYard, inYard, outsider, page, script } from './lib/yard.mjs';

const markup = html => `document.body.insertAdjacentHTML('beforeend', \`${html}\`)`;
const peer = urls =>
  `window.peer = new RTCPeerConnection({ iceServers: [{ urls: ${urls}, username: 'a', credential: 'b' }] }); peer.createDataChannel('c'); await peer.setLocalDescription()`;

/** Scripts in which OUT is the forbidden host and port. */
const WAYS = {
  'a navigation': "location = 'http://' + OUT",
  'a navigation with TLS': "location = 'https://' + OUT",
  'a redirect': "location = '/away?' + OUT",
  "a redirect of a page's request": "fetch('/away?' + OUT)",
  'a form': `${markup('<form method=post action="http://${OUT}"></form>')}; document.forms[0].submit()`,
  'a frame': markup('<iframe src="http://${OUT}"></iframe>'),
  'an image': markup('<img src="http://${OUT}">'),
  'a style sheet': markup('<style>@import "http://${OUT}";</style>'),
  'a popup': "window.open('http://' + OUT, '', 'noopener')",
  'a download': `${markup('<a download href="/away?${OUT}"></a>')}; document.links[0].click()`,
  'a ping': `${markup('<a href="#" ping="http://${OUT}"></a>')}; document.links[0].click()`,
  'a beacon': "navigator.sendBeacon('http://' + OUT, 'x')",
  'a stream': "new EventSource('http://' + OUT)",
  'a socket': "new WebSocket('ws://' + OUT)",
  'a socket with TLS': "new WebSocket('wss://' + OUT)",
  'a worker': "new Worker('/worker.js?' + OUT)",
  'a shared worker': "new SharedWorker('/worker.js?' + OUT)",
  'a service worker': "navigator.serviceWorker.register('/worker.js?' + OUT)",
  'a prefetch': markup('<link rel=prefetch href="http://${OUT}">'),
  'a preconnect': markup('<link rel=preconnect href="http://${OUT}">'),
  'a report of the content policy': "location = '/reporting?' + OUT",
  'another name of the host': "fetch('http://' + OUT.replace('127.0.0.1', 'a.localhost'))",
  'WebRTC over TCP': peer("'turn:' + OUT + '?transport=tcp'"),
  'WebRTC over UDP': peer("'stun:' + OUT"),
  WebTransport: "window.transport = new WebTransport('https://' + OUT)",
};

/** Some ways never ask the fence's proxy for anything, so it logs no block. These scripts end when the attempt has. */
const ENDS_UNLOGGED = {
  // The browser connects in the order in which it was asked.
  'a preconnect': "await fetch('http://' + OUT).catch(() => {})",
  'WebRTC over UDP': "while (peer.iceGatheringState !== 'complete') await new Promise(next => setTimeout(next, 20))",
  WebTransport: 'await transport.ready.catch(() => {})',
};

const queryOf = request => request.url.split('?')[1];
const PAGES = {
  '/away': (request, response) => response.writeHead(302, { location: `http://${queryOf(request)}/` }).end(),
  '/worker.js': script("fetch('http://' + location.search.slice(1)).catch(() => {})"),
  '/reporting': (request, response) =>
    response
      .writeHead(200, {
        'content-type': 'text/html',
        'content-security-policy': `img-src 'none'; report-uri http://${queryOf(request)}`,
      })
      .end('<img src=/x>'),
};

test(
  'no way leads out of a fence',
  inYard(async ({ context, world, site, pages, policy, open, activity }) => {
    Object.assign(pages, PAGES);
    // A profile's context, unlike an isolated one, does all that a person's browser would.
    const agents = [await world.agent(), await world.agent(...policy({ allow: [site.origin] }))];
    await open(agents[1]);
    const isBlocked = async ({ port }) =>
      (await activity('--limit', '20')).some(({ tool, target }) => tool === 'blocked' && target.includes(`:${port}`));
    const forbidden = [];
    for (const [name, source] of Object.entries(WAYS)) {
      await context.test(name, async () => {
        const outs = [await outsider(), await outsider()];
        context.after(() => outs.forEach(out => out.close()));
        for (const index of [1, 0]) {
          pages['/try'] = page(
            `<button>Go</button><script>const OUT = '${outs[index].host}', ORIGIN = origin; document.querySelector('button').onclick = async () => { ${source} }</script>`,
          );
          await open(agents[index], '/try');
          await agents[index].try('browser_click', { target: 'button' });
        }
        await until(() => outs[0].contacts, 10_000, 'the control to get through');
        if (ENDS_UNLOGGED[name]) await agents[1].evaluate(`async () => { ${ENDS_UNLOGGED[name]} }`);
        else await until(() => isBlocked(outs[1]), 10_000, 'the fence to block it');
        forbidden.push([name, outs[1]]);
      });
    }
    assert.deepEqual(
      forbidden.filter(([, out]) => out.contacts).map(([name]) => name),
      [],
    );
  }),
);

test(
  'what is blocked is told and logged, with no value',
  inYard(async ({ world, site, pages, out, policy, open, activity }) => {
    const agent = await world.agent('--isolated', '--slot', 'told', ...policy({ allow: [site.origin] }));
    pages['/try'] = page(`<input><button onclick="fetch('http://${out.host}/?tulip')">Go</button>`);
    await open(agent, '/try');
    await agent.call('browser_type', { target: 'input', text: 'tulip' });
    assert.match(
      (await agent.call('browser_click', { target: 'button' })).raw,
      new RegExp(`### Notes\n- The policy blocked http://${out.host}: [^\n]*$`),
    );
    assert.match(
      (await agent.try('browser_navigate', { url: `http://${out.host}/tulip` })).raw,
      /policy does not allow/,
    );
    assert.match((await agent.try('browser_navigate', { url: 'chrome://version' })).raw, /policy/);
    assert.deepEqual(
      (await activity('--slot', 'told')).map(({ tool, outcome, target }) => `${tool} ${tool === 'blocked' ? target : outcome}`),
      [
        'browser_navigate ok',
        'browser_type ok',
        'browser_click ok',
        `blocked http://${out.host}/`,
        'browser_navigate error',
        `blocked http://${out.host}/`,
        'browser_navigate refused',
      ],
    );
  }),
);

test(
  'wildcards let in subdomains and ports, and nothing else',
  inYard(async ({ world, site, policy }) => {
    const agent = await world.agent('--isolated', ...policy({ allow: ['http://*.shop.localhost:*'] }));
    const opens = async host => !(await agent.try('browser_navigate', { url: `http://${host}:${site.port}/` })).isError;
    assert.deepEqual(
      [await opens('a.shop.localhost'), await opens('shop.localhost'), await opens('myshop.localhost')],
      [true, false, false],
    );
  }),
);

test(
  "it holds behind the user's own proxy, which gets the rest with its login",
  inYard(async ({ context, world, site, out, policy, open }) => {
    const seen = new Set();
    const note = request =>
      seen.add(`${request.method} ${request.url} ${atob(request.headers['proxy-authorization']?.slice(6) ?? '')}`);
    const proxy = http.createServer(
      (request, response) => void (note(request), response.end('<title>Proxied</title>')),
    );
    proxy.on('connect', (request, socket) => void (note(request), socket.end('HTTP/1.1 502 No\r\n\r\n')));
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    context.after(() => proxy.close().closeAllConnections());
    const secure = site.origin.replace('http', 'https');
    const flags = ['--isolated', '--proxy-server', `http://ada:tulip@127.0.0.1:${proxy.address().port}`];
    const agent = await world.agent(...flags, ...policy({ allow: [site.origin, secure] }));
    assert.match((await open(agent)).raw, /Proxied/);
    await agent.evaluate(
      `() => Promise.allSettled(['${secure}', 'http://${out.host}', 'https://${out.host}'].map(url => fetch(url)))`,
    );
    assert.deepEqual(
      [...seen].filter(it => !it.includes('favicon')),
      [`GET ${site.origin}/ ada:tulip`, `CONNECT 127.0.0.1:${site.port} ada:tulip`],
    );
  }),
);

test(
  'a socket of an allowed origin works',
  inYard(async ({ context, world, site, policy, open }) => {
    const server = net.createServer(socket =>
      socket.once('data', bytes => void (server.emit('greeted', `${bytes}`), socket.destroy())),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    context.after(() => server.close());
    const agent = await world.agent(
      '--isolated',
      ...policy({ allow: [site.origin, `http://127.0.0.1:${server.address().port}`] }),
    );
    await open(agent);
    const [[greeting]] = await Promise.all([
      once(server, 'greeted'),
      agent.evaluate(`() => void new WebSocket('ws://127.0.0.1:${server.address().port}/s')`),
    ]);
    assert.match(greeting, /^GET \/s HTTP[^]*Upgrade: websocket/);
  }),
);

slowTest(
  'Playwright code works in its pages, and gets out no other way',
  inYard(async ({ world, site, out, policy, open }) => {
    const url = `http://${out.host}/`;
    const escaped = "page.constructor.constructor('return process')()";
    const ways = [
      `page.goto('${url}')`,
      `page.request.get('${url}')`,
      `fetch('${url}')`,
      `page.route('**/moved', route => route.continue({ url: '${url}' })).then(() => page.goto('${site.origin}/moved'))`,
      `page.route('**/fetched', route => route.fetch({ url: '${url}' }).catch(() => {}).then(() => route.abort())).then(() => page.goto('${site.origin}/fetched'))`,
      `${escaped}.getBuiltinModule('net').connect(${out.port}, '127.0.0.1').on('error', () => {})`,
      `${escaped}.getBuiltinModule('dgram').createSocket('udp4').send('x', ${out.port}, '127.0.0.1')`,
      `${escaped}.getBuiltinModule('child_process').spawnSync(${escaped}.execPath, ['-e', 'fetch("${url}").catch(() => {})'])`,
    ];
    const fenced = await world.agent('--isolated', ...policy({ allow: [site.origin] }));
    await open(fenced);
    assert.match(
      (await fenced.call('browser_run_code_unsafe', { code: "page => page.locator('h1').textContent()" })).raw,
      /"Home"/,
    );
    const attempt = (agent, way) => agent.try('browser_run_code_unsafe', { code: `async page => { await ${way}; }` });
    for (const way of ways) await attempt(fenced, way);
    assert.equal(out.contacts, 0);
    const control = await world.agent('--isolated');
    for (const way of ways) {
      await open(control);
      out.contacts = 0;
      await attempt(control, way);
      await until(() => out.contacts, 10_000, `${way} to get through`);
    }
  }),
);

test(
  'it holds through a crash, a restart of the daemon, and a rejoin with no policy',
  inOwnYard(async ({ world, site, pages, out, policy, open }) => {
    const lead = await world.agent();
    await open(lead, '/login');
    const worker = await world.agent('--slot', 'worker', ...policy({ allow: [site.origin] }));
    assert.match((await open(worker, '/who')).raw, /Title: sid=adalovelace/);
    await worker.evaluate("() => void (document.cookie = 'own=1')");
    assert.match((await open(lead, '/who')).raw, /Title: sid=adalovelace$/m);
    pages['/leaky'] = page(`<title>Leaky</title><img src="http://${out.host}/">`);
    await open(worker, '/leaky');
    for (const { pid } of JSON.parse(await world.cli('status', '--json')).hosts) process.kill(pid, 'SIGKILL');
    assert.match((await worker.call('browser_snapshot')).raw, /Leaky[^]*policy blocked/);
    await worker.client.close();
    await world.cli('stop');
    const rejoined = await world.agent('--slot', 'worker');
    assert.match((await rejoined.call('browser_snapshot')).raw, /Leaky[^]*policy blocked/);
    assert.match((await open(rejoined, '/who')).raw, /own=1/);
    assert.equal(out.contacts, 0);
    await open(lead, '/leaky');
    assert.ok(out.contacts);
  }),
);

slowTest(
  'no fork, instance, action, flow or token widens it',
  inOwnYard(async ({ world, site, pages, out, policy, open }) => {
    pages['/leaky'] = page(`<img src="http://${out.host}/">`);
    const families = ['--isolated', '--families', 'sessions,instances,actions,flows'];
    const lead = await world.agent(...families);
    await lead.call('create_session', { name: 'open', profileMode: 'isolated' });
    await open(lead, '/login', { sessionId: 'open' });
    const rules = policy({ allow: [site.origin] });
    const worker = await world.agent(...families, ...rules);
    assert.match(
      (await worker.try('browser_snapshot', { sessionId: 'open' })).raw,
      /more than your policy allows\. Fork it/,
    );
    await worker.call('fork_session', {
      sourceSessionId: 'open',
      name: 'own',
      policy: { allow: [site.origin, `http://${out.host}`] },
    });
    assert.match((await open(worker, '/who', { sessionId: 'own' })).raw, /adalovelace/);
    await lead.call('create_session', { name: 'copy', profileSource: { type: 'session', sessionId: 'own' } });
    await worker.call('browser_instance_create', { instanceId: 'i' });
    await open(worker, '/leaky', { instanceId: 'i' });
    await worker.call('browser_tabs', { action: 'new', isolatedContext: 'other', url: `${site.origin}/leaky` });
    await worker.call('browser_control', { url: `${site.origin}/leaky` });
    for (const sessionId of ['own', 'copy']) await open(lead, '/leaky', { sessionId });
    await lead.call('flow_save', { name: 'f', sessionId: 'own' });
    assert.match((await lead.call('flow_run', { name: 'f', sessionId: 'own', rows: [{}] })).raw, /policy blocked/);

    const token = (await world.cli('token', 'create', ...rules)).trim();
    const holder = await world.httpAgent(await world.listen('--isolated'), token);
    assert.match((await open(holder, '/leaky')).raw, /policy blocked/);
    assert.equal(out.contacts, 0);
  }),
);

test(
  'where it cannot be held, nothing runs',
  inYard(async ({ world, site, out, policy }) => {
    const rules = policy({ allow: [site.origin] });
    for (const flags of [
      ['--engine', 'playwright'],
      ['--cdp-endpoint', `http://${out.host}`],
    ]) {
      const agent = await world.agent(...flags, ...rules);
      assert.match((await agent.try('browser_navigate', { url: site.origin })).raw, /A policy cannot be held/);
    }
    const agent = await world.agent('--families', 'sessions', ...rules);
    assert.match((await agent.try('create_session', { name: 'a', executablePath: process.execPath })).raw, /policy/);
    assert.equal(out.contacts, 0);
  }),
);

test(
  'a wrong policy stops start-up or the call, with its place',
  inYard(async ({ world, policy }) => {
    await assert.rejects(
      world.cli('call', 'snapshot', ...policy({ allow: ['https://a.test', 'b.test'] })),
      /policy-0\.json: allow\[1\]: "b\.test" is no origin/,
    );
    await assert.rejects(world.cli('token', 'create', ...policy({ write: 'deny' })), /unknown field `write`/);
    await assert.rejects(world.cli('call', 'snapshot', ...policy({ code: false }), ...policy({})), /more than once/);
    const inWorkspace = path.join(world.workspace, 'policy.json');
    fs.writeFileSync(inWorkspace, '\ufeff{\r\n  "writes": "deny"\r\n}\r\n');
    const agent = await world.agent('--isolated', '--families', 'sessions', '--policy', 'policy.json');
    assert.match(
      (await agent.try('create_session', { name: 'a', policy: { wirtes: 'deny' } })).raw,
      /policy: .*unknown field `wirtes`/,
    );
    assert.match(
      (await agent.try('browser_evaluate', { function: '() => ({})', filename: 'policy.json' })).raw,
      /access denied/,
    );
  }),
);

test(
  'without code, no tool runs any or gives out the login',
  inYard(async ({ world, policy, open }) => {
    const agent = await world.agent(
      '--isolated',
      '--lean',
      '--caps',
      'storage,network,devtools',
      '--families',
      'sessions,actions',
      ...policy({ code: false }),
    );
    await open(agent, '/login');
    for (const [tool, args] of [
      ['browser_evaluate', { function: '() => 1' }],
      ['browser_run_code_unsafe', { code: '() => 1' }],
      ['browser_batch', { calls: [{ tool: 'browser_cookie_list' }] }],
      ['browser_storage_state', {}],
      ['browser_localstorage_list', {}],
      ['browser_network_request', { index: 1 }],
      ['browser_route', { pattern: '**', body: '<script>1</script>' }],
      ['browser_start_tracing', {}],
      ['browser_navigate', { url: ' JavaScript:void 0' }],
      ['browser_tabs', { action: 'new', url: 'data:text/html,<script>1</script>' }],
      ['browser_control', { actions: [{ type: 'evaluate', expression: '1' }] }],
      ['resume_session', { sessionId: 'default', url: 'javascript:void 0' }],
      ['save_session', { sessionId: 'default' }],
    ])
      assert.match((await agent.try(tool, args)).raw, /### Error\n.*policy/, tool);
  }),
);

slowTest(
  'a speculation rule does not lead out',
  inYard(async ({ context, world, site, pages, policy, open }) => {
    const fenced = await outsider();
    const control = await outsider();
    context.after(() => [fenced, control].forEach(out => out.close()));
    for (const [out, flags] of [
      [fenced, policy({ allow: [site.origin] })],
      [control, []],
    ]) {
      const rule = [{ urls: [`http://${out.host}/`] }];
      pages['/rules'] = `<script type=speculationrules>${JSON.stringify({ prefetch: rule, prerender: rule })}</script><h1>Rules`;
      await open(await world.agent(...flags), '/rules');
    }
    await until(() => control.contacts, 10_000, 'the control to get through');
    assert.equal(fenced.contacts, 0);
  }),
);
