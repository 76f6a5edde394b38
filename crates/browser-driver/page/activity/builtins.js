// The built-ins that the tracker uses, taken before any script of the page can replace, shadow or delete them.
// Code that runs later touches no global and no prototype but through these. That rules out spreading and `for…of` too.

const { apply, construct, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys, setPrototypeOf } = Reflect;

/**
 * A method as a function that takes its receiver first.
 * @param {any} method
 * @returns {(self: unknown, ...args: unknown[]) => any}
 */
export function unbound(method) {
  return (self, ...args) => apply(method, self, args);
}

/**
 * @param {object} prototype
 * @param {string} name
 */
export function getterOf(prototype, name) {
  return unbound(getOwnPropertyDescriptor(prototype, name)?.get);
}

/**
 * A collection that has its own copy of each method.
 * @template {object} T
 * @param {T} collection
 */
export function withOwnMethods(collection) {
  const prototype = /** @type {object} */ (getPrototypeOf(collection));
  const copy = { __proto__: null };
  for (const key of ownKeys(prototype)) defineProperty(copy, key, getOwnPropertyDescriptor(prototype, key) ?? {});
  setPrototypeOf(collection, copy);
  return collection;
}

/**
 * An object that inherits nothing, whatever the page adds to `Object.prototype`.
 * @template {object} T
 * @param {T} object
 */
export function bare(object) {
  setPrototypeOf(object, null);
  return object;
}

const pageScheduler = /** @type {any} */ (window).scheduler;

export const native = {
  apply,
  construct,
  defineProperty,
  getOwnPropertyDescriptor,
  max: Math.max,
  min: Math.min,
  test: unbound(RegExp.prototype.exec),
  inherits: unbound(Object.prototype.isPrototypeOf),
  sourceOf: unbound(Function.prototype.toString),
  listen: unbound(EventTarget.prototype.addEventListener),
  dispatch: unbound(EventTarget.prototype.dispatchEvent),
  setTimeout: window.setTimeout.bind(window),
  clearTimeout: window.clearTimeout.bind(window),
  requestAnimationFrame: window.requestAnimationFrame.bind(window),
  queueMicrotask: window.queueMicrotask.bind(window),
  postTask: pageScheduler?.postTask.bind(pageScheduler),
  now: performance.now.bind(performance),
  Event,
  Promise,
  Proxy,
  WeakRef,
};

const matchMediaHere = window.matchMedia.bind(window);
const mediaMatches = getterOf(MediaQueryList.prototype, 'matches');

/** In a sandboxed frame, or with JavaScript off, no timer or listener of this world is ever called. */
export function canRunScripts() {
  return !mediaMatches(matchMediaHere('(scripting: none)'));
}

/**
 * Runs code of ours within a call or an event of the page, which must never see it fail.
 * @param {(...args: any[]) => unknown} step
 * @returns {(...args: any[]) => undefined}
 */
export function harmless(step) {
  return (...args) => {
    try {
      apply(step, undefined, args);
    } catch {
      // At worst one piece of work goes unseen.
    }
  };
}
