// The first view: hand-offs on top, then every run, session, desk and host.
import { askerOf, find, lastPart, say, showEach, showToned } from './dom.js';
import { draftOf } from './drafts.js';
import { send } from './link.js';
import { showLoans } from './loans.js';
import { showTab } from './pictures.js';
import { showRuns } from './runs.js';
import { offerAgents } from './timeline.js';

const MOST_FIELDS_IN_LIST = 4;

/** @param {import('./link.js').Session} session */
const isClosed = ({ status, pause }) => status === 'closed' && !pause;

/** @param {import('./link.js').State} state */
export function showOverview({ handOffs, sessions, hosts = [], desks, runs = [], loans = [] }) {
  find('#asking').hidden = !handOffs.length;
  showEach(find('#asks'), handOffs, 'ask', (card, handOff) => fillAsk(card, handOff, handOffs));
  /** @type {(card: HTMLElement, session: import('./link.js').Session) => void} */
  const fill = (card, session) => fillSession(card, session, handOffs.some(({ sessionId }) => sessionId === session.id));

  const closed = sessions.filter(isClosed);
  find('#no-sessions').hidden = sessions.length > closed.length;
  showEach(find('#sessions'), sessions.filter((session) => !isClosed(session)), 'session', fill);
  find('#closed').hidden = !closed.length;
  say(find('#closed summary'), `Closed sessions (${closed.length})`);
  showEach(find('#closed ul'), closed, 'session', fill);

  showRuns(runs, sessions);
  showLoans(loans);
  offerAgents(sessions.map(({ createdBy }) => createdBy));

  const { count = null, taken = [] } = desks ?? {};
  say(find('#desk-count'), count ? `${taken.length} of ${count} taken` : 'All free');
  Object.assign(find('#desk-meter'), { max: count ?? 1, value: taken.length });
  say(find('#desk-holders'), taken.join(', '));

  find('#no-hosts').hidden = hosts.length > 0;
  showEach(find('#hosts'), hosts.map((host, id) => ({ ...host, id })), 'host', fillHost);
}

/**
 * @param {HTMLElement} card
 * @param {import('./link.js').HandOff} handOff
 * @param {import('./link.js').HandOff[]} all
 */
function fillAsk(card, handOff, all) {
  // The fields by which a write differs from the others come first.
  const fields = handOff.approval?.fields ?? [];
  const like = all.filter(({ approval, reason }) => approval && reason === handOff.reason);
  const isShared = (/** @type {string} */ field) => Number(like.every(({ approval }) => approval?.fields.includes(field)));
  const shown = fields.toSorted((one, other) => isShared(one) - isShared(other)).slice(0, MOST_FIELDS_IN_LIST);
  const more = fields.length > shown.length ? [`and ${fields.length - shown.length} more`] : [];
  say(find('.fields', card), [...shown, ...more].join(' · '));
  say(find('.reason', card), handOff.reason);
  say(find('.who', card), askerOf(handOff));
  Object.assign(find('a', card), { href: `#ask/${handOff.id}`, ariaLabel: `Open: ${handOff.reason}` });
  showTab(find('canvas', card), handOff.tab, 'thumbnail');
}

/**
 * @param {HTMLElement} card
 * @param {import('./link.js').Session} session
 * @param {boolean} awaitsPerson
 */
function fillSession(card, session, awaitsPerson) {
  const { status, createdBy, project, profile, video, pause } = session;
  say(find('h3', card), session.name);
  showToned(find('.status', card), pause ? 'paused' : awaitsPerson ? 'waiting' : status);
  const button = find('.pause', card);
  say(button, !pause ? 'Pause' : pause.hasTabs ? 'Give back' : 'Resume');
  button.ariaLabel = `${button.textContent} ${session.name}`;
  const words = draftOf(session.id).words ?? '';
  say(find('.unsent', card), pause && words.trim() ? `Your words will go with it: “${words.trim()}”` : '');
  button.onclick = () => send({ type: pause ? 'resume' : 'pause', session: session.id, takesTabs: false, words });
  const recording = video ? `${video.size.width}×${video.size.height}, files so far: ${video.files}` : '';
  Object.assign(find('.video', card), { hidden: !video, title: recording });
  say(find('.who', card), `${createdBy} in ${lastPart(project)} · ${profile ? `profile ${lastPart(profile)}` : 'isolated'}`);
  find('.who', card).title = project;
  say(find('.problem', card), status === 'ready' ? '' : (session.lastError ?? ''));
  showEach(find('.tabs', card), session.tabs, 'thumbnail', (item, { id, title, url, current, modal }) => {
    Object.assign(find('a', item), { href: `#tab/${id}`, title: url, ariaCurrent: String(current) });
    say(find('span', item), title || url);
    find('.pill', item).hidden = !modal;
    showTab(find('canvas', item), id, 'thumbnail');
  });
}

/**
 * @param {HTMLElement} card
 * @param {import('./link.js').Host} host
 */
function fillHost(card, { pid, profile, browser, remote, headless, sessions }) {
  say(find('h3', card), !pid ? `${remote ? 'Remote' : 'Attached'} browser` : profile ? `Profile ${lastPart(profile)}` : 'Isolated pool');
  say(find('.facts', card), pid ? `${lastPart(browser)} · ${headless ? 'headless' : 'headed'} · pid ${pid}` : browser);
  say(find('.members', card), sessions.join(', ') || 'No sessions');
}
