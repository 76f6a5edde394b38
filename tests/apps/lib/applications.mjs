// Installs and starts the applications, each on a loopback port and in a scratch folder that is also its home.
import { execFile, execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { processesUnder } from '../../upstream/lib/processes.mjs';
import { ROOT, TARGET } from '../../upstream/lib/programs.mjs';
import { until } from '../../upstream/lib/until.mjs';
import { freePort } from '../../upstream/lib/world.mjs';

export const NAMES = ['django', 'jupyter', 'streamlit', 'react'];
const SOURCES = path.join(ROOT, 'tests/apps');

export async function loadTasks(appName) {
  const { default: tasks } = await import(`../${appName}/tasks.mjs`);
  const { default: lean } = await import(`../${appName}/lean.mjs`);
  return Object.entries(tasks).map(([title, task]) => ({
    ...task,
    performLean: lean[title],
    appName,
    name: `${appName}: ${title}`,
  }));
}

/**
 * Starts the named applications, which end with this process. Each is `{ name, origin, url, enter, reset, state }`:
 * `enter(user, url)` opens its first page and sees it whole, and `state()` reads what it has stored.
 */
export async function startApplications(names) {
  execFileSync(path.join(SOURCES, 'install'), names, { stdio: ['ignore', process.stderr, 'inherit'] });
  const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'forge-apps-')));
  process.on('exit', () => clearAway(scratch));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));
  const started = await Promise.all(names.map(name => start(name, path.join(scratch, name))));
  return Object.fromEntries(started.map(app => [app.name, app]));
}

async function start(name, folder) {
  fs.mkdirSync(folder);
  const source = path.join(SOURCES, name);
  const python = path.join(TARGET, 'apps', name, 'bin/python');
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const options = env => ({
    cwd: folder,
    env: {
      PATH: [path.dirname(python), process.env.PATH].join(path.delimiter),
      HOME: folder,
      LANG: 'C.UTF-8',
      PYTHONPYCACHEPREFIX: path.join(TARGET, 'apps/bytecode'),
      ...env,
    },
  });
  const run = async ([command, ...args], env) => (await promisify(execFile)(command, args, options(env))).stdout;

  async function serve([command, ...args], env) {
    const logFile = path.join(folder, 'server.log');
    const log = fs.openSync(logFile, 'w');
    const child = spawn(command, args, { ...options(env), stdio: ['ignore', log, log] });
    child.unref();
    const answers = () => {
      if (child.exitCode !== null) throw new Error(`${name} ended:\n${fs.readFileSync(logFile, 'utf8')}`);
      return fetch(origin, { redirect: 'manual' }).catch(() => false);
    };
    await until(answers, 120_000, `${name} to open its port`);
  }

  const definition = await import(path.join(source, 'app.mjs'));
  const app = await definition.start({ folder, source, origin, port, python, run, serve });
  await app.reset();
  return { ...app, name, origin, url: origin + app.path };
}

/** Jupyter's kernels leave their server's process group, so processes are found by their home. */
function clearAway(scratch) {
  for (const { pid } of processesUnder(scratch)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It ended by itself meanwhile.
    }
  }
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
}
