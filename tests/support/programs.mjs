// Where the programs and folders that the suites use are.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MODULES = path.join(ROOT, 'node_modules');
export const TARGET = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target');
export const SANDBOX_FLAGS = process.getuid() === 0 ? ['--no-sandbox'] : [];
export const BROWSER = process.env.CHROMIUM ?? findBrowser();

const FLAGS = ['--headless', '--executable-path', BROWSER, ...SANDBOX_FLAGS];
const BINARY = process.env.FORGE_MCP ?? path.join(TARGET, 'release/forge-mcp');

/** A server is `{ command, flags, prepare? }`: the program, and what it needs to serve MCP with a headless browser. */
export const UPSTREAM = {
  command: [process.execPath, path.join(MODULES, '@playwright/mcp/cli.js')],
  flags: FLAGS,
  prepare: lendFfmpeg,
};
/** The newest version that forge-mcp stands in for. */
const NEWEST = { ...UPSTREAM, command: [process.execPath, path.join(MODULES, 'upstream-newest/cli.js')] };
export const SUBJECT = BINARY === 'upstream' ? UPSTREAM : { command: [path.resolve(BINARY)], flags: FLAGS };

/** The server that plays a scenario in the place of `server`: with `newest`, one that acts as that version. */
export function serverFor(server, { newest }) {
  if (!newest) return server;
  if (server === UPSTREAM) return NEWEST;
  const { version } = JSON.parse(fs.readFileSync(path.join(MODULES, 'upstream-newest/package.json'), 'utf8'));
  return { ...server, flags: [...server.flags, '--upstream', version] };
}

function onPath(...names) {
  const folders = process.env.PATH.split(path.delimiter);
  return names.flatMap(name => folders.map(folder => path.join(folder, name))).find(fs.existsSync);
}

/** Upstream looks for ffmpeg only among Playwright's own downloads, so the system's is linked in there. */
function lendFfmpeg({ root, env }) {
  const ffmpeg = onPath('ffmpeg');
  if (!ffmpeg) return;
  const { browsers } = JSON.parse(fs.readFileSync(path.join(MODULES, 'playwright-core/browsers.json'), 'utf8'));
  env.PLAYWRIGHT_BROWSERS_PATH = path.join(root, 'downloads');
  const folder = path.join(root, 'downloads', `ffmpeg-${browsers.find(({ name }) => name === 'ffmpeg').revision}`);
  fs.mkdirSync(folder, { recursive: true });
  fs.symlinkSync(ffmpeg, path.join(folder, 'ffmpeg-linux'));
}

function findBrowser() {
  const found = onPath('chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'microsoft-edge');
  if (!found) throw new Error('No Chromium, Chrome or Edge on the PATH: run scripts/test, or set CHROMIUM.');
  return found;
}

export const output = (program, ...args) =>
  execFileSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] }).trim();

let docs;

/** The folder of Rust's local documentation, which serves as a set of real pages. */
export function rustDocs() {
  docs ??= path.join(output('rustc', '--print', 'sysroot'), 'share/doc/rust/html');
  if (!fs.existsSync(docs)) throw new Error("Rust's local docs are missing: run `rustup component add rust-docs`.");
  return docs;
}
