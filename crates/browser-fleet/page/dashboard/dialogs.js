// A page's dialogs and file choosers, drawn over its picture. None takes an answer that was meant for something else.
import { notify } from './banners.js';
import { find, say } from './dom.js';
import { takeKeyboard } from './keyboard.js';
import { act } from './tabs.js';
/** @import { Modal } from './link.js' */

/** A click or a key that comes sooner was on its way before the dialog could be read. */
const READING_MS = 500;
const MAX_FILES_MIB = 25;

/** @type {HTMLFormElement} */
const dialog = find('#dialog');
/** @type {HTMLInputElement} */
const reply = find('#dialog-text');
/** @type {HTMLInputElement} */
const chooser = find('#dialog-files');
/** @type {HTMLFieldSetElement} */
const buttons = find('.buttons', dialog);

/** @type {Modal | null} */
let shown = null;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let reading;

/**
 * @param {Modal | null} modal
 * @param {boolean} canAnswer
 */
export function showDialog(modal, canAnswer) {
  const isNew = modal?.id !== shown?.id;
  const hadFocus = dialog.contains(document.activeElement);
  shown = modal;
  dialog.hidden = !modal;
  if (!modal) return hadFocus ? takeKeyboard() : undefined;
  const { kind, message = '', defaultText = '', multiple = false } = modal;
  say(find('#dialog-title'), kind !== 'files' ? 'The page says' : `The page asks for ${multiple ? 'files' : 'a file'}`);
  say(find('#dialog-message'), kind === 'beforeunload' ? 'Leave this page?' : message);
  reply.hidden = !canAnswer || kind !== 'prompt';
  chooser.hidden = !canAnswer || kind !== 'files';
  find('#dialog-cancel').hidden = !canAnswer || kind === 'alert';
  find('#dialog-ok').hidden = !canAnswer || kind === 'files';
  if (!isNew) return;
  reply.value = defaultText;
  Object.assign(chooser, { value: '', multiple });
  // No button gets the focus, or the next space would press it. And whoever is writing to the agent goes on there.
  if (!document.activeElement?.matches('aside :is(input, textarea)')) (reply.hidden ? dialog : reply).focus();
  if (document.activeElement === reply) reply.select();
  buttons.disabled = true;
  clearTimeout(reading);
  reading = setTimeout(() => (buttons.disabled = false), READING_MS);
}

/** @param {boolean} accept */
function answer(accept) {
  if (!shown || buttons.disabled) return;
  if (shown.kind !== 'files') act({ type: 'dialog', modal: shown.id, accept, text: reply.value });
  else if (!accept) act({ type: 'files', modal: shown.id, files: [] });
}

/** @param {File} file */
async function packed(file) {
  /** @type {string} */
  const address = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
  return { name: file.name, mimeType: file.type, base64: address.split(',')[1] ?? '' };
}

chooser.onchange = async () => {
  const modal = shown?.id;
  const chosen = [...(chooser.files ?? [])];
  try {
    const size = chosen.reduce((sum, file) => sum + file.size, 0);
    if (size > MAX_FILES_MIB * 2 ** 20) throw new Error(`At most ${MAX_FILES_MIB} MiB can be sent at once.`);
    if (chosen.length) act({ type: 'files', modal, files: await Promise.all(chosen.map(packed)) });
  } catch (error) {
    notify(/** @type {Error} */ (error).message);
  }
  chooser.value = '';
};

// Whoever writes a reply has seen the question.
reply.oninput = () => (buttons.disabled = false);
dialog.onsubmit = (event) => event.preventDefault();
dialog.onkeydown = (event) => {
  if (event.repeat && event.key === 'Enter') event.preventDefault();
  if (event.repeat || event.isComposing) return;
  if (event.key === 'Escape') answer(false);
  if (event.key === 'Enter' && (event.target === dialog || event.target === reply)) answer(true);
};
for (const button of buttons.querySelectorAll('button')) {
  // The second half of a double click was aimed at the dialog before.
  button.onclick = ({ detail }) => detail > 1 || answer(button.id === 'dialog-ok');
  // A click leaves the focus on the dialog, since a button that is then disabled would lose it.
  button.onmousedown = (event) => event.preventDefault();
}
