// Passes the person's mouse and keyboard on to the tab. They go to an unseen text area over the picture, because only
// an editable element gets pastes and the text of input methods.
import { pointIn } from './pictures.js';

/** Tab belongs to the page, so this key leads out of it. */
const LEAVE_KEY = 'F6';
/** Pixels for each unit of a wheel event: pixel, line and page. */
const WHEEL_UNITS = [1, 40, 800];

/** @param {MouseEvent | KeyboardEvent} event */
const modifiersOf = (event) => +event.altKey + 2 * +event.ctrlKey + 4 * +event.metaKey + 8 * +event.shiftKey;

/** @param {KeyboardEvent} event */
function isPaste({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  return ((ctrlKey || metaKey) && !altKey && key.toLowerCase() === 'v') || (shiftKey && key === 'Insert');
}

/**
 * @param {HTMLTextAreaElement} sink
 * @param {HTMLCanvasElement} view
 * @param {(input: object) => void} relay
 * @param {() => void} leave
 */
export function passInput(sink, view, relay, leave) {
  /**
   * @param {string} kind
   * @param {MouseEvent} event
   * @param {object} [more]
   */
  const mouse = (kind, event, more) => {
    const point = pointIn(view, event);
    const { button, buttons, detail: clicks } = event;
    if (point) relay({ kind, ...point, button: Math.max(button, 0), buttons, clicks: clicks % 256, modifiers: modifiersOf(event), ...more });
  };
  // So that a button that is let go outside the picture does not stay down in the tab.
  sink.addEventListener('pointerdown', ({ pointerId }) => sink.setPointerCapture(pointerId));
  sink.addEventListener('mousemove', (event) => mouse('mouseMove', event));
  sink.addEventListener('mouseup', (event) => mouse('mouseUp', event));
  sink.addEventListener('mousedown', (event) => {
    event.preventDefault();
    sink.focus({ preventScroll: true });
    mouse('mouseDown', event);
  });
  sink.addEventListener('contextmenu', (event) => event.preventDefault());
  /** @param {WheelEvent} event */
  const wheel = (event) => {
    event.preventDefault();
    const unit = WHEEL_UNITS[event.deltaMode];
    mouse('wheel', event, { deltaX: event.deltaX * unit, deltaY: event.deltaY * unit });
  };
  sink.addEventListener('wheel', wheel, { passive: false });

  /** @param {KeyboardEvent} event */
  const keyboard = (event) => {
    const { key, code, keyCode } = event;
    // These become text, which is passed on below.
    if (event.isComposing || ['Dead', 'Process', 'Unidentified'].includes(key) || isPaste(event)) return;
    event.preventDefault();
    const down = event.type === 'keydown';
    if (key === LEAVE_KEY) return down ? leave() : undefined;
    // AltGr on Windows and Option on a Mac make characters, where other modifiers make shortcuts.
    const isCharacter = [...key].length === 1;
    const isComposed = isCharacter && (event.getModifierState('AltGraph') || (event.altKey && navigator.platform.startsWith('Mac')));
    const types = down && (isComposed || !(event.ctrlKey || event.metaKey || event.altKey));
    const text = !types ? '' : isCharacter ? key : key === 'Enter' ? '\r' : '';
    relay({ kind: 'key', down, key, code, keyCode, text, modifiers: isComposed ? 0 : modifiersOf(event) });
  };
  sink.addEventListener('keydown', keyboard);
  sink.addEventListener('keyup', keyboard);

  const passText = () => {
    if (sink.value) relay({ kind: 'text', text: sink.value.toWellFormed() });
    sink.value = '';
  };
  sink.addEventListener('input', (event) => /** @type {InputEvent} */ (event).isComposing || passText());
  sink.addEventListener('compositionend', passText);
}
