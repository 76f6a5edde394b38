// The second view: one live page. In a hand-off the person works in it or marks it up, and answers; otherwise they watch.
import { askerOf, find, say, showEach } from './dom.js';
import { passInput } from './input.js';
import { send } from './link.js';
import { clearMarks, drawnMarks } from './marks.js';
import { askForPictures, showTab } from './pictures.js';

const HINTS = {
  work: 'Click, type, paste and scroll in the page as you would in your own browser. F6 takes the keyboard back out of it.',
  mark: 'Drag on the page to draw a box. Arrow keys move a box, Shift with them resizes it, and Enter goes to its note.',
  watch: 'You are watching. A page takes your input only while its agent has handed it to you.',
};
const FILE_CHOOSER = 'Files cannot be chosen from here. Say in your feedback which file to upload, and leave this open for the agent.';

/** @type {HTMLCanvasElement} */
const view = find('#view');
/** @type {HTMLTextAreaElement} */
const words = find('#words');

/** What is on the stage. `seen` has the tabs that were there last time, by which a popup is told. */
let shown = { subject: '', handOff: '', annotate: false, home: '', tab: '', seen: new Set(), modal: '' };

/**
 * @param {import('./link.js').Session} session
 * @param {string} home the tab to show first, and again when a popup has closed
 * @param {import('./link.js').HandOff} [handOff]
 */
export function showStage(session, home, handOff) {
  const mode = !handOff ? 'watch' : handOff.annotate ? 'mark' : 'work';
  const tabs = session.tabs.filter(({ id }) => mode !== 'mark' || id === home);
  const subject = handOff?.id ?? home;
  if (subject !== shown.subject) {
    shown = { subject, handOff: handOff?.id ?? '', annotate: mode === 'mark', home, tab: home, seen: new Set(tabs.map(({ id }) => id)), modal: '' };
    words.value = '';
    clearMarks();
  }
  const popup = mode === 'work' ? tabs.findLast(({ id }) => !shown.seen.has(id)) : undefined;
  const tab = popup ?? tabs.find(({ id }) => id === shown.tab) ?? tabs.find(({ id }) => id === home);
  if (!tab) return;
  Object.assign(shown, { tab: tab.id, seen: new Set(tabs.map(({ id }) => id)) });

  say(find('#asker'), handOff ? askerOf(handOff) : `Watching ${session.name}`);
  say(find('#reason'), handOff?.reason ?? (tab.title || tab.url));
  say(find('#address'), tab.url);
  say(find('#hint'), HINTS[mode]);
  say(find('#done'), mode === 'mark' ? 'Send' : 'Done');
  find('#answers').hidden = mode === 'watch';
  find('#keys').hidden = find('#send-words').hidden = mode !== 'work';
  find('#boxes').hidden = find('#marking').hidden = mode !== 'mark';
  find('#send-words').disabled = !words.value.trim();
  showEach(find('#tabs'), tabs, 'tab', (button, { id, title, url }) => {
    say(button, title || url);
    button.ariaPressed = String(id === tab.id);
    button.onclick = () => {
      shown.tab = id;
      showStage(session, home, handOff);
      askForPictures();
    };
  });
  showTab(view, tab.id, 'full');
  showDialog(tab, mode === 'work');
}

/**
 * @param {import('./link.js').Tab} tab
 * @param {boolean} canAnswer
 */
function showDialog({ id, modal }, canAnswer) {
  const dialog = find('#dialog');
  const key = modal ? JSON.stringify([id, modal]) : '';
  const [isNew, hadFocus] = [key !== shown.modal, dialog.contains(document.activeElement)];
  shown.modal = key;
  dialog.hidden = !modal;
  if (!modal) return hadFocus ? find('#keys').focus() : undefined;
  const { kind, message } = modal;
  say(find('#dialog-title'), kind === 'files' ? 'The page asks for a file' : 'The page says');
  say(find('#dialog-message'), kind === 'files' && canAnswer ? FILE_CHOOSER : kind === 'beforeunload' ? 'Leave this page?' : message);
  find('#dialog-text').hidden = !canAnswer || kind !== 'prompt';
  find('#dialog-cancel').hidden = !canAnswer || kind === 'alert';
  find('#dialog-ok').hidden = !canAnswer || kind === 'files';
  if (isNew) (find('input:not([hidden]), .primary:not([hidden])', dialog) ?? find('#dialog-cancel')).focus();
}

/** @param {boolean} accept */
function answerDialog(accept) {
  send({ type: 'dialog', handOff: shown.handOff, tab: shown.tab, accept, text: find('#dialog-text').value.toWellFormed() });
  find('#dialog-text').value = '';
}

/** @param {string | { feedback: string }} ending */
function answer(ending) {
  send({ type: 'answer', handOff: shown.handOff, ending, marks: drawnMarks() });
}

const inWords = () => ({ feedback: words.value.trim().toWellFormed() });

find('#dialog').onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  answerDialog(true);
};
find('#dialog').onkeydown = (/** @type {KeyboardEvent} */ { key }) => {
  if (key === 'Escape') answerDialog(false);
};
find('#dialog-cancel').onclick = () => answerDialog(false);
find('#done').onclick = () => answer(shown.annotate && inWords().feedback ? inWords() : 'done');
find('#not-now').onclick = () => answer('not-now');
find('#send-words').onclick = () => answer(inWords());
words.oninput = () => (find('#send-words').disabled = !words.value.trim());

view.addEventListener('picture', () => find('#screen').style.setProperty('--ratio', view.width / view.height));
passInput(
  find('#keys'),
  view,
  (input) => send({ type: 'input', handOff: shown.handOff, tab: shown.tab, input }),
  () => find('#done').focus(),
);
