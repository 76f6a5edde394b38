// Finds and measures the processes that a test started, through Linux's /proc.
import fs from 'node:fs';

function read(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

function describe(pid) {
  const [state, parent] = read(pid, 'stat').split(') ').at(-1).split(' ');
  if (!state || state === 'Z') return [];
  const isBrowser = /^(chrome$|chrome_|chrome-head|chromium|headless_shell|msedge)/.test(read(pid, 'comm').trim());
  const mentions = read(pid, 'environ') + read(pid, 'cmdline');
  return [{ pid: Number(pid), parent: Number(parent), isBrowser, mentions }];
}

/** Every process that names a scratch folder in its environment or arguments, and their descendants. */
export function processesUnder(folder) {
  const all = fs
    .readdirSync('/proc')
    .filter(name => /^\d+$/.test(name))
    .flatMap(describe);
  const ours = new Set(all.filter(({ mentions }) => mentions.includes(folder)).map(({ pid }) => pid));
  for (let size = 0; size !== ours.size;) {
    size = ours.size;
    for (const { pid, parent } of all) if (ours.has(parent)) ours.add(pid);
  }
  return all.filter(({ pid }) => ours.has(pid));
}

/** Proportional set size in MiB, so that a page shared between processes counts once. */
export function memoryOf(processes) {
  const kib = ({ pid }) => Number(/^Pss:\s+(\d+)/m.exec(read(pid, 'smaps_rollup'))?.[1] ?? 0);
  return processes.reduce((sum, each) => sum + kib(each), 0) / 1024;
}

/** The seconds of processor time that these processes have had. */
export function cpuTimeOf(processes) {
  const ticks = ({ pid }) => read(pid, 'stat').split(') ').at(-1).split(' ').slice(11, 13);
  return processes.flatMap(ticks).reduce((sum, each) => sum + Number(each), 0) / 100;
}
