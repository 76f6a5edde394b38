// Silences a console that floods. Until then the console is left alone, so that entries show where they come from.
import { harmless, native } from './builtins.js';

const METHODS = /** @type {const} */ (['log', 'info', 'warn', 'error', 'debug', 'trace', 'dir', 'table']);
const pageConsole = console;
const silence = () => {};

/** @param {number} milliseconds */
export function muteConsole(milliseconds) {
  for (let index = 0; index < METHODS.length; index++) {
    const name = METHODS[index];
    const method = pageConsole[name];
    if (method === silence) continue;
    pageConsole[name] = silence;
    native.setTimeout(harmless(() => pageConsole[name] === silence && (pageConsole[name] = method)), milliseconds);
  }
}
