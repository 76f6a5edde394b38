import { setTimeout as sleep } from 'node:timers/promises';

/** Polls `holds` until it gives something, and fails after `ms`. */
export async function until(holds, ms, what) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(25)) {
    const value = await holds();
    if (value) return value;
  }
  throw new Error(`waited ${ms} ms for ${what}`);
}
