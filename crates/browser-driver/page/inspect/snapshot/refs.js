// Refs. An element keeps its number while its role and name stay the same, a number is never given
// out twice, and only those of the latest snapshot resolve.
import { safe } from '../dom/safe.js';
import { settings } from '../settings.js';

/** @typedef {{ element: Element, number: number, role: string, name: string }} Ticket */

/** @type {WeakMap<Element, Ticket>} */
const tickets = new WeakMap();
/** @type {Ticket[]} */
let liveTickets = [];
let lastRefNumber = 0;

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

/** @param {number} number */
export function refText(number) {
  return `${settings.refPrefix}e${number}`;
}

/**
 * A search and not an index: a snapshot issues thousands of refs, and few are ever used.
 * @param {string} ref
 */
export function elementForRef(ref) {
  const number = Number(ref.slice(settings.refPrefix.length + 1));
  const element = refText(number) === ref ? liveTickets.find(ticket => ticket.number === number)?.element : undefined;
  return element && safe(element).isConnected && safe(element).ownerDocument === document ? element : null;
}
