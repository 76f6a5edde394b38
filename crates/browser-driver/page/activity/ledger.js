// The work that the page has pending, and which action caused each piece.
//
// Actions are numbered. Work is stamped with the number of whatever was running when it began, and passes its stamp on
// to the work that it starts in turn. So a poll that predates an action keeps its old stamp, and is never waited for.

/**
 * @typedef {object} Work
 * @property {number} cause the number of the action that it descends from
 * @property {'timer' | 'request' | 'reply'} kind a reply is anything else that ends by itself, sooner or later
 * @property {number} at when a timer is due, or when other work began
 */

/** Taken before any script of the page can replace them. */
export const native = {
  setTimeout: window.setTimeout.bind(window),
  clearTimeout: window.clearTimeout.bind(window),
  requestAnimationFrame: window.requestAnimationFrame.bind(window),
  queueMicrotask: window.queueMicrotask.bind(window),
  now: performance.now.bind(performance),
  apply: Reflect.apply,
  then: Promise.prototype.then,
  listen: EventTarget.prototype.addEventListener,
  Promise,
  Proxy,
};

/** How many promise steps after a callback still count as that callback. */
const MICROTASK_DEPTH = 24;

export const ledger = {
  action: 1,
  /** Whether anybody waits, so that causes are worth following. A new document is the work of the action before it. */
  watching: true,
  /** @type {Set<Work>} */
  pending: new Set(),
  /** @type {((work: Work) => void) | undefined} */
  onEnd: undefined,
  /** @type {WeakMap<object, number>} the action that last used a request, socket or worker */
  owners: new WeakMap(),
  /** @type {{ cause: number } | undefined} */
  running: undefined,
};

/** The number of the action that the running code descends from. */
export function currentCause() {
  if (ledger.running) return ledger.running.cause;
  const source = window.event?.target;
  if (source && ledger.owners.has(source)) return ledger.owners.get(source) ?? 0;
  // What a stream delivers unasked is nobody's action.
  return source instanceof WebSocket || source instanceof EventSource ? 0 : ledger.action;
}

/**
 * Makes `cause` the current one until the running task and the promise steps that follow it are over.
 * @param {number} cause
 */
export function resume(cause) {
  ledger.running = undefined;
  if (!ledger.watching || cause === ledger.action) return;
  const running = (ledger.running = { cause });
  let steps = MICROTASK_DEPTH;
  const step = () => {
    if (ledger.running !== running) return;
    if (steps-- > 0) native.queueMicrotask(step);
    else ledger.running = undefined;
  };
  native.queueMicrotask(step);
}

/**
 * @param {Work['kind']} kind
 * @param {number} [delay]
 * @returns {Work}
 */
export function beginWork(kind, delay = 0) {
  const work = { cause: currentCause(), kind, at: native.now() + delay };
  if (work.cause === ledger.action && ledger.watching) {
    ledger.pending.add(work);
  }
  return work;
}

/** @param {Work | undefined} work */
export function endWork(work) {
  if (work && ledger.pending.delete(work)) ledger.onEnd?.(work);
}

/**
 * Routes calls of a built-in method through `handler`. A proxy keeps the method's name, length and source text.
 * @param {any} owner
 * @param {string} name
 * @param {(call: (args: any[]) => any, args: any[], self: any) => any} handler
 */
export function wrap(owner, name, handler) {
  if (typeof owner?.[name] !== 'function') return;
  owner[name] = new native.Proxy(owner[name], {
    apply: (method, self, args) => handler((passed) => native.apply(method, self, passed), args, self),
  });
}
