// String helpers with no DOM use.

/** Stands in for a password, and does not give its length away. */
export const PASSWORD_MASK = '********';

const UNTIDY = /[^\S ]| {2}|^ | $|[\u200b\u00ad]/;

/**
 * Collapses white space, and drops zero-width spaces and soft hyphens.
 * @param {string} text
 */
export function tidy(text) {
  return UNTIDY.test(text) ? text.replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' ').trim() : text;
}

/**
 * As `tidy`, but inner no-break spaces stay, as accname's "flat string" asks.
 * @param {string} text
 */
export function flatString(text) {
  return text.replace(/[\u200b\u00ad]/g, '').replace(/[^\S\u00a0]+/g, ' ').trim();
}

/**
 * Cuts to `limit` code points, the ellipsis included.
 * @param {string} text
 * @param {number} limit
 */
export function ellipsize(text, limit) {
  const points = [...text.slice(0, 2 * limit + 2)];
  return points.length > limit ? `${points.slice(0, limit - 1).join('')}…` : text;
}

/**
 * A set from a list that is separated by white space.
 * @param {string} list
 */
export function wordSet(list) {
  return new Set(list.trim().split(/\s+/));
}

/**
 * Tests from the start every time, whatever a `g` or `y` flag has left behind.
 * @param {RegExp} pattern
 * @param {string} text
 */
export function patternFinds(pattern, text) {
  return text.search(pattern) >= 0;
}

/** @param {string} text */
export function escapePattern(text) {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

/** Where an id passes from one class of character to another. */
const ID_SEAMS = /[a-z](?=[^a-z])|[A-Z](?=[^A-Za-z])|\d(?=\D)|[^A-Za-z\d](?=[A-Za-z\d])/g;

/**
 * Whether an id looks generated, so that it may differ on the next load.
 * @param {string} id
 */
export function isMadeUp(id) {
  return 4 * (id.replace(/[-_]/g, '').match(ID_SEAMS)?.length ?? 0) >= id.length;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
