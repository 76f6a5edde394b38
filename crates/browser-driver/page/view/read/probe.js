// Asks the tracker in the page's own world (`activity/probe.js`) about listeners and closed shadow trees.
import { safe } from '../../inspect/dom/safe.js';

/** What an element listens for, as the tracker's bits. */
export const LISTENS = { press: 1, drop: 2, wheel: 4, hover: 8 };

/** @type {WeakMap<EventTarget, number>} */
const listenerBits = new WeakMap();
/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();

/** @param {Event} event */
function onListens(event) {
  if (event instanceof UIEvent) listenerBits.set(event.composedPath()[0], event.detail);
}

/** @param {Event} event */
function onClosedTree(event) {
  const root = event instanceof SubmitEvent && event.submitter && safe(event.submitter).getRootNode();
  if (root instanceof ShadowRoot) closedRoots.set(root.host, root);
}

/**
 * Learns about an element and all that is under it.
 * @param {Element} element
 */
export function probe(element) {
  // The listeners are added each time, since `document.open()` removes them.
  addEventListener('forge-mcp:listens', onListens, true);
  addEventListener('forge-mcp:closed', onClosedTree, true);
  safe(element).dispatchEvent(new Event('forge-mcp:probe', { composed: true }));
}

/**
 * @param {Element} element
 * @param {number} bits Any of `LISTENS`.
 */
export function listensFor(element, bits) {
  return ((listenerBits.get(element) ?? 0) & bits) !== 0;
}

/** @param {Element} host */
export function closedRootOf(host) {
  return closedRoots.get(host) ?? null;
}
