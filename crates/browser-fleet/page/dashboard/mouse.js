// Passes the person's mouse on to the tab.
import { find } from './dom.js';
import { endComposition, modifiersOf, takeKeyboard } from './keyboard.js';
import { pointIn } from './pictures.js';
import { act, relay } from './tabs.js';
import { panByWheel } from './zoom.js';

/** @type {HTMLElement} */
const surface = find('#surface');
/** Whether the last click, or the first of the last double click, began on the picture and not on a dialog over it. */
let isAimedAtPage = false;

/**
 * @param {string} kind
 * @param {MouseEvent} event
 * @param {object} [more]
 */
function pass(kind, event, more) {
  const point = pointIn(find('#view'), event);
  const { button, buttons, detail } = event;
  const pressed = { button: Math.max(button, 0), buttons, clicks: detail % 256, modifiers: modifiersOf(event) };
  if (point) relay({ kind, ...point, ...pressed, ...more });
}

addEventListener(
  'mousedown',
  ({ detail, target }) => {
    if (detail <= 1) isAimedAtPage = target === surface;
  },
  true,
);
surface.addEventListener('pointerdown', ({ pointerId }) => {
  endComposition();
  // So that a button that is let go outside the picture does not stay down in the tab.
  surface.setPointerCapture(pointerId);
});
surface.addEventListener('mousemove', (event) => pass('mouseMove', event));
surface.addEventListener('mousedown', (event) => {
  event.preventDefault();
  if (!isAimedAtPage) return;
  takeKeyboard(true);
  pass('mouseDown', event);
});
surface.addEventListener('mouseup', (event) => {
  if (!isAimedAtPage) return;
  pass('mouseUp', event);
  act({ type: 'look', wasTapped: false });
});
surface.addEventListener('contextmenu', (event) => event.preventDefault());
surface.addEventListener(
  'wheel',
  (event) => {
    if (event.ctrlKey) return;
    const rest = panByWheel(event);
    if (rest.x || rest.y) pass('wheel', event, { deltaX: rest.x, deltaY: rest.y });
  },
  { passive: false },
);
