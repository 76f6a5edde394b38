// Messages to and from workers, ports and other windows. Sockets and requests are watched by the driver, from outside.
import { harmless, native, withOwnMethods } from './builtins.js';
import { intercept, notice } from './hooks.js';
import { beginWork, endWork, resume } from './ledger.js';
/** @import { Work } from './ledger.js' */

export const mail = {
  /** Whether the action has posted to a worker or port, which may answer any number of times. */
  sent: false,
  /** Whether the document has opened a channel over which a worker or port can post to it. */
  listens: false,
  /** Whether the document has opened an IndexedDB database. Deleting that would run its `versionchange` listener. */
  hasDatabase: false,
  /** When the last such message came. */
  heardAt: -Infinity,
  /** Whether a window, this one included, has posted to it since the driver last asked. */
  gotPost: false,
};

/** @type {WeakMap<object, () => void>} what a post does, for each port of a channel that was made here */
const localPosts = withOwnMethods(new WeakMap());

function noteMessage() {
  mail.heardAt = native.now();
}

/** @param {EventTarget} party */
function sendTo(party) {
  mail.sent = true;
  native.listen(party, 'message', noteMessage);
}

/**
 * Frameworks post to themselves to start a task. If `to` has been handed to a worker or a frame, nothing arrives here,
 * and the answer waits for as long as it may.
 * @param {MessagePort} from
 * @param {MessagePort} to
 */
function followPosts(from, to) {
  let underWay = 0;
  /** @type {Work | undefined} */
  let latest;
  localPosts.set(from, () => {
    endWork(latest);
    latest = beginWork('reply');
    underWay++;
  });
  const arrive = () => {
    // This document did not post the message, so the port `from` has been transferred elsewhere.
    if (!latest) return noteMessage();
    resume(latest);
    if (--underWay > 0) return;
    endWork(latest);
    latest = undefined;
  };
  native.listen(to, 'message', harmless(arrive));
}

export function watchMessages() {
  intercept(window, 'MessageChannel', (_self, _args, { port1, port2 }) => {
    followPosts(port1, port2);
    followPosts(port2, port1);
  });
  intercept(MessagePort.prototype, 'postMessage', (port) => (localPosts.get(port) ?? sendTo)(port));
  for (const type of [window.Worker, window.BroadcastChannel, window.ServiceWorker]) {
    intercept(type?.prototype, 'postMessage', sendTo);
  }
  for (const name of ['SharedWorker', 'BroadcastChannel']) notice(window, name, () => (mail.listens = true));
}

export function onWindowMessage() {
  mail.gotPost = true;
}
