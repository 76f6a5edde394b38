// What the person has prepared and not yet sent. It outlasts a reload, and ends with their browser's tab.

/** @typedef {{ words?: string, tab?: string, marks?: import('./marks.js').DrawnMark[] }} Draft */

/**
 * @param {string} subject the id of a hand-off or a session
 * @returns {Draft}
 */
export const draftOf = (subject) => JSON.parse(sessionStorage.getItem(subject) ?? '{}');

/**
 * @param {string} subject
 * @param {Draft} changes
 */
export function editDraft(subject, changes) {
  sessionStorage.setItem(subject, JSON.stringify({ ...draftOf(subject), ...changes }));
}

/** @param {string} subject */
export function dropDraft(subject) {
  sessionStorage.removeItem(subject);
}
