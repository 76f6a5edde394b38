// The work that the page has pending, and whether an answer waits for it.
//
// Actions are numbered. Work is stamped with the number of whatever was running when it began, and passes its stamp on
// to the work that it starts in turn. The work of the current action is always waited for. Older work is waited for
// until it has shown itself to be a loop that changes nothing new.
import { bare, native, withOwnMethods } from './builtins.js';
import { QUICK_ROUND_MS, clockDelays, noteRound } from './clocks.js';

/**
 * @typedef {object} Work
 * @property {'timer' | 'reply'} kind a reply is anything else that ends by itself, sooner or later
 * @property {number} at when a timer is due, or when a reply was asked for
 * @property {number} delay
 * @property {boolean} isUnprompted whether it, or the work that it descends from, has run between two actions
 * @property {unknown} callback what it runs, if that is known
 * @property {number} cause the number of the action that it descends from
 * @property {number} triggersSeen the count of triggers when the work before it ran
 * @property {number} idleSteps how many steps its chain has taken since that trigger
 */

/** After this many steps that changed nothing, a chain of older work is a loop. So is a callback that repeats itself. */
const LOOP_STEPS = 4;
/** How many promise steps after a callback still count as that callback. */
const MICROTASK_DEPTH = 24;

export const ledger = {
  action: 1,
  /** Counts what may give older work something to do: an action, a response, a change to the document. */
  triggers: 0,
  /** Whether anybody waits, so that causes are worth following. A new document is the work of the action before it. */
  watching: true,
  /** False from when an action has settled until the next one begins. */
  isActing: true,
  /** Whether the action has brought text to a node that was not changing anyway, and whether it has sent a write. */
  hasEffect: false,
  hasWritten: false,
  /** @type {Set<Work>} */
  pending: withOwnMethods(new Set()),
  /** @type {(() => void) | undefined} */
  onProgress: undefined,
  /** @type {Work | undefined} older work that is running now */
  running: undefined,
};

/**
 * A clock's next round may be what shows the action's effect, unless that is there already. A poll may show a write's.
 * @param {Work} work
 * @param {number} start When the wait began.
 */
export function isAwaited(work, start) {
  if (work.cause === ledger.action) return true;
  const isClock = work.isUnprompted && clockDelays.has(work.delay);
  if (isClock && ledger.hasEffect && !ledger.hasWritten && work.at > start + QUICK_ROUND_MS) return false;
  return work.triggersSeen !== ledger.triggers || work.idleSteps < LOOP_STEPS;
}

/** Whether what happens now is known not to come from the current action. */
export function isOutsideAction() {
  return !ledger.isActing || (!!ledger.running && ledger.running.cause !== ledger.action);
}

/**
 * @param {Work['kind']} kind
 * @param {number} [delay]
 * @param {unknown} [callback]
 * @returns {Work}
 */
export function beginWork(kind, delay = 0, callback = undefined) {
  const { running, action: cause } = ledger;
  const at = native.now() + delay;
  const isUnprompted = !ledger.isActing || !!running?.isUnprompted;
  const work = bare({ kind, at, delay, isUnprompted, callback, cause, triggersSeen: 0, idleSteps: 0 });
  if (running) {
    work.cause = running.cause;
    work.triggersSeen = running.triggersSeen;
    work.idleSteps = running.idleSteps + (callback && callback === running.callback ? LOOP_STEPS : 1);
  }
  // Some replies never come, so they are only kept while the next action is sure to clear them away.
  if (kind === 'timer' || ledger.watching) ledger.pending.add(work);
  return work;
}

/** @param {Work | undefined} work */
export function endWork(work) {
  if (work && ledger.pending.delete(work)) ledger.onProgress?.();
}

/**
 * Notes that an interval has fired, and will again.
 * @param {Work} work
 */
export function repeatWork(work) {
  work.at = native.now() + work.delay;
  work.triggersSeen = ledger.triggers;
  work.idleSteps = LOOP_STEPS;
  ledger.onProgress?.();
}

/**
 * Makes `work` the parent of what the running task, and the promise steps that follow it, begin.
 * @param {Work} work
 */
export function resume(work) {
  ledger.running = undefined;
  work.isUnprompted ||= !ledger.isActing;
  if (work.isUnprompted) noteRound(work.delay);
  if (!ledger.watching || work.cause === ledger.action) return;
  const idleSteps = work.triggersSeen === ledger.triggers ? work.idleSteps : 0;
  const running = (ledger.running = { ...work, triggersSeen: ledger.triggers, idleSteps });
  let steps = MICROTASK_DEPTH;
  const step = () => {
    if (ledger.running !== running) return;
    if (steps-- > 0) native.queueMicrotask(step);
    else ledger.running = undefined;
  };
  native.queueMicrotask(step);
}

export function forgetReplies() {
  ledger.pending.forEach((work) => work.kind === 'reply' && ledger.pending.delete(work));
}
