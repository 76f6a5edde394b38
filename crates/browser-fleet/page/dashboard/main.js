// Chooses the view. `#ask/<id>` is a hand-off and `#tab/<id>` a tab to watch; a hand-off's own link has only that one.
import { find, say } from './dom.js';
import { connect } from './link.js';
import { showOverview } from './overview.js';
import { askForPictures, paint } from './pictures.js';
import { showStage } from './stage.js';

const ANSWERED = 'The agent has your answer.';
const GONE = 'This hand-off is no longer waiting. It was answered elsewhere, or the agent gave it up.';
const OFFLINE = 'There is no connection to forge-mcp. If it has stopped, run “forge-mcp dashboard” for a new link.';

/** @type {import('./link.js').State | undefined} */
let state;
/** The last hand-off that was answered from this page. */
let answered = '';
let visible = '';

/** @param {string} text */
function notify(text) {
  say(find('#notice'), text);
  find('#notice').hidden = !text;
}

/** @param {string} name */
function switchTo(name) {
  for (const main of document.querySelectorAll('main')) main.hidden = main.id !== name;
  if (visible && visible !== name) find(`#${name} h1`).focus();
  visible = name;
}

function render() {
  if (!state) return;
  const { handOffs, sessions, only } = state;
  const [kind, id] = only ? ['ask', only] : location.hash.slice(1).split('/');
  const handOff = kind === 'ask' ? handOffs.find((it) => it.id === id && id !== answered) : undefined;
  const tab = kind === 'tab' ? id : handOff?.tab;
  const session = sessions.find(({ tabs }) => tabs.some((it) => it.id === tab));
  const ending = kind === 'tab' ? 'That tab has closed.' : id === answered ? ANSWERED : GONE;
  if (session && tab) {
    switchTo('stage');
    showStage(session, tab, handOff);
  } else if (only) {
    say(find('#ended h1'), ending);
    switchTo('ended');
  } else {
    if (id) {
      notify(ending);
      history.replaceState(null, '', location.pathname);
    }
    showOverview(state);
    switchTo('overview');
  }
  find('#back').hidden = !!only || visible === 'overview';
  document.title = handOffs.length ? `(${handOffs.length}) forge-mcp` : 'forge-mcp';
  askForPictures();
}

addEventListener('hashchange', () => {
  notify('');
  render();
});

connect({
  connection(isOpen) {
    say(find('#connection'), isOpen ? 'Live' : 'Not connected');
    find('#connection').dataset.tone = isOpen ? 'good' : 'bad';
    find('#answers').disabled = !isOpen;
    notify(isOpen || visible === 'ended' ? '' : OFFLINE);
    askForPictures(true);
  },
  message(message) {
    if (message.type === 'state') state = message;
    if (message.type === 'answered') answered = message.handOff;
    if (message.type === 'refused') notify(message.message);
    render();
  },
  picture: paint,
});
