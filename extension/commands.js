// CDP over `chrome.debugger`. That API knows only tabs, so the browser's own commands are answered here.

import { isOwnEvent, keepDrawing, sendToTab } from './drawing.js';
import { send, sender } from './link.js';
import * as tabs from './tabs.js';

const NO_SUCH_SESSION = -32001;
/** The debugger would lose a tab that went to one of these. */
const CLOSED_PAGES = /^(?:(?:chrome|edge|devtools)[\w-]*:|about:(?!blank))/i;
const PUT_OUT = "The browser has taken the relay's debugger off this tab for now. Take a snapshot to see if it is back.";
/** What a command fails with when the debugger has gone from its tab. */
const DETACHED = /^(Detached while|Debugger is not attached|No tab with)/;
const COOKIES = "read or change the browser's cookies";

/**
 * What a person would call the commands that only a browser of forge-mcp's own takes.
 * @type {Record<string, string>}
 */
const BEYOND = {
  'Browser.grantPermissions': 'grant permissions',
  'Browser.setDownloadBehavior': 'choose where downloads go',
  'Storage.clearCookies': COOKIES,
  'Storage.getCookies': COOKIES,
  'Storage.setCookies': COOKIES,
  'Target.createBrowserContext': 'make an isolated context',
};

/** @type {Record<string, (params: any) => unknown>} */
const BROWSER = {
  'Browser.getVersion': () => ({ product: /\w*Chrome\/\S+/.exec(navigator.userAgent)?.[0], userAgent: navigator.userAgent }),
  'Relay.hold': ({ targetId, holder }) => tabs.hold(target(targetId), holder),
  'Target.activateTarget': async ({ targetId }) => {
    const { tabId, holder } = target(targetId);
    if (holder?.background) return;
    const tab = await chrome.tabs.update(tabId, { active: true });
    if (tab) await chrome.windows.update(tab.windowId, { focused: true });
  },
  'Target.attachToTarget': ({ targetId }) => tabs.announce(target(targetId)),
  'Target.closeTarget': ({ targetId }) => tabs.close(target(targetId)),
  'Target.createTarget': async ({ hidden }) => {
    if (hidden) throw cannot("read or write a site's storage through a hidden tab");
    return { targetId: (await tabs.create()).targetId };
  },
  'Target.detachFromTarget': ({ sessionId }) => {
    const tab = tabs.find((tab) => tab.session?.id === sessionId);
    return tab && tabs.release(tab);
  },
  'Target.setAutoAttach': tabs.watch,
};

/** @param {string} what */
function cannot(what) {
  return new Error(`The relay cannot ${what}: it works in the person's own browser.`);
}

/** @param {string} targetId */
function target(targetId) {
  const tab = tabs.find((tab) => tab.targetId === targetId);
  if (!tab) throw new Error('That tab is closed, or the person has taken it back.');
  return tab;
}

/** @param {import('./link.js').Command} command */
export function answer({ id, method, params, sessionId }) {
  const reply = sender();
  /** @param {unknown} result */
  const succeed = (result) => reply({ id, result: result ?? {} });
  /** @param {Error} error */
  const fail = (error) => reply({ id, error: failure(method, error) });
  if (!sessionId) return void inBrowser(method, params).then(succeed, fail);

  const tab = tabs.find(({ session }) => session?.id === sessionId || session?.children.has(sessionId));
  if (!tab?.session) return reply({ id, error: { code: NO_SUCH_SESSION, message: 'No such session.' } });
  const { session, tabId } = tab;
  // Every new tab is told to run, wanted or not, and ours never wait.
  if (!session.attached && method === 'Runtime.runIfWaitingForDebugger') return succeed({});
  if (method === 'Page.navigate' && CLOSED_PAGES.test(params.url)) {
    return fail(cannot("open the browser's own pages, or an extension's"));
  }
  if (session.isPutOut) return fail(new Error(PUT_OUT));
  session.attached ??= chrome.debugger.attach({ tabId }, '1.3').then(() => void keepDrawing(tabId));
  const run = () =>
    sessionId === session.id
      ? sendToTab(tabId, method, params)
      : chrome.debugger.sendCommand({ tabId, sessionId }, method, params);
  /** @param {Error} error */
  const refused = (error) => {
    // An event follows, which says whether the tab has closed, and fails every command that is unanswered.
    if (DETACHED.test(error.message) && sessionId === session.id) return;
    if (isOptional(method)) succeed({});
    else fail(error);
  };
  session.attached.then(
    // No further step between the reply and its sending, or it would fall behind later events.
    () => run().then(succeed, refused),
    (error) => {
      fail(error);
      if (tab.session === session) tabs.close(tab);
    },
  );
}

/**
 * A browser may close this domain to extensions. Only the copy of sessionStorage for a reopened tab depends on it.
 * @param {string} method
 */
function isOptional(method) {
  return method === 'DOMStorage.enable';
}

/**
 * @param {string} method
 * @param {unknown} params
 */
async function inBrowser(method, params) {
  if (!Object.hasOwn(BROWSER, method)) throw cannot(BEYOND[method] ?? `run ${method}`);
  return BROWSER[method](params);
}

/**
 * `chrome.debugger` puts a protocol error into the message, as JSON.
 * @param {string} method
 * @param {Error} error
 * @returns {{ code?: number, message: string }}
 */
function failure(method, { message }) {
  if (DETACHED.test(message)) return { code: NO_SUCH_SESSION, message };
  if (method === 'DOM.setFileInputFiles' && message.includes('Not allowed')) {
    return { message: 'The relay cannot upload files until "Allow access to file URLs" is on for its extension.' };
  }
  try {
    return JSON.parse(message);
  } catch {
    return { message };
  }
}

/**
 * @param {chrome.debugger.DebuggerSession} source
 * @param {string} method
 * @param {any} params
 */
export function relayEvent(source, method, params = {}) {
  const { tabId = -1 } = source;
  const session = tabs.find((tab) => tab.tabId === tabId)?.session;
  if (!session?.attached || isOwnEvent(tabId, method)) return;
  if (method === 'Target.attachedToTarget') session.children.add(params.sessionId);
  if (method === 'Target.detachedFromTarget') session.children.delete(params.sessionId);
  const isDownload = method === 'Page.downloadWillBegin' || method === 'Page.downloadProgress';
  if (isDownload) send({ method: method.replace('Page', 'Browser'), params });
  else send({ method, params, sessionId: source.sessionId ?? session.id });
}
