// The page can change between aiming and the arrival of the input. The guard checks the first real
// event of the gesture, and keeps the whole gesture from the page if it would land on something else.
import { obstruction } from './hit.js';

const GUARDED_EVENTS = {
  click: ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'],
  hover: ['mousemove'],
};

/** A driver that went away must not leave a person unable to click. */
const GUARD_LIFETIME_MS = 3000;

/** @type {{ lift: () => void, swallowed: string | null } | null} */
let currentGuard = null;

/** Removes the guard, and returns why it swallowed the gesture if it did. */
export function releaseGuard() {
  const guard = currentGuard;
  currentGuard = null;
  guard?.lift();
  return guard?.swallowed ?? null;
}

/**
 * @param {Element} target
 * @param {'click' | 'hover'} gesture
 */
export function postGuard(target, gesture) {
  releaseGuard();
  const listeners = new AbortController();
  const timer = setTimeout(() => listeners.abort(), GUARD_LIFETIME_MS);
  const guard = currentGuard = {
    swallowed: /** @type {string | null} */ (null),
    lift() {
      clearTimeout(timer);
      listeners.abort();
    },
  };
  /** @param {Event} event */
  const check = event => {
    if (!event.isTrusted || !(event instanceof MouseEvent)) return;
    guard.swallowed ??= obstruction(target, { x: event.clientX, y: event.clientY });
    if (!guard.swallowed) return guard.lift();
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of GUARDED_EVENTS[gesture]) addEventListener(type, check, { capture: true, passive: false, signal: listeners.signal });
}
