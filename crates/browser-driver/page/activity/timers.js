// Timers, animation frames and idle callbacks.
import { beginWork, endWork, ledger, native, resume, wrap } from './ledger.js';

/** A script that will run by itself this soon may be moving things. */
const RESTLESS_MS = 100;

/** @typedef {Map<number, import('./ledger.js').Work>} Scheduled */

/** @type {Scheduled} */
const timeouts = new Map();
/** @type {Scheduled} */
const animationFrames = new Map();

/**
 * @param {Scheduled} scheduled
 * @param {string} name
 * @param {(args: any[]) => number} delayOf
 */
function watchScheduler(scheduled, name, delayOf) {
  wrap(window, name, (call, args) => {
    const callback = args[0];
    if (typeof callback !== 'function') return call(args);
    const delay = delayOf(args);
    const work = beginWork('timer', delay);
    /** @this {unknown} @param {...unknown} passed */
    args[0] = function (...passed) {
      resume(work.cause);
      try {
        return native.apply(callback, this, passed);
      } finally {
        if (name === 'setInterval') {
          work.at = native.now() + delay;
          ledger.onEnd?.(work);
        } else {
          scheduled.delete(id);
          endWork(work);
        }
      }
    };
    const id = call(args);
    scheduled.set(id, work);
    return id;
  });
}

/**
 * @param {Scheduled} scheduled
 * @param {string} name
 */
function watchCanceller(scheduled, name) {
  wrap(window, name, (call, args) => {
    endWork(scheduled.get(args[0]));
    scheduled.delete(args[0]);
    return call(args);
  });
}

export function watchTimers() {
  /** @param {any[]} args */
  const secondArgument = (args) => (typeof args[1] === 'object' ? 0 : Math.max(0, Number(args[1]) || 0));
  /** @type {Scheduled} */
  const idleCallbacks = new Map();
  for (const name of ['setTimeout', 'setInterval']) watchScheduler(timeouts, name, secondArgument);
  for (const name of ['clearTimeout', 'clearInterval']) watchCanceller(timeouts, name);
  watchScheduler(animationFrames, 'requestAnimationFrame', () => 0);
  watchCanceller(animationFrames, 'cancelAnimationFrame');
  watchScheduler(idleCallbacks, 'requestIdleCallback', () => 0);
  watchCanceller(idleCallbacks, 'cancelIdleCallback');
}

/** Whether no script is about to run by itself. */
export function timersAreCalm() {
  const soon = native.now() + RESTLESS_MS;
  for (const work of timeouts.values()) if (work.at < soon) return false;
  return animationFrames.size === 0;
}
