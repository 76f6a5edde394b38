// Passes the person's keyboard on to the tab. Keys go to an unseen text area, because only an editable element gets
// pastes and the text of input methods.
import { notify } from './banners.js';
import { find } from './dom.js';
import { act, relay, travel } from './tabs.js';

/** The key that moves the focus out of the live view, since Tab goes to the remote page. */
const LEAVE_KEY = 'F6';
/** The keys that can open a select's list or a picker. */
const OPENING_KEYS = ['Enter', ' ', 'F4', 'ArrowDown', 'ArrowUp'];

/** @type {HTMLTextAreaElement} */
const sink = find('#keys');
const isMac = navigator.platform.startsWith('Mac');

/** @param {MouseEvent | KeyboardEvent} event */
export const modifiersOf = (event) => +event.altKey + 2 * +event.ctrlKey + 4 * +event.metaKey + 8 * +event.shiftKey;

/** Has keys go to the page. A phone would show its keyboard, so there that waits until it `isWanted`. */
export function takeKeyboard(isWanted = false) {
  if (isWanted || !matchMedia('(pointer: coarse)').matches) sink.focus({ preventScroll: true });
}

export const dropKeyboard = () => sink.blur();

/** Passes on what an input method still holds, which belongs where the focus is before the next click. */
export function endComposition() {
  if (!sink.value) return;
  sink.blur();
  passText();
}

function passText() {
  if (sink.value) act({ type: 'text', text: sink.value, isPaste: false });
  sink.value = '';
  sink.classList.remove('composing');
}

/** @param {string | undefined} text */
function paste(text) {
  if (text) act({ type: 'text', text, isPaste: true });
}

/** @param {KeyboardEvent} event */
function isPaste({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  return ((ctrlKey || metaKey) && !altKey && key.toLowerCase() === 'v') || (shiftKey && key === 'Insert');
}

/**
 * The browser's button that a key stands for.
 * @param {KeyboardEvent} event
 */
function travelOf({ key, altKey, ctrlKey, metaKey }) {
  if (key === 'F5' || ((isMac ? metaKey : ctrlKey) && !altKey && key === 'r')) return 'reload';
  const [modifier, back, forward] = isMac ? [metaKey, '[', ']'] : [altKey && !ctrlKey, 'ArrowLeft', 'ArrowRight'];
  return !modifier ? undefined : key === back ? 'back' : key === forward ? 'forward' : undefined;
}

/** @param {KeyboardEvent} event */
function passKey(event) {
  const { key, code, keyCode } = event;
  // These become text, which is passed on by itself.
  if (event.isComposing || keyCode === 229 || ['Dead', 'Process', 'Unidentified'].includes(key) || isPaste(event)) return;
  event.preventDefault();
  const down = event.type === 'keydown';
  if (key === LEAVE_KEY) return down ? find('#stage aside .primary:not([hidden])').focus() : undefined;
  const to = travelOf(event);
  if (to) return down && !event.repeat ? travel(to) : undefined;
  // AltGr on Windows and Option on a Mac make characters, where other modifiers make shortcuts.
  const isCharacter = [...key].length === 1;
  const isComposed = isCharacter && (event.getModifierState('AltGraph') || (event.altKey && isMac));
  const types = down && (isComposed || !(event.ctrlKey || event.metaKey || event.altKey));
  const text = !types ? '' : isCharacter ? key : key === 'Enter' ? '\r' : '';
  relay({ kind: 'key', down, key, code, keyCode, text, modifiers: isComposed ? 0 : modifiersOf(event) });
  if (!down && OPENING_KEYS.includes(key)) act({ type: 'look', wasTapped: false });
}

sink.addEventListener('keydown', passKey);
sink.addEventListener('keyup', passKey);
sink.addEventListener('compositionstart', () => sink.classList.add('composing'));
sink.addEventListener('compositionend', passText);
sink.addEventListener('input', (event) => /** @type {InputEvent} */ (event).isComposing || passText());
sink.addEventListener('paste', (event) => {
  event.preventDefault();
  paste(event.clipboardData?.getData('text/plain'));
});
find('#show-keyboard').onclick = () => takeKeyboard(true);
find('#paste').onclick = () => navigator.clipboard.readText().then(paste, () => notify('Your browser did not give the clipboard.'));
