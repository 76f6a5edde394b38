// What `scripts/package` has built, installed as a user would: in an empty folder, with no Rust on the PATH.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { MODULES, SUBJECT, TARGET } from '../support/programs.mjs';
import { serve } from '../support/site.mjs';
import { withWorld } from '../support/world.mjs';

const DIST = path.join(TARGET, 'dist');
const built = pattern => fs.readdirSync(DIST).filter(name => pattern.test(name));
const the = pattern => path.join(DIST, built(pattern)[0] ?? assert.fail(`${pattern} was not built`));
const digest = file => createHash('sha256').update(fs.readFileSync(file)).digest('hex');
const hasRust = folder => ['cargo', 'rustc'].some(name => fs.existsSync(path.join(folder, name)));
const PATH = process.env.PATH.split(':').filter(folder => !hasRust(folder));

const site = await serve({ '/': '<h1>Installed</h1>' });
after(() => site.close());

/** `install` gets a function that runs a program in the empty folder, and gives the command of the server. */
function opensAPage(install) {
  const server = { command: ['/usr/bin/env'], flags: SUBJECT.flags };
  return withWorld(server, async world => {
    world.env.PATH = PATH.join(':');
    world.env.npm_config_cache = path.join(world.root, 'npm');
    delete world.env.NODE_PATH;
    const run = (program, ...args) => execFileSync(program, args, { cwd: world.workspace, env: world.env });
    server.command.push(...install(run, world.workspace));
    const agent = await world.agent();
    assert.match((await agent.call('browser_navigate', { url: site.origin })).text, /heading "Installed"/);
    const lean = await world.agent('--lean', '--isolated');
    const code = `await page.goto('${site.origin}'); return page.locator('h1').innerText()`;
    assert.match((await lean.call('browser_script', { code })).text, /"Installed"/);
    await assert.rejects(world.cli('call', 'no_such_tool'), { code: 1 });
  });
}

test('the npm package opens a page', () =>
  opensAPage(() => ['npx', '--yes', '--offline', '--ignore-scripts', '--package', the(/\.tgz$/), 'forge-mcp']));

test('the wheel opens a page', () =>
  opensAPage(() => [path.join(TARGET, 'cross/python/bin/uvx'), '--from', the(/linux.*x86_64\.whl$/), 'forge-mcp']));

test('the archive opens a page', () =>
  opensAPage(run => {
    run('tar', '-xf', the(/x86_64-unknown-linux-gnu\.tar\.gz$/), '--strip-components=1');
    return ['./forge-mcp'];
  }));

function unpackBundle(run, folder) {
  run(path.join(MODULES, '.bin/mcpb'), 'unpack', the(/\.mcpb$/), folder);
  const { command, args } = JSON.parse(fs.readFileSync(path.join(folder, 'manifest.json'))).server.mcp_config;
  return [command, ...args].map(word => word.replace('${__dirname}', folder));
}

test('the bundle opens a page', () => opensAPage(unpackBundle));

test('the bundle opens a page in a host that has no standard input', () =>
  opensAPage((run, folder) => {
    const [node, ...words] = unpackBundle(run, folder);
    return [node, fileURLToPath(new URL('desktop-host.mjs', import.meta.url)), ...words];
  }));

test('each system has its binary, and each file its checksum', () => {
  const kinds = {
    'linux-x64/forge-mcp': /ELF 64-bit.*x86-64/,
    'linux-arm64/forge-mcp': /ELF 64-bit.*aarch64/,
    'darwin-x64/forge-mcp': /Mach-O 64-bit x86_64/,
    'darwin-arm64/forge-mcp': /Mach-O 64-bit arm64/,
    'win32-x64/forge-mcp.exe': /PE32\+.*x86-64/,
  };
  for (const [file, kind] of Object.entries(kinds)) {
    const input = execFileSync('tar', ['-xOf', the(/\.tgz$/), `package/bin/${file}`], { maxBuffer: Infinity });
    const copy = path.join(TARGET, 'cross/binary');
    fs.writeFileSync(copy, input);
    assert.match(execFileSync('file', [copy], { encoding: 'utf8' }), kind);
    for (const [, minor] of input.toString('latin1').matchAll(/GLIBC_2\.(\d+)/g)) assert.ok(minor <= 17, file);
  }
  assert.equal(built(/\.whl$/).length, 5);
  assert.equal(built(/\.(tar\.gz|zip)$/).length, 5);
  const sums = built(/^(?!SHA256SUMS)/).map(name => `${digest(path.join(DIST, name))}  ${name}`);
  assert.deepEqual(fs.readFileSync(the(/SHA256SUMS/), 'utf8').trim().split('\n').sort(), sums.sort());
  assert.equal(JSON.parse(fs.readFileSync(the(/server\.json/))).packages[0].fileSha256, digest(the(/\.mcpb$/)));
});
