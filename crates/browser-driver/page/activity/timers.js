// Timers, animation frames and idle callbacks.
import { harmless, native, withOwnMethods } from './builtins.js';
import { beforeEachCall, intercept } from './hooks.js';
import { beginWork, endWork, ledger, repeatWork, resume } from './ledger.js';
/** @import { Work } from './ledger.js' */

/** A script that will run by itself this soon may be moving things. */
const RESTLESS_MS = 100;
const OUR_FUNCTIONS = Function.prototype;

/** @typedef {Map<number, Work>} Scheduled by the id that the page was given */

/** @type {(() => void)[]} For each kind of timer, what cancels all that are scheduled. */
const cancellers = [];
let areCancelled = false;

/** @returns {Scheduled} */
const newSchedule = () => withOwnMethods(new Map());
/** @param {unknown} self */
const isForThisWindow = (self) => (self ?? window) === window;

/**
 * @param {Scheduled} scheduled
 * @param {string} name
 */
function watchScheduler(scheduled, name) {
  /** @type {{ work: Work, id: number } | undefined} the call that is under way */
  let entry;
  /** @type {(self: unknown, args: any[]) => void} */
  const prepare = (self, args) => {
    entry = undefined;
    const callback = args[0];
    const delay = typeof args[1] === 'object' ? 0 : native.max(0, args[1] | 0);
    // Libraries borrow a frame's timers for their own window, to be sure of unpatched ones.
    if (!isForThisWindow(self)) return /** @type {any} */ (self).__forgeMcp.expectMore();
    if (!args.length) return;
    const own = (entry = { work: beginWork('timer', delay, callback), id: 0 });
    // The built-in may still refuse the call.
    ledger.pending.delete(own.work);
    const finish = () => {
      scheduled.delete(own.id);
      endWork(own.work);
    };
    if (typeof callback === 'function' && native.inherits(OUR_FUNCTIONS, callback)) {
      const onRun = () => {
        resume(own.work);
        if (name === 'setInterval') repeatWork(own.work);
        else finish();
      };
      args[0] = new native.Proxy(callback, beforeEachCall(onRun));
    } else {
      // Source text cannot be wrapped, and another frame's function has to stay that frame's.
      native.queueMicrotask(() => native.setTimeout(harmless(finish), delay));
    }
  };
  /** @type {(self: unknown, args: unknown[], id: number) => void} */
  const record = (_self, _args, id) => {
    if (!entry) return;
    entry.id = id;
    scheduled.set(id, entry.work);
    ledger.pending.add(entry.work);
    entry = undefined;
    if (areCancelled) cancelTimers();
  };
  intercept(window, name, record, prepare);
}

/**
 * @param {Scheduled} scheduled
 * @param {string} name
 */
function watchCanceller(scheduled, name) {
  const cancel = /** @type {any} */ (window)[name]?.bind(window);
  /** @param {number} id */
  const forget = (id) => {
    endWork(scheduled.get(id));
    scheduled.delete(id);
  };
  cancellers.push(() => scheduled.forEach((_work, id) => (cancel(id), forget(id))));
  intercept(window, name, (self, args) => isForThisWindow(self) && typeof args[0] !== 'object' && forget(+args[0]));
}

/** Cancels the page's timers, and all that it sets from now on. */
export function cancelTimers() {
  areCancelled = true;
  for (let index = 0; index < cancellers.length; index++) cancellers[index]();
}

export function watchTimers() {
  const timeouts = newSchedule();
  for (const name of ['setTimeout', 'setInterval']) watchScheduler(timeouts, name);
  for (const name of ['clearTimeout', 'clearInterval']) watchCanceller(timeouts, name);
  for (const kind of ['AnimationFrame', 'IdleCallback']) {
    const scheduled = newSchedule();
    watchScheduler(scheduled, `request${kind}`);
    watchCanceller(scheduled, `cancel${kind}`);
  }
}

/** Whether no script is about to run by itself. */
export function timersAreCalm() {
  const soon = native.now() + RESTLESS_MS;
  let isCalm = true;
  ledger.pending.forEach((work) => (isCalm &&= work.kind !== 'timer' || work.at >= soon));
  return isCalm;
}
