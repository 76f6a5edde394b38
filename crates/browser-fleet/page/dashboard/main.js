// Chooses the view. `#ask/<id>` is a hand-off and `#tab/<id>` a tab to watch; a hand-off's own link has only that one,
// and the writes that wait for approval meanwhile.
import { notify, showCalling, showConnection } from './banners.js';
import { find, say } from './dom.js';
import { draftOf, dropDraft } from './drafts.js';
import { connect, send } from './link.js';
import { showOverview } from './overview.js';
import { askForPictures, paint } from './pictures.js';
import { leaveStage, showPrompting, showStage } from './stage.js';
import { tabOrOpener } from './tabs.js';
import { askForTimeline, showTimeline } from './timeline.js';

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
/** @type {Set<string>} the hand-offs that were answered from this page */
const answered = new Set();
/** The session that is being watched, and the tab that its agent was in. */
let watched = { session: '', current: '' };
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
  if (answered.has(id)) return ANSWERED;
  const unsent = draftOf(id).words?.trim();
  return `${ENDINGS[endings[id]] ?? GONE}${unsent ? ` Your words were not sent: “${unsent}”` : ''}`;
}

/** @param {import('./link.js').Session[]} sessions When the agent moves to another tab, so does the view. */
function followAgent(sessions) {
  const session = sessions.find(({ id }) => id === watched.session);
  const current = session?.tabs.find((tab) => tab.current)?.id;
  const hasMoved = current && current !== watched.current && !session?.pause?.hasTabs;
  if (hasMoved && location.hash.startsWith('#tab/')) history.replaceState(null, '', `#tab/${current}`);
}

function render() {
  if (!state) return;
  const { handOffs, endings, sessions, only } = state;
  followAgent(sessions);
  const open = handOffs.filter((it) => !answered.has(it.id));
  const chosen = location.hash.slice(1).split('/');
  const [kind, id] = only && !open.some((it) => it.id === chosen[1]) ? ['ask', only] : chosen;
  const handOff = kind === 'ask' ? open.find((it) => it.id === id) : undefined;
  const session = sessions.find((it) => (kind === 'tab' ? tabOrOpener(it.tabs, id) : it.id === handOff?.sessionId));
  watched = { session: (kind === 'tab' && session?.id) || '', current: session?.tabs.find((tab) => tab.current)?.id ?? '' };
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
  showCalling(visible === 'stage' ? open.filter((it) => it !== handOff) : [], session?.id);
  if (attended !== (handOff?.id ?? null)) send({ type: 'attend', handOff: (attended = handOff?.id ?? null) });
  find('#back').hidden = !!only || visible === 'overview';
  find('#connection').hidden = visible === 'ended';
  document.title = handOffs.length ? `(${handOffs.length}) forge-mcp` : 'forge-mcp';
  askForPictures();
  askForTimeline();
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
    answered.add(handOff);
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
  revoked: ({ message }) => notify(message),
  prompting: showPrompting,
  timeline: showTimeline,
};

// The second click of a double click would hit the button that has taken the first one's place, such as Resume.
addEventListener(
  'click',
  (event) => {
    const isAnswer = event.target instanceof Element && event.target.matches('.pause, .stop, #answers button');
    if (isAnswer && event.detail > 1) event.stopPropagation();
  },
  true,
);

addEventListener('hashchange', () => {
  watched = { session: '', current: '' };
  notify('');
  render();
});

connect({
  opened() {
    attended = undefined;
    askForPictures(true);
    askForTimeline(true);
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
