// Lends one site's login. Only the person's confirmation in the popup leads to `lend`, and nothing of another site is sent.

import { send, status } from './link.js';

const READING_LIMIT_MS = 30_000;

/**
 * @typedef {{ name: string, project: string, origins: string[], writes: string | null }} Terms
 * @typedef {Terms & { id: string, hasOwnFence: boolean }} Asked What `forge-mcp lend` has asked for.
 * @typedef {{ type: 'reply', id: number, result: any, error: string | null } | Asked & { type: 'ask' }
 *   | { type: 'withdrawn', id: string }} Message
 * @typedef {{ projects: string[], expression: string }} Offered
 */

/** @type {Map<number, { resolve: (result: any) => void, reject: (error: Error) => void }>} */
const replies = new Map();
let lastId = 0;
/** @type {Asked[]} */
let askings = [];

/** The oldest request that waits for the person. */
export const asked = () => askings.at(0);

/** @param {Asked[]} waiting */
function keep(waiting) {
  askings = waiting;
  chrome.action.setBadgeText({ text: waiting.length ? '?' : '' });
}

/** @param {Message} message */
export function hear(message) {
  if (message.type === 'withdrawn') return keep(askings.filter(({ id }) => id !== message.id));
  if (message.type === 'ask') {
    keep([...askings, message]);
    // The browser opens a popup only in a window that has the focus. The badge shows in any case.
    return void chrome.action.openPopup?.().catch(() => {});
  }
  const waiter = replies.get(message.id);
  replies.delete(message.id);
  if (message.error) waiter?.reject(new Error(message.error));
  else waiter?.resolve(message.result);
}

export function forgetConnection() {
  for (const { reject } of replies.values()) reject(new Error('The connection to forge-mcp was lost.'));
  replies.clear();
  keep([]);
}

/**
 * @param {object} message
 * @returns {Promise<any>}
 */
function call(message) {
  if (status().state !== 'connected')
    throw new Error('forge-mcp is not running. Start an agent, or run “forge-mcp dashboard”.');
  send({ lending: { ...message, id: ++lastId } });
  return new Promise((resolve, reject) => replies.set(lastId, { resolve, reject }));
}

/** @returns {Promise<Offered>} */
export const offered = () => call({ type: 'terms' });

/** @param {string} answers The id of what was asked. */
export const decline = (answers) => call({ type: 'declined', answers });

/**
 * @param {Terms} terms
 * @param {{ tabId?: number, answers?: string }} from The tab that the person chose, or the id of what was asked.
 * @returns {Promise<string>} What the person is told.
 */
export async function lend(terms, { tabId, answers }) {
  const { expression } = await offered();
  const origins = terms.origins.map((origin) => (URL.canParse(origin) ? new URL(origin).origin : origin));
  const open = (await chrome.tabs.query({})).filter(({ incognito }) => !incognito);
  open.sort((a, b) => Number(b.id === tabId) - Number(a.id === tabId) || (b.lastAccessed ?? 0) - (a.lastAccessed ?? 0));
  /** @type {{ cookies: unknown[], tabs: unknown[] }} */
  const reading = { cookies: [], tabs: [] };
  for (const origin of new Set(origins)) {
    const tab = open.find(({ url = '' }) => URL.canParse(url) && new URL(url).origin === origin);
    if (tab?.id === undefined) continue;
    const read = await readTab(tab.id, expression);
    reading.cookies = read.cookies.filter(({ domain }) => origins.some((lent) => mayBeSent(domain, lent)));
    reading.tabs.push(read.tab);
  }
  return call({ type: 'offer', ...terms, origins, answers, reading });
}

/**
 * Keeps other sites' cookies inside the browser. forge-mcp applies the rest of the rules.
 * @param {string} domain
 * @param {string} origin
 */
function mayBeSent(domain, origin) {
  const host = URL.canParse(origin) ? new URL(origin).hostname : '';
  return host === domain || (domain.startsWith('.') && `.${host}`.endsWith(domain));
}

/**
 * @param {number} tabId
 * @param {string} expression
 * @returns {Promise<{ cookies: { domain: string }[], tab: unknown }>}
 */
async function readTab(tabId, expression) {
  // The relay may be attached to this tab already, and then has to stay.
  const isAttachedHere = await chrome.debugger.attach({ tabId }, '1.3').then(
    () => true,
    (error) => (/already attached/.test(error.message) ? false : Promise.reject(error)),
  );
  /** @type {(method: string, params?: Record<string, unknown>) => Promise<any>} */
  const command = (method, params) => chrome.debugger.sendCommand({ tabId }, method, params);
  const read = async () => {
    const { frameTree } = await command('Page.getFrameTree');
    const world = await command('Page.createIsolatedWorld', { frameId: frameTree.frame.id, worldName: 'forge-login' });
    const options = { contextId: world.executionContextId, awaitPromise: true, returnByValue: true };
    const { result } = await command('Runtime.evaluate', { expression, ...options });
    if (!result.value?.origin) throw new Error('The tab could not be read. Reload it, and try again.');
    return { cookies: (await command('Network.getAllCookies')).cookies, tab: result.value };
  };
  /** @type {Promise<never>} */
  const overdue = new Promise((_, reject) => {
    setTimeout(
      reject,
      READING_LIMIT_MS,
      new Error('The tab does not answer. Close its dialog or reload it, and try again.'),
    );
  });
  try {
    return await Promise.race([read(), overdue]);
  } finally {
    if (isAttachedHere) await chrome.debugger.detach({ tabId }).catch(() => {});
  }
}
