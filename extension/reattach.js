// The browser takes the debugger off a tab that closes. It also does so when a tab gets a frame that is closed to
// extensions: a password manager's, or one of a custom scheme. Such a tab keeps its session, and is attached again.

import { keepDrawing } from './drawing.js';
import { send } from './link.js';
import * as tabs from './tabs.js';

/** A tab that is closing is gone by then. */
const CLOSING_MS = 100;
const RETRY_MS = 250;

/** @type {WeakMap<import('./tabs.js').Session, object>} each session's latest, since it can be put out again at once */
const attempts = new WeakMap();

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {Promise<unknown>} attempt */
const succeeds = (attempt) => attempt.then(() => true).catch(() => false);

/** @param {number | undefined} tabId a tab that the debugger has been taken off */
export async function reattach(tabId = -1) {
  const sessionNow = () => tabs.find((tab) => tab.tabId === tabId)?.session;
  const session = sessionNow();
  if (!session?.attached) return;
  const attempt = {};
  attempts.set(session, attempt);
  await sleep(CLOSING_MS);
  if (!(await succeeds(chrome.tabs.get(tabId)))) return tabs.forget(tabId);
  if (sessionNow() !== session) return;
  session.isPutOut = true;
  session.children.clear();
  send({ method: 'Relay.debuggerLost', params: {}, sessionId: session.id });
  while (!(await succeeds(chrome.debugger.attach({ tabId }, '1.3')))) {
    await sleep(RETRY_MS);
    if (sessionNow() !== session) return;
  }
  if (sessionNow() !== session) return void (await succeeds(chrome.debugger.detach({ tabId })));
  // Until then the tab may be between two documents, and turn its set-up down.
  await keepDrawing(tabId);
  if (attempts.get(session) !== attempt) return;
  session.isPutOut = false;
  send({ method: 'Relay.debuggerBack', params: {}, sessionId: session.id });
}
