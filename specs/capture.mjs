// Captures one version of @playwright/mcp, and prints what differs from the version captured before it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { differences } from './lib/differences.mjs';
import { readOptions } from './lib/options.mjs';
import { readTools } from './lib/tools.mjs';

const PACKAGE = '@playwright/mcp';
const SPECS = fileURLToPath(new URL('.', import.meta.url));
/** @param {string} name */
const load = name => JSON.parse(fs.readFileSync(path.resolve(SPECS, name), 'utf8'));
/** @type {(name: string, data: unknown) => void} */
const save = (name, data) => fs.writeFileSync(path.join(SPECS, name), `${JSON.stringify(data, null, 2)}\n`);

/** The version that is listed without `--upstream`. */
const DEFAULT = load('../package.json').devDependencies[PACKAGE];
/** @param {string} version */
const toolsFile = version => `playwright-mcp-tools${version === DEFAULT ? '' : `-${version}`}.json`;
/** @param {string} version */
const optionsFile = version => `playwright-mcp-options-${version}.json`;

/**
 * Installs a version under `target/`, and gives its folder.
 * @param {string} version
 */
function install(version) {
  const prefix = path.join(SPECS, '../target/upstream', version);
  fs.mkdirSync(prefix, { recursive: true });
  const flags = ['--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  execFileSync('npm', ['install', ...flags, `${PACKAGE}@${version}`], { stdio: ['ignore', 'ignore', 'inherit'] });
  return path.join(prefix, 'node_modules', PACKAGE);
}

/**
 * The latest captured version that is older than this one.
 * @param {string} version
 */
function predecessor(version) {
  const { compare } = new Intl.Collator('en', { numeric: true });
  const captured = fs.readdirSync(SPECS).flatMap(name => /^playwright-mcp-options-(.+)\.json$/.exec(name)?.[1] ?? []);
  return captured.filter(other => compare(other, version) < 0).sort(compare).at(-1);
}

const version = process.argv[2] ?? '';
if (!/^\d+\.\d+\.\d+$/.test(version)) {
  console.error('Usage: node specs/capture.mjs VERSION, such as 0.0.88');
  process.exit(2);
}
const folder = install(version);
const { devices } = createRequire(path.join(folder, 'cli.js'))('playwright-core');
save(toolsFile(version), { package: PACKAGE, version, tools: await readTools(folder) });
save(optionsFile(version), { package: PACKAGE, version, ...readOptions(folder), devices: Object.keys(devices) });
if (version === DEFAULT) save('playwright-devices.json', devices);

const before = predecessor(version);
if (before) {
  /** @param {string} which */
  const captureOf = which => ({ ...load(optionsFile(which)), tools: load(toolsFile(which)).tools });
  const lines = differences(captureOf(before), captureOf(version));
  console.log([`From ${before} to ${version}:`, ...(lines.length ? lines : ['nothing differs'])].join('\n'));
} else {
  console.log(`Captured ${version}. There is no older capture to compare it with.`);
}
