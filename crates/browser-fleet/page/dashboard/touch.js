// One finger on the picture. A tap clicks, a swipe scrolls, and a finger that rests first drags, as for a slider.
import { find } from './dom.js';
import { pointIn } from './pictures.js';
import { act, relay } from './tabs.js';
import { isPinching, pan, scale } from './zoom.js';

/** A finger that moves less than this stands still. */
const SLOP_PX = 8;
const HOLD_MS = 500;

/** @type {HTMLElement} */
const surface = find('#surface');
/** @type {{ press: PointerEvent, last: PointerEvent, kind: 'tap' | 'swipe' | 'drag' | 'pinch' } | undefined} */
let gesture;
let wasTapped = false;

/** Whether the last press on the picture was a finger's. */
export const isTouching = () => wasTapped;

/**
 * @param {string} kind
 * @param {PointerEvent} event
 * @param {object} [more]
 */
function pass(kind, event, more) {
  const point = pointIn(find('#view'), event);
  if (point) relay({ kind, ...point, ...more });
}

/** @param {PointerEvent} event */
function press(event) {
  pass('mouseMove', event);
  pass('mouseDown', event, { buttons: 1, clicks: 1 });
}

surface.addEventListener('pointerdown', (event) => {
  wasTapped = event.pointerType === 'touch';
  if (!wasTapped) return;
  // No mouse events follow then.
  event.preventDefault();
  if (!gesture) gesture = { press: event, last: event, kind: 'tap' };
  else if (gesture.kind !== 'drag') gesture.kind = 'pinch';
});

surface.addEventListener('pointermove', (event) => {
  if (gesture?.press.pointerId !== event.pointerId || isPinching()) return;
  const { press: start, last } = gesture;
  if (gesture.kind === 'tap') {
    if (Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < SLOP_PX) return;
    gesture.kind = event.timeStamp - start.timeStamp > HOLD_MS ? 'drag' : 'swipe';
    if (gesture.kind === 'drag') press(start);
  }
  gesture.last = event;
  if (gesture.kind === 'drag') pass('mouseMove', event, { buttons: 1 });
  if (gesture.kind !== 'swipe') return;
  // As on a phone, the page scrolls once the view has reached its edge.
  const rest = pan(last.clientX - event.clientX, last.clientY - event.clientY);
  if (rest.x || rest.y) pass('wheel', start, { deltaX: rest.x / scale(), deltaY: rest.y / scale() });
});

/** @param {PointerEvent} event */
function lift(event) {
  if (gesture?.press.pointerId !== event.pointerId) return;
  const { kind, press: start, last } = gesture;
  gesture = undefined;
  const isTap = kind === 'tap' && event.type === 'pointerup';
  if (isTap) press(start);
  if (isTap || kind === 'drag') pass('mouseUp', last, { clicks: 1 });
  if (isTap) act({ type: 'look', wasTapped: true });
}

surface.addEventListener('pointerup', lift);
surface.addEventListener('pointercancel', lift);
// Otherwise a tap's own click lands on the list that it has opened, and after a swipe the next tap only stops a fling.
find('#screen').addEventListener('touchstart', (/** @type {Event} */ event) => event.preventDefault(), { passive: false });
