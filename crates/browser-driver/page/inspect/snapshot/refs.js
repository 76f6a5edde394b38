// Refs. A number is never given out twice. In snapshots, an element keeps its number while its role and name stay the
// same, and only those of the latest snapshot resolve. A view's ref lasts as long as its element, or
// passes to the element that the page has drawn in its place.
import { safe } from '../dom/safe.js';
import { settings } from '../settings.js';

/** @typedef {{ element: Element, number: number, role: string, name: string }} Ticket */

/** @type {WeakMap<Element, Ticket>} */
const tickets = new WeakMap();
/** @type {Ticket[]} */
let liveTickets = [];
let lastRefNumber = 0;
/** @type {Map<number, WeakRef<Element>>} */
const lasting = new Map();
/** @type {WeakMap<Element, number>} */
const lastingNumbers = new WeakMap();
let lastingSweepAt = 10_000;

/** @param {number} first */
export function startRefsAt(first) {
  lastRefNumber = Math.max(lastRefNumber, first - 1);
}

export function lastRef() {
  return lastRefNumber;
}

export function retireRefs() {
  liveTickets = [];
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 */
export function issueRef(element, role, name) {
  let ticket = tickets.get(element);
  if (ticket?.role !== role || ticket.name !== name) tickets.set(element, ticket = { element, number: ++lastRefNumber, role, name });
  liveTickets.push(ticket);
  return ticket.number;
}

/** @param {Element} element */
export function lastingRef(element) {
  if (lasting.size >= lastingSweepAt) {
    for (const [number, held] of lasting) if (!held.deref()) lasting.delete(number);
    lastingSweepAt = Math.max(lastingSweepAt, 2 * lasting.size);
  }
  lasting.set(++lastRefNumber, new WeakRef(element));
  lastingNumbers.set(element, lastRefNumber);
  return refText(lastRefNumber);
}

/**
 * The ref that the agent knows an element by, or else a new one. It lasts as long as the element.
 * @param {Element} element
 */
export function steadyRef(element) {
  const ticket = tickets.get(element);
  const number = ticket && liveTickets.includes(ticket) ? ticket.number : lastingNumbers.get(element);
  if (!number) return lastingRef(element);
  lasting.set(number, new WeakRef(element));
  return refText(number);
}

/**
 * @param {string} ref A lasting ref whose element has left the page.
 * @param {Element} element
 */
export function moveRef(ref, element) {
  lasting.set(numberIn(ref), new WeakRef(element));
  lastingNumbers.set(element, numberIn(ref));
}

/** @param {string} ref */
function numberIn(ref) {
  return Number(ref.slice(settings.refPrefix.length + 1));
}

/** @param {number} number */
export function refText(number) {
  return `${settings.refPrefix}e${number}`;
}

/**
 * A search and not an index: a snapshot issues thousands of refs, and few are ever used.
 * @param {string} ref
 */
export function elementForRef(ref) {
  const number = numberIn(ref);
  if (refText(number) !== ref) return null;
  const known = lasting.get(number)?.deref();
  // The page may have redrawn the control since the view last read it.
  if (known && !safe(known).isConnected) /** @type {any} */ (globalThis).forgeView?.followRedraws();
  const element = lasting.get(number)?.deref() ?? liveTickets.find(ticket => ticket.number === number)?.element;
  return element && safe(element).isConnected && safe(element).ownerDocument === document ? element : null;
}
