// The second view: one live page. The person works in it or marks it up, and answers; or they only watch.
import { notify } from './banners.js';
import { showDialog } from './dialogs.js';
import { askerOf, find, say, showEach } from './dom.js';
import { draftOf, editDraft } from './drafts.js';
import { dropKeyboard, takeKeyboard } from './keyboard.js';
import { send } from './link.js';
import { drawnMarks, showMarks } from './marks.js';
import './mouse.js';
import { closePicker, showPicker } from './pickers.js';
import { askForPictures, pointIn, showTab } from './pictures.js';
import { leaveTabs, showTabs, tabOrOpener } from './tabs.js';
import { isTouching } from './touch.js';
import { forgetZoom, panByWheel } from './zoom.js';
/** @import { HandOff, Session } from './link.js' */

/** @type {HTMLTextAreaElement} */
const words = find('#words');

/** What is on the stage. `subject` is the id of a hand-off or a session, and `seen` has its tabs, to tell a popup by. */
let shown = { subject: '', mode: '', tab: '', url: '', seen: new Set() };

/**
 * The parts of index.html that belong to some modes name them in `data-modes`.
 * @param {Session} session
 * @param {HandOff} [handOff]
 */
function modeOf({ pause }, handOff) {
  if (handOff) return handOff.approval ? 'approve' : handOff.annotate ? 'mark' : 'work';
  return !pause ? 'watch' : pause.hasTabs ? 'taken' : 'paused';
}

/**
 * @param {Session} session
 * @param {string} asked the tab of the hand-off, or the one to watch
 * @param {HandOff} [handOff]
 */
export function showStage(session, asked, handOff) {
  const mode = modeOf(session, handOff);
  const isOwn = mode === 'work' || mode === 'taken';
  const tabs = session.tabs.filter(({ id }) => !['mark', 'approve'].includes(mode) || id === asked);
  const subject = handOff?.id ?? session.id;
  const draft = draftOf(subject);
  const isNew = subject !== shown.subject;
  if (isNew) {
    words.value = draft.words ?? '';
    showMarks(draft.marks ?? [], (marks) => editDraft(subject, { marks }));
  }
  const popup = isOwn && !isNew ? tabs.findLast(({ id }) => !shown.seen.has(id)) : undefined;
  const tab = popup ?? tabOrOpener(tabs, handOff && draft.tab) ?? tabOrOpener(tabs, asked);
  if (!tab) return;
  if (tab.id !== shown.tab || tab.url !== shown.url || tab.modal || !isOwn) closePicker();
  if (isNew || tab.id !== shown.tab) forgetZoom();
  shown = { subject, mode, tab: tab.id, url: tab.url, seen: new Set(tabs.map(({ id }) => id)) };

  /** @param {string} id */
  const remember = (id) => {
    if (handOff) editDraft(subject, { tab: id });
    else if (location.hash !== `#tab/${id}`) history.replaceState(null, '', `#tab/${id}`);
  };
  remember(tab.id);
  showTabs(tabs, tab, isOwn, (id) => {
    remember(id);
    showStage(session, handOff ? asked : id, handOff);
    askForPictures();
  });
  say(find('#asker'), handOff ? askerOf(handOff) : `${isOwn ? 'You have the tabs of' : 'Watching'} ${session.name}`);
  say(find('#reason'), handOff?.reason ?? (tab.title || tab.url));
  say(find('#done'), mode === 'mark' ? 'Send' : 'Done');
  if (isNew) find('#reason').classList.remove('whole');
  find('#whole-reason').hidden = find('#reason').scrollHeight <= find('#reason').clientHeight + 1;
  if (handOff?.approval) showApproval(handOff.approval);
  for (const part of find('#stage').querySelectorAll('[data-modes]')) part.hidden = !part.dataset.modes.includes(mode);
  find('#send-words').disabled = !words.value.trim();
  showTab(find('#view'), tab.id, 'full');
  showDialog(tab.modal, isOwn);
}

/** @param {NonNullable<HandOff['approval']>} approval */
function showApproval({ method, address, fields }) {
  say(find('#write'), `${method} ${address}`);
  showEach(find('#fields'), fields.map((text, id) => ({ id, text })), 'field', (item, { text }) => say(item, text));
}

export function leaveStage() {
  shown = { ...shown, subject: '', mode: '' };
  leaveTabs();
  closePicker();
  showDialog(null, false);
}

/** @param {{ tab: string, takesText: boolean, picker: import('./pickers.js').Picker | null }} prompting */
export function showPrompting({ tab, takesText, picker }) {
  if (tab !== shown.tab) return;
  if (picker) showPicker(picker);
  else if (isTouching() && takesText) takeKeyboard(true);
  else if (isTouching()) dropKeyboard();
}

/** @param {string | { feedback: string }} ending */
function answer(ending) {
  send({ type: 'answer', handOff: shown.subject, ending, words: words.value, marks: drawnMarks() });
}

find('#done').onclick = find('#allow').onclick = () => answer('done');
find('#always').onclick = () => answer('always');
find('#not-now').onclick = find('#deny').onclick = () => answer('not-now');
find('#send-words').onclick = () => answer({ feedback: words.value });
find('#pause').onclick = () => send({ type: 'pause', session: shown.subject, takesTabs: false });
find('#take').onclick = () => send({ type: 'pause', session: shown.subject, takesTabs: true });
find('#resume').onclick = find('#give-back').onclick = () => send({ type: 'resume', session: shown.subject, words: words.value });
find('#whole-reason').onclick = () => {
  find('#reason').classList.add('whole');
  find('#whole-reason').hidden = true;
};

/**
 * Scrolls the page that is being marked up. Boxes are places on the screen, and would point at other things afterwards.
 * @param {{ x: number, y: number } | null | undefined} point
 * @param {{ x: number, y: number }} distance
 */
function scrollMarkedPage(point, distance) {
  if (!point || (!distance.x && !distance.y)) return;
  if (drawnMarks().length) return notify('The page stays where it is while it has boxes. Remove them to scroll.');
  send({ type: 'input', tab: shown.tab, input: { kind: 'wheel', ...point, deltaX: distance.x, deltaY: distance.y } });
}

find('#boxes').addEventListener(
  'wheel',
  (/** @type {WheelEvent} */ event) => {
    if (!event.ctrlKey) scrollMarkedPage(pointIn(find('#view'), event), panByWheel(event));
  },
  { passive: false },
);
for (const button of find('#scrolling').children) {
  button.onclick = () => {
    const { width, height } = find('#view').dataset;
    scrollMarkedPage(width && { x: width / 2, y: height / 2 }, { x: 0, y: button.value * height });
  };
}
words.oninput = () => {
  editDraft(shown.subject, { words: words.value });
  find('#send-words').disabled = !words.value.trim();
};
