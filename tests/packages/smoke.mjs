// Has the binary at the given path open a page in this system's own browser, through a daemon, and click on it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

const binary = path.resolve(process.argv[2]);
const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'forge-smoke-'));
const env = { ...process.env, FORGE_HOME: path.join(cwd, 'home') };
/** @param {string[]} words */
const forge = async (...words) => (await promisify(execFile)(binary, words, { cwd, env })).stdout;

const site = http.createServer((_, response) => {
  response.writeHead(200, { 'content-type': 'text/html' }).end('<button onclick="this.textContent++">0</button>');
});
await once(site.listen(0, '127.0.0.1').unref(), 'listening');
const { port } = /** @type {import('node:net').AddressInfo} */ (site.address());
try {
  await forge('call', '--headless', '--lean', 'navigate', `http://127.0.0.1:${port}`);
  assert.match(await forge('call', '--headless', '--lean', 'click', 'button'), /button "1"/);
  assert.match(await forge('call', '--headless', 'script', "page.locator('button').innerText()"), /"1"/);
  assert.equal(JSON.parse(await forge('status', '--json')).running, true);
} finally {
  await forge('stop');
  fs.rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
}
