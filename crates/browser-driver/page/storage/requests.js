// Promises over IndexedDB's events.
import { after } from '../delay.js';

/** How long a database may be held by the page before we give up on it. */
export const BLOCKED_MS = 1000;

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
export function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.addEventListener('success', () => resolve(request.result));
    request.addEventListener('error', () => reject(request.error));
  });
}

/**
 * Rejects if `promise` is still pending after `ms`. IndexedDB cannot cancel a request, so the work goes on.
 * @template T
 * @param {Promise<T>} promise
 * @param {number} ms
 * @returns {Promise<T>}
 */
export function unlessBlocked(promise, ms) {
  return new Promise((resolve, reject) => {
    const cancel = after(ms, () => reject(new Error('blocked by a page that is using it')));
    promise.then(resolve, reject).finally(cancel);
  });
}
