// The inspecting bundle of this frame, which resolves selectors and refs. The driver loads it before this one.

/** @returns {typeof import('../inspect/index.js').api} */
export function inspector() {
  return /** @type {any} */ (globalThis).forgeInspect;
}

/**
 * The one element that a selector matches.
 * @param {string} selector
 */
export function selected(selector) {
  const element = inspector().element({ selector, strict: true });
  if (!element) throw new Error(`Selector "${selector}" does not match any element`);
  return element;
}
