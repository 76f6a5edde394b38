// Ends this process when its parent has died. It has a thread of its own, since the main one may be in an endless loop.
import { Worker, isMainThread, workerData } from 'node:worker_threads';

const INTERVAL_MS = 500;

/** @param {number} grace Milliseconds in which the process may still end by itself. */
export function endWithParent(grace) {
  new Worker(new URL(import.meta.url), { workerData: { parent: process.ppid, grace }, execArgv: [] }).unref();
}

if (!isMainThread) {
  setInterval(() => {
    if (process.ppid !== workerData.parent) setTimeout(() => process.kill(process.pid, 'SIGKILL'), workerData.grace);
  }, INTERVAL_MS);
}
