// The Windows binary under Wine. `scripts/test-packages` prepares what it needs.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { BROWSER, SANDBOX_FLAGS, TARGET } from '../support/programs.mjs';
import { serve } from '../support/site.mjs';
import { until } from '../support/until.mjs';
import { freePort, withWorld } from '../support/world.mjs';

const FOLDER = path.join(TARGET, 'cross/wine');
const STAND_IN = path.join(FOLDER, 'stand-in.exe');
/** What Rust's standard library needs, and Wine 8 lacks. */
const SHIM = 'bcryptprimitives.dll';
const WINE = execFileSync('sh', ['-c', 'command -v wine'], { encoding: 'utf8' }).trim();
const QUIET = ['--headless', '--no-first-run', '--disable-background-networking', '--disable-component-update'];
const onWindows = file => `Z:${file.replaceAll('/', '\\')}`;

const WINDOWS = {
  command: [WINE, path.join(FOLDER, 'forge-mcp.exe')],
  flags: [],
  prepare(world) {
    world.env.FORGE_HOME = onWindows(world.env.FORGE_HOME);
    delete world.env.NODE_PATH;
    // Debian's Wine seeks its server under TMPDIR, and would start a second one that has no drivers.
    world.env.TMPDIR = os.tmpdir();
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

/** Writes `config.json`, with which the stand-in leads to a real Chromium. Gives the connections of its children. */
async function bridgeToChromium(world) {
  const bridge = await listen(socket => {
    const { stdio } = startChromium(world, '--remote-debugging-pipe', ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']);
    socket.pipe(stdio[3].on('error', () => {}));
    stdio[4].on('error', () => {}).pipe(socket);
  });
  const children = [];
  const lifeline = await listen(socket => children.push(socket.resume()));
  const launchOptions = { args: [`--bridge=${bridge}`, `--lifeline=${lifeline}`] };
  fs.writeFileSync(path.join(world.workspace, 'config.json'), JSON.stringify({ browser: { launchOptions } }));
  return children;
}

const OVER_PIPES = ['--headless', '--config', 'config.json', '--executable-path', onWindows(STAND_IN)];

test('a browser is launched over pipes, and ends with its children', () =>
  withWorld(WINDOWS, async world => {
    const children = await bridgeToChromium(world);
    const agent = await world.agent(...OVER_PIPES);

    await agent.call('browser_navigate', { url: `${site.origin}/count` });
    assert.match((await agent.call('browser_click', { target: agent.ref('button') })).text, /button "1"/);
    await until(() => children.length, 30_000, "the browser's child");
    assert.ok(!children[0].closed);
    await world.cli('stop');
    await until(() => children.every(child => child.closed), 30_000, "the end of the browser's child");
  }));

test('Edge and ffmpeg are found with the few variables that the SDK passes', async context => {
  const edge = path.join(process.env.WINEPREFIX, 'drive_c/Program Files (x86)/Microsoft/Edge/Application/msedge.exe');
  const ffmpeg = path.join(FOLDER, 'programs/ffmpeg.exe');
  for (const program of [edge, ffmpeg]) {
    fs.cpSync(STAND_IN, program);
    fs.cpSync(path.join(FOLDER, SHIM), path.join(path.dirname(program), SHIM));
    context.after(() => fs.rmSync(path.dirname(program), { recursive: true }));
  }
  const command = [WINE, STAND_IN, '--client', onWindows(path.dirname(ffmpeg)), onWindows(WINDOWS.command[1])];
  await withWorld({ ...WINDOWS, command }, async world => {
    await bridgeToChromium(world);
    const agent = await world.agent('--headless', '--config', 'config.json', '--browser', 'msedge', '--caps', 'devtools');
    assert.match((await agent.call('browser_navigate', { url: `${site.origin}/count` })).text, /Page Title: Count/);
    assert.match((await agent.call('browser_start_video')).text, /Video recording started/);
    await world.cli('stop');
  });
});

test('--output-max-size deletes the oldest files', () =>
  withWorld(WINDOWS, async world => {
    await bridgeToChromium(world);
    const agent = await world.agent(...OVER_PIPES, '--output-max-size', '1');
    await agent.call('browser_navigate', { url: `${site.origin}/count` });
    for (const _ of [1, 2, 3]) assert.doesNotMatch((await agent.call('browser_take_screenshot')).raw, /### Notes/);
    const files = fs.readdirSync(path.join(world.workspace, '.playwright-mcp'));
    assert.equal(files.filter(name => name.endsWith('.png')).length, 1);
    await world.cli('stop');
  }));

test('a file is replaced once a virus scanner has let go of it', () =>
  withWorld(WINDOWS, async world => {
    const home = path.join(world.root, 'home');
    fs.mkdirSync(home);
    fs.writeFileSync(path.join(home, 'config.toml'), 'key_file = "key"');
    const store = origin => {
      const words = [WINDOWS.command[1], 'secret', 'set', 'WORD', '--origin', origin];
      const storing = spawn(WINE, words, { env: world.env, stdio: ['pipe', 'ignore', 'inherit'] });
      storing.stdin.end('tulip');
      return once(storing, 'exit');
    };
    await store('https://first.test');
    const folder = path.join(home, 'secrets');
    const scanner = spawn(WINE, [STAND_IN, '--scan', onWindows(path.join(folder, fs.readdirSync(folder)[0]))], {
      env: world.env,
    });
    await once(scanner.stdout, 'data');
    const stored = store('https://second.test');
    const isWritten = name => name.startsWith('.writing') && fs.statSync(path.join(folder, name)).size;
    await until(() => fs.readdirSync(folder).some(isWritten), 30_000, 'the new file').finally(() => scanner.stdin.end());
    assert.deepEqual(await stored, [0, null]);
    assert.match(await world.cli('secret', 'list'), /second\.test/);
  }));

test("the daemon's pipe admits its user by name, and nobody else", () =>
  withWorld(WINDOWS, async world => {
    await (await world.agent('--families', 'sessions')).call('list_sessions');
    const pipe = fs.readFileSync(path.join(world.root, 'home/daemon.sock'), 'utf8');
    const access = execFileSync(WINE, [STAND_IN, '--access', pipe], { env: world.env, encoding: 'utf8' });
    assert.match(access.trim(), /^D:P?\(A;;\w+;;;S-1-5-21[-\d]+\)$/);
    await world.cli('stop');
  }));
