// The page can change between aiming and the arrival of the input. The guard checks the first real event of the
// gesture, and keeps the whole gesture from the page if it would land on something else. It also notes what has arrived.
import { safe } from '../dom/safe.js';
import { obstruction } from './hit.js';
/** @import { Wait } from './subject.js' */

const GUARDED_EVENTS = {
  click: ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'],
  hover: ['mousemove'],
};
/**
 * The page's listeners can stop the real events before ours. The tracker's listeners run first, and it forwards them.
 */
const SIGNS = {
  move: ['pointermove', 'mousemove', 'forge-mcp:pointermove'],
  press: ['pointerdown', 'mousedown', 'forge-mcp:pointerdown'],
};

/** A driver that went away must not leave a person unable to click. */
const GUARD_LIFETIME_MS = 3000;

/**
 * @typedef {object} Guard
 * @property {'click' | 'hover'} gesture
 * @property {AbortController} listeners
 * @property {Set<string>} arrived
 * @property {Wait | null} swallowed Why the gesture was kept from the page.
 * @property {() => boolean} wasReplaced True if the page replaced the element between press and release, and no click came.
 */

/** @type {Guard | null} */
let currentGuard = null;

export function removeGuard() {
  currentGuard?.listeners.abort();
  currentGuard = null;
}

/**
 * Tells what became of the input. The guard is removed after the last input of its gesture.
 * @param {{ input: 'move' | 'press' }} options
 */
export function releaseGuard({ input }) {
  const guard = currentGuard;
  if (guard?.gesture === 'hover' || input === 'press') removeGuard();
  return { arrived: !!guard?.arrived.has(input), wasReplaced: !!guard?.wasReplaced(), ...guard?.swallowed };
}

/**
 * An element that only goes on a press, as the option of a list does, has done its work. One that is replaced by its like
 * has lost its click.
 * @param {Element} target
 * @param {AddEventListenerOptions} options
 */
function watchForReplacement(target, options) {
  let isLost = false;
  addEventListener('pointerup', event => {
    const [under] = event.composedPath();
    const twin = !safe(target).isConnected && under instanceof Element && safe(under).closest(safe(target).localName);
    isLost = event.button === 0 && !!twin && safe(twin).textContent === safe(target).textContent;
  }, options);
  addEventListener('click', event => (isLost &&= !event.composedPath().some(it => it instanceof Element && safe(it).localName === safe(target).localName)), options);
  return () => isLost;
}

/**
 * @param {Element} target
 * @param {'click' | 'hover'} gesture
 * @param {boolean} isOpaque whether input at that point goes where no listener of this document can see it
 */
export function postGuard(target, gesture, isOpaque) {
  removeGuard();
  /** @type {Guard} */
  const guard = currentGuard = { gesture, listeners: new AbortController(), arrived: new Set(), swallowed: null, wasReplaced: () => false };
  const options = { capture: true, passive: false, signal: guard.listeners.signal };
  if (gesture === 'click') guard.wasReplaced = watchForReplacement(target, options);
  for (const [input, types] of Object.entries(SIGNS)) {
    if (isOpaque) guard.arrived.add(input);
    /** @param {Event} event */
    const note = event => (event.isTrusted || event.type.startsWith('forge-mcp:')) && guard.arrived.add(input);
    for (const type of types) addEventListener(type, note, options);
  }
  let guardsUntil = performance.now() + GUARD_LIFETIME_MS;
  /** @param {Event} event */
  const check = event => {
    if (!event.isTrusted || !(event instanceof MouseEvent) || event.timeStamp > guardsUntil) return;
    guard.swallowed ??= obstruction(target, { x: event.clientX, y: event.clientY });
    if (guard.swallowed) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else {
      guardsUntil = 0;
    }
  };
  for (const type of GUARDED_EVENTS[gesture]) addEventListener(type, check, options);
}
