// Ends a document's scripts for good, so that its origin's storage can be cleared without loading another document.
import { unbound } from './builtins.js';
import { keys } from './kinds.js';
import { ledger } from './ledger.js';
import { mail } from './messages.js';
import { cancelTimers } from './timers.js';
/** @import { ListenersOf } from './animations.js' */

const stopListening = unbound(EventTarget.prototype.removeEventListener);
const replaceAddress = History.prototype.replaceState.bind(history);

/**
 * @param {any} target
 * @param {(target: any) => any} listenersOf
 * @returns {boolean} Whether no listener is left.
 */
function deafen(target, listenersOf) {
  const byType = listenersOf(target);
  for (let types = keys(byType), at = 0; at < types.length; at++) {
    const type = types[at];
    if (`on${type}` in target) target[`on${type}`] = null;
    for (let all = byType[type], index = 0; index < all.length; index++) {
      stopListening(target, type, all[index].listener, all[index].useCapture);
    }
  }
  return !keys(listenersOf(target)).length;
}

/**
 * @param {string} address Where the document then is, so that no navigation stays within it.
 * @param {ListenersOf} listenersOf
 * @returns {boolean} False if something could still wake its scripts.
 */
export function retire(address, listenersOf) {
  if (mail.listens || mail.sent || mail.hasDatabase || navigator.serviceWorker?.controller) return false;
  replaceAddress(null, '', address);
  cancelTimers();
  return deafen(window, listenersOf) && deafen(document, listenersOf) && !ledger.pending.size;
}
