// Chooses the view. `#ask/<id>` is a hand-off and `#tab/<id>` a tab to watch; a hand-off's own link has only that one.
import { notify, showCalling, showConnection } from './banners.js';
import { find, say } from './dom.js';
import { draftOf, dropDraft } from './drafts.js';
import { connect, send } from './link.js';
import { showOverview } from './overview.js';
import { askForPictures, paint } from './pictures.js';
import { leaveStage, showPrompting, showStage } from './stage.js';
import { tabOrOpener } from './tabs.js';

const ANSWERED = 'The agent has your answer.';
const GONE = 'This hand-off is no longer waiting.';
/** @type {Record<string, string>} */
const ENDINGS = {
  answered: `${GONE} It was answered elsewhere.`,
  popupClosed: 'The window has closed, so the agent goes on.',
  withdrawn: `${GONE} The agent gave it up.`,
  abandoned: `${GONE} Its tab has closed.`,
};

/** @type {import('./link.js').State | undefined} */
let state;
/** The last hand-off that was answered from this page. */
let answered = '';
let visible = '';
/** @type {string | null | undefined} the hand-off that the fleet knows to be open here */
let attended;

/** @param {string} name */
function switchTo(name) {
  for (const main of document.querySelectorAll('main')) main.hidden = main.id !== name;
  if (visible && visible !== name) find(`#${name} h1`).focus();
  if (name !== 'stage') leaveStage();
  visible = name;
}

/**
 * @param {string} id
 * @param {Record<string, string>} endings
 */
function endingOf(id, endings) {
  if (id === answered) return ANSWERED;
  const unsent = draftOf(id).words?.trim();
  return `${ENDINGS[endings[id]] ?? GONE}${unsent ? ` Your words were not sent: “${unsent}”` : ''}`;
}

function render() {
  if (!state) return;
  const { handOffs, endings, sessions, only } = state;
  const [kind, id] = only ? ['ask', only] : location.hash.slice(1).split('/');
  const handOff = kind === 'ask' ? handOffs.find((it) => it.id === id && id !== answered) : undefined;
  const session = sessions.find((it) => (kind === 'tab' ? tabOrOpener(it.tabs, id) : it.id === handOff?.sessionId));
  if (session) {
    switchTo('stage');
    showStage(session, handOff?.tab ?? id, handOff);
  } else if (only) {
    say(find('#ended h1'), endingOf(id, endings));
    switchTo('ended');
  } else {
    if (id) {
      notify(kind === 'tab' ? 'That tab has closed.' : endingOf(id, endings));
      history.replaceState(null, '', location.pathname);
    }
    showOverview(state);
    switchTo('overview');
  }
  showCalling(visible === 'stage' ? handOffs.filter((it) => it !== handOff) : [], session?.id);
  if (attended !== (handOff?.id ?? null)) send({ type: 'attend', handOff: (attended = handOff?.id ?? null) });
  find('#back').hidden = !!only || visible === 'overview';
  document.title = handOffs.length ? `(${handOffs.length}) forge-mcp` : 'forge-mcp';
  askForPictures();
}

/** @type {Record<string, (message: any) => void>} */
const HANDLERS = {
  alive() {},
  state(message) {
    state = message;
    showConnection(true);
    render();
  },
  answered({ handOff }) {
    answered = handOff;
    dropDraft(handOff);
    render();
  },
  resumed({ session }) {
    dropDraft(session);
    leaveStage();
    notify('The agent goes on, and has been told.');
    render();
  },
  refused: ({ message }) => notify(message),
  prompting: showPrompting,
};

addEventListener('hashchange', () => {
  notify('');
  render();
});

connect({
  opened() {
    attended = undefined;
    askForPictures(true);
  },
  lost(lastHeard) {
    if (visible !== 'ended') showConnection(false, lastHeard);
    document.title = 'forge-mcp';
  },
  expired() {
    if (!state?.only || visible === 'ended') return;
    state = { ...state, handOffs: [], sessions: [] };
    showConnection(true);
    render();
  },
  message: (message) => HANDLERS[message.type](message),
  picture: paint,
});
