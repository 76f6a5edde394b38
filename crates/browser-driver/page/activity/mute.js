// Silences a console that floods. Until then the console is left alone, so that entries show where they come from.
import { native } from './ledger.js';

const METHODS = /** @type {const} */ (['log', 'info', 'warn', 'error', 'debug', 'trace', 'dir', 'table']);
const silence = () => {};

/** @param {number} milliseconds */
export function muteConsole(milliseconds) {
  for (const name of METHODS) {
    const method = console[name];
    if (method === silence) continue;
    console[name] = silence;
    native.setTimeout(() => console[name] === silence && (console[name] = method), milliseconds);
  }
}
