// The service worker. The browser stops and starts it at will, so listeners are added at once and state is stored.

import { answer, relayEvent } from './commands.js';
import * as link from './link.js';
import * as logins from './logins.js';
import { reattach } from './reattach.js';
import * as tabs from './tabs.js';

/** Shorter than the 30 seconds after which an idle worker is stopped. */
const HEARTBEAT_MS = 20_000;

/**
 * @typedef {{ type: 'view' } | { type: 'unpair' } | { type: 'pair', code: string, name: string }
 *   | { type: 'lend', tabId: number } | { type: 'takeBack', tabId: number }
 *   | { type: 'projects' } | { type: 'decline', answers: string }
 *   | { type: 'lendLogin', terms: logins.Terms, from: { tabId?: number, answers?: string } }} Request
 * @typedef {{ link: link.Status, tabs: tabs.Row[], asked?: logins.Asked, projects?: string[], told?: string,
 *   error?: string }} View
 */

const started = tabs.restore().then(() =>
  link.start({
    onCommand: (command) => (command.lending ? logins.hear(command.lending) : answer(command)),
    onClose() {
      logins.forgetConnection();
      return tabs.letGo();
    },
  }),
);

/**
 * @param {Request} request
 * @returns {Promise<View>}
 */
async function serve(request) {
  await started;
  let error;
  let projects;
  let told;
  try {
    if (request.type === 'pair') await link.pair(request.code, request.name);
    if (request.type === 'lend') await tabs.lend(request.tabId);
    if (request.type === 'takeBack') await tabs.takeBack(request.tabId);
    if (request.type === 'projects') ({ projects } = await logins.offered());
    if (request.type === 'lendLogin') told = await logins.lend(request.terms, request.from);
    if (request.type === 'decline') await logins.decline(request.answers);
    if (request.type === 'unpair') await Promise.all([link.unpair(), tabs.takeAllBack()]);
  } catch (failure) {
    error = failure instanceof Error ? failure.message : String(failure);
  }
  return { link: link.status(), tabs: await tabs.rows(), asked: logins.asked(), projects, told, error };
}

chrome.runtime.onMessage.addListener((request, sender, respond) => {
  // Only the extension's own page speaks for the person.
  if (sender.origin !== location.origin) return false;
  serve(request).then(respond);
  return true;
});

chrome.debugger.onEvent.addListener(relayEvent);
chrome.debugger.onDetach.addListener(async ({ tabId }, reason) => {
  await started;
  // The person pressed Cancel on the browser's banner.
  await (reason === 'canceled_by_user' ? tabs.takeBack(tabId) : reattach(tabId));
});
chrome.tabs.onRemoved.addListener((tabId) => started.then(() => tabs.forget(tabId)));
// A tab's `openerTabId` would not do: a tab that the person opens has one too.
chrome.webNavigation.onCreatedNavigationTarget.addListener(({ tabId, sourceTabId }) =>
  started.then(() => tabs.adoptPopup(tabId, sourceTabId)),
);

chrome.runtime.onStartup.addListener(() => started.then(link.dial));
chrome.alarms.onAlarm.addListener(() => started.then(link.dial));
chrome.alarms.create('dial', { periodInMinutes: 0.5 });
setInterval(link.heartbeat, HEARTBEAT_MS);
