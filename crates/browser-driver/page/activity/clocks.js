// Learns which nodes change by themselves, as a clock or a polled list does, and the timers that drive them.
import { bare, native, withOwnMethods } from './builtins.js';

/** What changes less often than this is no clock. */
const SLOWEST_CLOCK_MS = 2500;
/** A timer with a shorter period costs too little to be worth passing over. */
export const QUICK_ROUND_MS = 30;
/** One round may change a node several times within this time. */
const SAME_ROUND_MS = 2;
/** A change that comes sooner than this share of a timer's delay after the last one is not that timer's. */
const LEAST_SHARE_OF_DELAY = 0.8;

/** @type {WeakMap<Node, { at: number, gap: number, action: number, wasTicking: boolean }>} */
const histories = withOwnMethods(new WeakMap());
/** @type {Set<number>} The delays of the timers after which such a node has changed. */
export const clockDelays = withOwnMethods(new Set());
let lastDelay = 0;
/** When the current action began, or when the document was last watched before that. */
let seenUntil = 0;

/**
 * Sets the moment up to which a node has to have been changing, if the current action is to take it for a clock.
 * @param {number} time
 */
export function judgeClocksAt(time) {
  seenUntil = time;
}

/** @param {number} delay That of a timer which no action has started, and which fires now. */
export function noteRound(delay) {
  if (delay > QUICK_ROUND_MS) lastDelay = delay;
}

/**
 * Notes a change of a node, and tells whether the node was changing by itself right up to the action.
 * @param {Node} node
 * @param {number} action
 * @param {boolean} isUnprompted True if the change is known not to come from the action.
 */
export function wasTicking(node, action, isUnprompted) {
  const history = histories.get(node) ?? bare({ at: -Infinity, gap: Infinity, action, wasTicking: false });
  if (history.action !== action) {
    history.action = action;
    history.wasTicking = history.gap <= SLOWEST_CLOCK_MS && seenUntil - history.at <= 2 * (history.gap + QUICK_ROUND_MS);
  }
  const gap = native.now() - history.at;
  if ((isUnprompted || history.wasTicking) && gap > SAME_ROUND_MS) {
    history.at = native.now();
    history.gap = gap;
    histories.set(node, history);
    if (lastDelay && gap > lastDelay * LEAST_SHARE_OF_DELAY && gap <= SLOWEST_CLOCK_MS) clockDelays.add(lastDelay);
  }
  return history.wasTicking;
}
