// Runs inside an @playwright/mcp child, and reads and restores its login and tabs for forge-mcp.
//
// The child's tools could do some of this, but each call of one takes events and changes out of the agent's next answer.
import net from 'node:net';
import { Peer, describe, within } from './peer.mjs';
import { endWithParent } from './watchdog.mjs';

/** @typedef {import('playwright-core').Page} Page */
/** @typedef {import('playwright-core').BrowserContext} Context */
/** @typedef {{ name: string, value: string }} Item */
/** @typedef {{ origin: string, localStorage: Item[], indexedDB?: unknown[] }} Origin */
/**
 * @typedef {{ url: string, title?: string, fromPost: boolean, hadInput?: boolean, hadOpener?: boolean,
 *   sessionStorage: Record<string, Item[]> }} Tab
 */

/** A page behind a dialog, or in an endless loop, does not answer. What was last read of it stands. */
const READ_MS = 2000;
const LOAD_MS = 15_000;
/** Time to close its browser in good order. */
const GRACE_MS = 15_000;

/** @type {Map<string, Origin>} */
const origins = new Map();
/** @type {WeakMap<Page, Omit<Tab, 'url'>>} */
const tabs = new WeakMap();
/** The tabs that were loaded anew after they had input, until a call has been refused for that. */
const lostInput = new WeakSet();
let isConnected = false;

/** @param {Page} page */
export function keep(page) {
  const tab = { fromPost: false, hadInput: false, sessionStorage: {} };
  tabs.set(page, tab);
  page.on('domcontentloaded', () => (tab.hadInput = false));
  page.on('response', response => {
    const request = response.request();
    if (request.isNavigationRequest() && request.frame() === page.mainFrame()) tab.fromPost = request.method() === 'POST';
  });
  if (isConnected) return;
  isConnected = true;
  endWithParent(GRACE_MS);
  const context = page.context();
  const socket = net.connect(String(process.env.FORGE_KEEPER_SOCKET)).unref();
  socket.on('error', () => {});
  // The child would go on with a new, empty browser. forge-mcp starts another child instead, with the login.
  context.on('close', () => socket.destroy());
  new Peer(socket, line => socket.write(line), {
    admit: ({ effect }) => admit(context, effect),
    cookies: () => context.cookies(),
    capture: ({ whole }) => capture(context, whole),
    isMarked: () => isMarked(context),
    restore: state => restore(context, state),
  });
}

/**
 * Whether the child made this context, and did not find it in a browser that it connected to.
 * @param {Context} context
 */
function isMarked(context) {
  const mark = process.env.FORGE_CONTEXT_MARK;
  return Boolean(mark && Reflect.get(context, '_options')?.baseURL?.endsWith(mark));
}

/**
 * The child's own record of a tab.
 * @param {Page | undefined} page
 */
function childsTab(page = /** @type {any} */ ({})) {
  return Object.getOwnPropertySymbols(page)
    .map(key => Reflect.get(page, key))
    .find(value => value?.page === page);
}

/** @param {Page[]} pages */
function currentIndex(pages) {
  return Math.max(pages.indexOf(childsTab(pages[0])?.context?.currentTab?.()?.page), 0);
}

/**
 * Takes note of a call on the current tab. It is refused, once, if it would act on input that has been lost.
 * @param {Context} context
 * @param {'leaves' | 'acts' | 'inputs'} effect
 */
function admit(context, effect) {
  const index = currentIndex(context.pages());
  const page = context.pages()[index];
  const tab = page && tabs.get(page);
  if (!tab) return { index, refused: false, hadInput: false };
  const refused = lostInput.delete(page) && effect !== 'leaves';
  tab.hadInput ||= effect === 'inputs' && !refused;
  return { index, refused, hadInput: tab.hadInput };
}

/**
 * @param {Context} context
 * @param {boolean} whole Whether to read databases, and origins that no tab shows. That can take a window of its own.
 */
async function capture(context, whole) {
  if (whole) {
    const state = await context.storageState({ indexedDB: true });
    // An origin that has been emptied stays known, so that restoring a profile empties it there too.
    for (const origin of origins.keys()) origins.set(origin, { origin, localStorage: [] });
    state.origins.forEach(origin => origins.set(origin.origin, origin));
  }
  const pages = context.pages();
  const list = await Promise.all(pages.map(readTab));
  const current = currentIndex(pages);
  return { cookies: await context.cookies(), origins: [...origins.values()], forge: { tabs: list, currentTab: current } };
}

/**
 * @param {Page} page
 * @returns {Promise<Tab>}
 */
async function readTab(page) {
  const tab = tabs.get(page) ?? { fromPost: false, sessionStorage: {} };
  const reading = page.evaluate(() => {
    /** @param {Storage} area */
    const items = area =>
      Array.from({ length: area.length }, (_, index) => String(area.key(index))).map(name => ({
        name,
        value: String(area.getItem(name)),
      }));
    const { origin, localStorage, sessionStorage } = globalThis;
    return { title: globalThis.document.title, origin, local: items(localStorage), session: items(sessionStorage) };
  });
  // A blank page has no storage to read.
  const read = await within(READ_MS, reading).catch(() => undefined);
  if (read?.origin.startsWith('http')) {
    const { origin, local, session } = read;
    if (session.length) tab.sessionStorage[origin] = session;
    else delete tab.sessionStorage[origin];
    if (local.length || origins.has(origin)) origins.set(origin, { ...origins.get(origin), origin, localStorage: local });
  }
  tab.title = read?.title ?? tab.title;
  const hadInput = Boolean(tab.hadInput) || lostInput.has(page);
  return { url: page.url(), ...tab, hadInput, hadOpener: Boolean(await page.opener()) };
}

/**
 * Gives what could not be restored.
 * @param {Context} context
 * @param {{ replace: boolean, cookies: any[], deletedCookies: any[], origins: Origin[], tabs: Tab[] }} state
 *   With `replace` the login takes the place of the context's own. Otherwise it is added, without its databases.
 */
async function restore(context, state) {
  /** @type {string[]} */
  const missing = [];
  /** @param {string} what */
  const failed = what => (/** @type {unknown} */ error) => void missing.push(`${what} (${describe(error).split('\n')[0]})`);
  const [first] = context.pages();
  if (state.replace) await context.setStorageState({ cookies: [], origins: state.origins }).catch(failed('its storage'));
  for (const origin of state.origins) {
    origins.set(origin.origin, origin);
    if (!state.replace)
      await fill(first, origin.origin, 'localStorage', origin.localStorage).catch(failed(`the storage of ${origin.origin}`));
  }
  for (const { name, domain, path } of state.deletedCookies)
    await context.clearCookies({ name, domain, path }).catch(failed(`the deletion of the cookie "${name}"`));
  await context.addCookies(state.cookies).catch(async () => {
    for (const cookie of state.cookies) await context.addCookies([cookie]).catch(failed(`the cookie "${cookie.name}"`));
  });

  const pages = [first];
  while (pages.length < state.tabs.length) pages.push(await context.newPage());
  const loads = state.tabs.map(async ({ url, hadInput, sessionStorage }, index) => {
    const page = pages[index];
    await childsTab(page)?.waitForInitialized?.();
    Object.assign(tabs.get(page) ?? {}, { sessionStorage });
    for (const [origin, items] of Object.entries(sessionStorage))
      await fill(page, origin, 'sessionStorage', items).catch(failed(`the sessionStorage of ${origin}`));
    if (url && hadInput) lostInput.add(page);
    if (url) await page.goto(url, { timeout: LOAD_MS }).catch(failed(`the page ${url}`));
  });
  await Promise.all(loads);
  return missing;
}

/**
 * Replaces an origin's storage from an empty document, so that the site sees no request.
 * @param {Page} page
 * @param {string} origin
 * @param {'localStorage' | 'sessionStorage'} area
 * @param {Item[]} items
 */
async function fill(page, origin, area, items) {
  const body = '<link rel="icon" href="data:,">';
  await page.route(`${origin}/`, route => route.fulfill({ contentType: 'text/html', body }), { times: 1 });
  await page.goto(`${origin}/`, { timeout: LOAD_MS });
  await page.evaluate(
    ({ area, items }) => {
      globalThis[area].clear();
      items.forEach(({ name, value }) => globalThis[area].setItem(name, value));
    },
    { area, items },
  );
  await page.goto('about:blank');
}
