// The tabs that agents may use: those that the person lent, and those that agents opened. No other is ever named to them.

import { send } from './link.js';

/** Holds a new tab until its creator has claimed it. */
const CREATOR = { id: 'creator', title: '' };
/** @type {`${chrome.tabGroups.Color}`[]} */
const COLORS = ['blue', 'green', 'purple', 'orange', 'cyan', 'pink', 'yellow', 'red'];

/**
 * @typedef {object} Holder
 * @property {string} id
 * @property {string} title
 * @property {`${chrome.tabGroups.Color}` | null} [color]
 * @property {boolean} [ungrouped] Whether its tabs stay out of any group.
 * @property {boolean} [background] Whether its tabs are never brought to the front.
 */

/**
 * @typedef {object} Tab
 * @property {number} tabId
 * @property {string} targetId
 * @property {boolean} lent Whether it is the person's, and so is never moved or closed.
 * @property {Holder} [holder] The session that has it, or had it when the connection broke.
 * @property {Session} [session]
 * @typedef {{ id: string, children: Set<string>, attached?: Promise<void>, isPutOut?: boolean }} Session
 * @typedef {{ tabId: number, title: string, url: string, active: boolean, shared: boolean, holder?: string }} Row
 */

/** @type {Map<number, Tab>} */
const known = new Map();
/** Whether forge-mcp wants to hear of tabs. */
let watched = false;
/** Tabs are grouped one at a time, or two tabs of one holder would each make a group. */
let grouping = Promise.resolve();

/** Takes over from the previous worker. */
export async function restore() {
  const { tabs = [] } = /** @type {{ tabs?: Tab[] }} */ (await chrome.storage.session.get('tabs'));
  const open = new Set((await chrome.tabs.query({})).map((tab) => tab.id));
  for (const tab of tabs) if (open.has(tab.tabId)) known.set(tab.tabId, tab);
  await Promise.all([...known.keys()].map(detachDebugger));
}

function store() {
  const tabs = [...known.values()].map(({ session: _, ...tab }) => tab);
  chrome.action.setBadgeText({ text: tabs.length ? String(tabs.length) : '' });
  return chrome.storage.session.set({ tabs });
}

/** @param {number} tabId */
function detachDebugger(tabId) {
  return chrome.debugger.detach({ tabId }).catch(() => {});
}

/** @param {(tab: Tab) => boolean | undefined} wanted */
export function find(wanted) {
  return [...known.values()].find(wanted);
}

/** Names every tab to forge-mcp, now and as more come. */
export function watch() {
  watched = true;
  for (const tab of known.values()) announce(tab);
}

/**
 * Gives a tab a session. The debugger is not attached before a command needs it.
 * @param {Tab} tab
 * @param {string} [openerId]
 */
export function announce(tab, openerId) {
  if (!watched || tab.session) return;
  tab.session = { id: crypto.randomUUID(), children: new Set() };
  const targetInfo = { targetId: tab.targetId, type: 'page', openerId, heldBy: tab.holder?.id };
  send({ method: 'Target.attachedToTarget', params: { sessionId: tab.session.id, targetInfo } });
}

/**
 * Ends a tab's session, which undoes all that was set in the tab.
 * @param {Tab} tab
 */
async function detach(tab) {
  const { session } = tab;
  if (!session) return;
  tab.session = undefined;
  send({ method: 'Target.detachedFromTarget', params: { sessionId: session.id } });
  await session.attached?.then(
    () => detachDebugger(tab.tabId),
    () => {},
  );
}

/** Leaves every tab open, and kept for its holder. */
export async function letGo() {
  watched = false;
  await Promise.all([...known.values()].map(detach));
}

/**
 * @param {number} tabId
 * @param {boolean} lent
 * @param {Holder} [holder]
 * @param {string} [openerId]
 */
async function add(tabId, lent, holder, openerId) {
  const target = (await chrome.debugger.getTargets()).find((target) => target.tabId === tabId);
  if (!target) throw new Error('That tab is closed or asleep. Open it, and try again.');
  const tab = known.get(tabId) ?? { tabId, targetId: target.id, lent, holder };
  known.set(tabId, tab);
  announce(tab, openerId);
  await store();
  return tab;
}

/** @param {number} tabId */
export function lend(tabId) {
  return add(tabId, true);
}

/** Opens a blank tab behind the one that the person is looking at. */
export async function create() {
  const [window] = await chrome.windows.getAll({ windowTypes: ['normal'] });
  const tab = window
    ? await chrome.tabs.create({ url: 'about:blank', active: false })
    : (await chrome.windows.create({ url: 'about:blank', focused: false }))?.tabs?.[0];
  if (tab?.id === undefined) throw new Error('The browser opened no tab.');
  return add(tab.id, false, CREATOR);
}

/**
 * A popup goes to its opener's holder. That of a lent tab may be the person's doing, so it counts as lent.
 * @param {number} tabId
 * @param {number} openerTabId
 */
export async function adoptPopup(tabId, openerTabId) {
  const opener = known.get(openerTabId);
  // One that was only opened for a download is gone at once.
  if (opener?.session?.attached) await add(tabId, opener.lent, opener.holder, opener.targetId).catch(() => {});
}

/**
 * @param {Tab} tab
 * @param {Holder} holder
 */
export async function hold(tab, holder) {
  tab.holder = holder;
  // A tab in a popup window cannot be grouped.
  if (!tab.lent && !holder.ungrouped) grouping = grouping.then(() => group(tab.tabId, holder)).catch(() => {});
  await store();
}

/**
 * @param {number} tabId
 * @param {Holder} holder
 */
async function group(tabId, holder) {
  const { windowId, groupId: current } = await chrome.tabs.get(tabId);
  if (current !== chrome.tabGroups.TAB_GROUP_ID_NONE) return;
  const isSibling = (/** @type {chrome.tabs.Tab} */ { id = -1, groupId }) =>
    groupId !== chrome.tabGroups.TAB_GROUP_ID_NONE && !known.get(id)?.lent && known.get(id)?.holder?.id === holder.id;
  const sibling = (await chrome.tabs.query({ windowId })).find(isSibling);
  if (sibling) return void (await chrome.tabs.group({ tabIds: tabId, groupId: sibling.groupId }));
  const color = holder.color ?? COLORS[(await chrome.tabGroups.query({})).length % COLORS.length];
  const groupId = await chrome.tabs.group({ tabIds: tabId, createProperties: { windowId } });
  await chrome.tabGroups.update(groupId, { title: holder.title, color });
}

/**
 * Its session is done with the tab. A lent one is on offer again, and the session's own closes.
 * @param {Tab} tab
 */
export async function release(tab) {
  if (!tab.lent) return close(tab);
  tab.holder = undefined;
  await Promise.all([detach(tab), store()]);
}

/**
 * Closes an agent's tab. A lent one goes back to the person instead.
 * @param {Tab} tab
 */
export async function close(tab) {
  if (!tab.lent) {
    // Unlike `tabs.remove`, this does not stop at a page's "Leave site?".
    const { tabId, targetId } = tab;
    await chrome.debugger
      .sendCommand({ tabId }, 'Target.closeTarget', { targetId })
      .catch(() => chrome.tabs.remove(tabId))
      .catch(() => {});
  }
  await forget(tab.tabId);
}

/**
 * Takes a tab away from the agents, and leaves it as it is.
 * @param {number | undefined} tabId
 */
export async function forget(tabId) {
  const tab = known.get(tabId ?? -1);
  if (!tab) return;
  known.delete(tab.tabId);
  await Promise.all([detach(tab), store()]);
}

/**
 * The same at the person's wish, of which the tab's agent is told.
 * @param {number | undefined} tabId
 */
export function takeBack(tabId) {
  const session = known.get(tabId ?? -1)?.session;
  if (session) send({ method: 'Relay.takenBack', params: {}, sessionId: session.id });
  return forget(tabId);
}

export function takeAllBack() {
  return Promise.all([...known.keys()].map(takeBack));
}

/**
 * What the popup lists: the tabs that are shared or can be.
 * @returns {Promise<Row[]>}
 */
export async function rows() {
  const all = await chrome.tabs.query({});
  return all
    .filter(({ id = -1, url = '' }) => known.has(id) || /^(https?|file):/.test(url))
    .map(({ id = -1, title = '', url = '', active }) => {
      return { tabId: id, title, url, active, shared: known.has(id), holder: known.get(id)?.holder?.title };
    });
}
