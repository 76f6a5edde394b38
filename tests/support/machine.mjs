// The processes and files of a world under stress: which to kill, what the daemon uses, and what is left at the end.
import fs from 'node:fs';
import { memoryOf } from './processes.mjs';
import { until } from './until.mjs';

const ROLES = {
  renderer: ({ mentions }) => mentions.includes('--type=renderer'),
  browser: ({ isBrowser, mentions }) => isBrowser && !/--type=|crashpad/.test(mentions),
  daemon: ({ mentions }) => mentions.includes('serve\0--detach\0child'),
};
const LITTER = /(^|\/)(Singleton\w+|daemon\.sock|\.writing-.*|\.?org\.chromium\.[^/]*)$|^home\/tmp\/[^/]+$/;

export const running = (world, role) => world.processes().filter(ROLES[role]);

export function measureDaemon(world) {
  const [daemon] = running(world, 'daemon');
  return daemon && { memory: memoryOf([daemon]), files: fs.readdirSync(`/proc/${daemon.pid}/fd`).length };
}

/** Stops the daemon, and names every process, lock, socket and temporary file that stays. */
export async function leftovers(world) {
  await world.cli('stop');
  await until(() => !world.processes().length, 10_000, 'processes to end').catch(() => {});
  const processes = world.processes().map(({ pid, mentions }) => `process ${pid}: ${mentions.slice(-200)}`);
  // What Chromium half wrote inside a profile is its own affair.
  const isInProfile = file => /^home\/profiles\/[^/]+\/.*org\.chromium/.test(file);
  const files = fs.readdirSync(world.root, { recursive: true });
  return [...processes, ...files.filter(file => LITTER.test(file) && !isInProfile(file))];
}
