// Observes the page's calls to built-ins, in ways that leave their behaviour, source text and stack traces alone.
import { bare, harmless, native, unbound, withOwnMethods } from './builtins.js';

/** The driver gives the script this address. */
const OWN_FRAMES = /\n.*forge-mcp:page.*/g;
const NATIVE_SOURCE = /\[native code\]\s*\}\s*$/;
const replaceIn = unbound(RegExp.prototype[Symbol.replace]);

/** @type {WeakMap<object, Function>} the built-in behind each proxy */
const originals = withOwnMethods(new WeakMap());

/**
 * Calls a built-in for the page. The stack of an error that it throws shows none of our frames.
 * @param {(target: any, a: any, b: any) => any} invoke
 * @param {Function} target
 * @param {unknown} a
 * @param {unknown} b
 */
function relay(invoke, target, a, b) {
  try {
    return invoke(target, a, b);
  } catch (error) {
    dropOwnFrames(error);
    throw error;
  }
}

const embedder = /** @type {any} */ (window.parent);
const tellEmbedder = harmless(() => embedder.__forgeMcp.expectMore());

const dropOwnFrames = harmless((error) => {
  if (native.getOwnPropertyDescriptor(error, 'stack')) error.stack = replaceIn(OWN_FRAMES, error.stack, '');
});

/**
 * Traps that call `hook` just before each call of a function. V8 looks a trap up for every call, finds none here, and
 * then calls the function itself. So no frame of ours is on the stack while it runs.
 * @param {() => unknown} hook
 * @returns {ProxyHandler<any>}
 */
export function beforeEachCall(hook) {
  const run = harmless(hook);
  return bare({
    get apply() {
      return run();
    },
    get construct() {
      return run();
    },
  });
}

/** @param {unknown} value */
export function isBuiltIn(value) {
  return typeof value === 'function' && !!native.test(NATIVE_SOURCE, native.sourceOf(value));
}

/** Puts a proxy in the place of a built-in method, getter or class. One that is missing, or is the page's own, is left. */
const replaceBuiltIn = harmless((owner, name, traps) => {
  const property = bare(native.getOwnPropertyDescriptor(owner, name) ?? {});
  const part = property.get ? 'get' : 'value';
  const original = property[part];
  if (!isBuiltIn(original)) return;
  const proxy = new native.Proxy(original, bare(traps));
  originals.set(proxy, originals.get(original) ?? original);
  property[part] = proxy;
  native.defineProperty(owner, name, property);
  if (original.prototype) native.defineProperty(original.prototype, 'constructor', bare({ value: proxy }));
});

/**
 * The least disturbing hook, for a call whose arguments do not matter.
 * @param {unknown} owner
 * @param {string} name
 * @param {() => unknown} hook
 */
export function notice(owner, name, hook) {
  replaceBuiltIn(owner, name, beforeEachCall(hook));
}

/**
 * @param {unknown} owner
 * @param {string} name
 * @param {(self: any, args: any[], result: any) => unknown} after
 * @param {(self: any, args: any[]) => unknown} [before] may change the arguments
 */
export function intercept(owner, name, after, before = () => {}) {
  const start = harmless(before);
  const finish = harmless(after);
  /** @type {ProxyHandler<any>['apply']} */
  const call = (target, self, args) => {
    start(self, args);
    const result = relay(native.apply, target, self, args);
    finish(self, args, result);
    return result;
  };
  /** @type {ProxyHandler<any>} */
  const traps = {
    // Once this frame is removed, the browser drops every callback that a function of it passes on.
    get apply() {
      return window.top ? call : tellEmbedder();
    },
    construct(target, args, subclass) {
      const result = relay(native.construct, target, args, subclass);
      finish(undefined, args, result);
      return result;
    },
  };
  replaceBuiltIn(owner, name, traps);
}

/** A proxy prints without a name, and libraries tell built-ins from polyfills by how they print. */
export function keepSourceTexts() {
  /** @type {ProxyHandler<any>} */
  const traps = { apply: (target, self, args) => relay(native.apply, target, originals.get(self) ?? self, args) };
  replaceBuiltIn(Function.prototype, 'toString', traps);
}
