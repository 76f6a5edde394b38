// A timer for the isolated world. `setTimeout` never fires in a document that cannot run scripts, but a posted task does.

/**
 * @param {number} milliseconds
 * @param {() => void} callback
 * @returns {() => void} cancels it
 */
export function after(milliseconds, callback) {
  let isWanted = true;
  const { scheduler } = /** @type {any} */ (globalThis);
  scheduler.postTask(() => isWanted && callback(), { delay: Math.max(0, Math.ceil(milliseconds)) });
  return () => (isWanted = false);
}

/**
 * Resolves with the next frame. Frames stop in a tab that is not drawn, so a timer stands in for one.
 * @param {number} limit
 * @returns {Promise<void>}
 */
export function nextFrame(limit) {
  return new Promise(resolve => {
    requestAnimationFrame(() => resolve());
    after(limit, resolve);
  });
}
