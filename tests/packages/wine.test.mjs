// The Windows binary under Wine. `scripts/test-packages` prepares what it needs.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { after, test } from 'node:test';
import { BROWSER, SANDBOX_FLAGS, TARGET } from '../upstream/lib/programs.mjs';
import { serve } from '../upstream/lib/site.mjs';
import { until } from '../upstream/lib/until.mjs';
import { freePort, withWorld } from '../upstream/lib/world.mjs';

const FOLDER = path.join(TARGET, 'cross/wine');
const WINE = execFileSync('sh', ['-c', 'command -v wine'], { encoding: 'utf8' }).trim();
const QUIET = ['--headless', '--no-first-run', '--disable-background-networking', '--disable-component-update'];
const onWindows = file => `Z:${file.replaceAll('/', '\\')}`;

const WINDOWS = {
  command: [WINE, path.join(FOLDER, 'forge-mcp.exe')],
  flags: [],
  prepare(world) {
    world.env.FORGE_HOME = onWindows(world.env.FORGE_HOME);
    delete world.env.NODE_PATH;
  },
};

const site = await serve({
  '/count': '<title>Count</title><button onclick="this.textContent++">0</button>',
  '/other': '<title>Other</title><input aria-label=Words>',
});
after(() => site.close());

function startChromium(world, flag, stdio = 'ignore') {
  const profile = `--user-data-dir=${fs.mkdtempSync(path.join(world.root, 'profile-'))}`;
  return spawn(BROWSER, [...QUIET, ...SANDBOX_FLAGS, profile, flag, 'about:blank'], { env: world.env, stdio });
}

async function listen(onConnection) {
  const server = net.createServer(socket => onConnection(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return server.address().port;
}

const status = async world => JSON.parse(await world.cli('status', '--json'));

test('two clients share a daemon, drive a page each, and go on after it is killed', () =>
  withWorld(WINDOWS, async world => {
    const port = await freePort();
    const endpoint = `http://127.0.0.1:${port}`;
    startChromium(world, `--remote-debugging-port=${port}`);
    await until(() => fetch(`${endpoint}/json/version`).catch(() => false), 30_000, 'the browser');
    const first = await world.agent('--cdp-endpoint', endpoint, '--isolated');
    const second = await world.agent('--cdp-endpoint', endpoint, '--isolated');

    await first.call('browser_navigate', { url: `${site.origin}/count` });
    await second.call('browser_navigate', { url: `${site.origin}/other` });
    assert.match((await first.call('browser_click', { target: first.ref('button') })).text, /button "1"/);
    await first.call('browser_take_screenshot', { filename: 'shots/a.png' });
    assert.ok(fs.existsSync(path.join(world.workspace, 'shots/a.png')));
    for (const filename of ['CON', 'nul.png', 'a.png.', '..\\a.png', 'a.png:hidden'])
      assert.ok((await first.try('browser_take_screenshot', { filename })).isError, filename);
    const before = await status(world);
    assert.equal(before.clients, 2);
    assert.equal(before.sessions.length, 2);

    execFileSync(WINE, ['taskkill', '/f', '/pid', `${before.pid}`], { env: world.env });
    assert.match((await first.call('browser_snapshot')).text, /The forge-mcp daemon ended/);
    assert.match((await first.call('browser_navigate', { url: `${site.origin}/count` })).text, /Page Title: Count/);
    assert.match((await second.call('browser_navigate', { url: `${site.origin}/other` })).text, /Page Title: Other/);
    await second.call('browser_type', { target: second.ref('Words'), text: 'still here' });
    assert.equal(await second.evaluate(`() => document.querySelector('input').value`), 'still here');
    const now = await status(world);
    assert.notEqual(now.pid, before.pid);
    assert.equal(now.clients, 2);

    const link = /http:\S+/.exec(await world.cli('dashboard', '--no-open'))[0];
    assert.match(await (await fetch(link)).text(), /<title>forge-mcp/);
    await world.cli('stop');
  }));

test('a browser is launched over pipes, and ends with its children', () =>
  withWorld(WINDOWS, async world => {
    const bridge = await listen(socket => {
      const { stdio } = startChromium(world, '--remote-debugging-pipe', ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']);
      socket.pipe(stdio[3].on('error', () => {}));
      stdio[4].on('error', () => {}).pipe(socket);
    });
    const children = [];
    const lifeline = await listen(socket => children.push(socket.resume()));
    const launchOptions = { args: [`--bridge=${bridge}`, `--lifeline=${lifeline}`] };
    fs.writeFileSync(path.join(world.workspace, 'config.json'), JSON.stringify({ browser: { launchOptions } }));
    const program = onWindows(path.join(FOLDER, 'stand-in.exe'));
    const agent = await world.agent('--headless', '--config', 'config.json', '--executable-path', program);

    await agent.call('browser_navigate', { url: `${site.origin}/count` });
    assert.match((await agent.call('browser_click', { target: agent.ref('button') })).text, /button "1"/);
    await until(() => children.length, 30_000, "the browser's child");
    assert.ok(!children[0].closed);
    await world.cli('stop');
    await until(() => children.every(child => child.closed), 30_000, "the end of the browser's child");
  }));
