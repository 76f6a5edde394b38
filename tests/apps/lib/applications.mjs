// Installs and starts the applications, each on a loopback port and in a scratch folder that is also its home.
import { execFile, execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { processesUnder } from '../../support/processes.mjs';
import { ROOT, TARGET } from '../../support/programs.mjs';
import { until } from '../../support/until.mjs';
import { freePort } from '../../support/world.mjs';

/** The applications that have tasks for the bench and the walk. */
export const NAMES = ['django', 'jupyter', 'streamlit', 'react'];
/** The issue trackers that flows run tables on. */
export const TRACKERS = ['gitea', 'roundup'];
const NOBODY = { uid: 65534, gid: 65534 };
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
 * Starts the named applications, which end with this process.
 * Each is `{ name, origin, url, enter, reset, state, log }`:
 * `enter(user, url)` opens its first page and sees it whole, `state()` reads what it has stored, and `log()` what its
 * server has printed. `credentials`, if it has any, are the parameters that a flow needs to sign in.
 * A tracker also has `query(sql)` for its database, and `expireLogins()`, which signs everyone out.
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
  const definition = await import(path.join(source, 'app.mjs'));
  const account = definition.UNPRIVILEGED && process.getuid() === 0 ? NOBODY : undefined;
  const installation = path.join(TARGET, 'apps', name);
  const installed = account ? handOver(folder, installation, definition.UNPRIVILEGED) : installation;
  const python = path.join(installed, 'bin/python');
  const logFile = path.join(folder, 'server.log');
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const options = env => ({
    ...account,
    cwd: folder,
    env: {
      PATH: [path.dirname(python), process.env.PATH].join(path.delimiter),
      HOME: folder,
      LANG: 'C.UTF-8',
      PYTHONPYCACHEPREFIX: account ? path.join(folder, 'bytecode') : path.join(TARGET, 'apps/bytecode'),
      ...env,
    },
  });

  async function run([command, ...args], env) {
    const running = promisify(execFile)(command, args, options(env));
    // A command that asks a question then fails, where it would wait for ever.
    running.child.stdin.end();
    return (await running).stdout;
  }

  /** Writes a file that the application owns, and returns its path. */
  function write(fileName, text) {
    const file = path.join(folder, fileName);
    fs.writeFileSync(file, text);
    if (account) fs.chownSync(file, account.uid, account.gid);
    return file;
  }

  async function serve([command, ...args], env) {
    const log = fs.openSync(logFile, 'w');
    const child = spawn(command, args, { ...options(env), stdio: ['ignore', log, log] });
    child.unref();
    const answers = () => {
      if (child.exitCode !== null) throw new Error(`${name} ended:\n${fs.readFileSync(logFile, 'utf8')}`);
      return fetch(origin, { redirect: 'manual' }).catch(() => false);
    };
    await until(answers, 120_000, `${name} to open its port`);
  }

  const app = await definition.start({ folder, source, installed, origin, port, python, run, serve, write });
  await app.reset();
  return { ...app, name, origin, url: origin + app.path, log: () => fs.readFileSync(logFile, 'utf8') };
}

/**
 * Gives `folder` to the user nobody, with a copy of `part` of an installation, since the checkout may be closed to that
 * user. Returns the root of the copy.
 */
function handOver(folder, installation, part) {
  const copy = path.join(folder, 'installed');
  fs.cpSync(path.join(installation, part), path.join(copy, part), { recursive: true, verbatimSymlinks: true });
  execFileSync('chown', ['-R', '-h', `${NOBODY.uid}:${NOBODY.gid}`, folder]);
  fs.chmodSync(path.dirname(folder), 0o711);
  return copy;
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
