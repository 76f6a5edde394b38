// A tab behind another one is not drawn: its animation frames crawl, captures hang, and clicks miss cross-site frames.
// A screencast keeps it drawn. Ours is tiny and its frames are never acknowledged, so almost none is encoded.
// A session has one screencast, so ours makes way while forge-mcp wants a real one.

const TINY = { format: 'jpeg', quality: 0, maxWidth: 16, maxHeight: 16 };
const MAX_ATTEMPTS = 100;
const RETRY_MS = 100;

/**
 * The tabs whose screencast is forge-mcp's.
 * @type {Set<number>}
 */
const watched = new Set();

/**
 * Resolves once the tab is drawn, or cannot be.
 * @param {number} tabId
 */
export async function keepDrawing(tabId) {
  watched.delete(tabId);
  for (let attempt = 0; attempt < MAX_ATTEMPTS && !watched.has(tabId); attempt++) {
    const refusal = await chrome.debugger.sendCommand({ tabId }, 'Page.startScreencast', TINY).then(() => '', String);
    // The browser says this while the tab is between two documents.
    if (!refusal.includes('active page')) return;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * Sends a command to a tab.
 * @param {number} tabId
 * @param {string} method
 * @param {Record<string, unknown>} params
 */
export function sendToTab(tabId, method, params) {
  if (method === 'Page.startScreencast') {
    chrome.debugger.sendCommand({ tabId }, 'Page.stopScreencast').then(
      () => watched.add(tabId),
      () => {},
    );
  }
  const reply = chrome.debugger.sendCommand({ tabId }, method, params);
  if (method === 'Page.stopScreencast') keepDrawing(tabId);
  return reply;
}

/**
 * Whether an event comes of our own screencast.
 * @param {number} tabId
 * @param {string} method
 */
export function isOwnEvent(tabId, method) {
  const isScreencast = method === 'Page.screencastFrame' || method === 'Page.screencastVisibilityChanged';
  return isScreencast && !watched.has(tabId);
}
