// The first view: hand-offs on top, then every session, desk and host.
import { askerOf, clock, find, lastPart, say, showEach } from './dom.js';
import { send } from './link.js';
import { showTab } from './pictures.js';

/** @type {Record<string, string>} the colour of a session's status or a call's outcome */
const TONES = {
  ready: 'good',
  ok: 'good',
  done: 'good',
  launching: 'busy',
  recovering: 'busy',
  closing: 'busy',
  running: 'busy',
  waiting: 'busy',
  paused: 'busy',
  error: 'bad',
  refused: 'bad',
  stopped: 'bad',
  broken: 'bad',
  profile_locked: 'bad',
};

/** @param {import('./link.js').Session} session */
const isClosed = ({ status, pause }) => status === 'closed' && !pause;

/** @param {import('./link.js').State} state */
export function showOverview({ handOffs, sessions, hosts = [], desks, refusals = [], runs = [] }) {
  find('#asking').hidden = !handOffs.length;
  showEach(find('#asks'), handOffs, 'ask', fillAsk);

  const closed = sessions.filter(isClosed);
  find('#no-sessions').hidden = sessions.length > closed.length;
  showEach(find('#sessions'), sessions.filter((session) => !isClosed(session)), 'session', fillSession);
  find('#closed').hidden = !closed.length;
  say(find('#closed summary'), `Closed sessions (${closed.length})`);
  showEach(find('#closed ul'), closed, 'session', fillSession);

  find('#refusals').hidden = !refusals.length;
  showCalls(find('#refusals table'), refusals.map((call) => ({ ...call, subject: `From ${call.slot}` })));

  find('#running').hidden = !runs.length;
  showEach(find('#runs'), runs, 'run', fillRun);

  const { count = null, taken = [] } = desks ?? {};
  say(find('#desk-count'), count ? `${taken.length} of ${count} taken` : 'All free');
  Object.assign(find('#desk-meter'), { max: count ?? 1, value: taken.length });
  say(find('#desk-holders'), taken.join(', '));

  find('#no-hosts').hidden = hosts.length > 0;
  showEach(find('#hosts'), hosts.map((host, id) => ({ ...host, id })), 'host', fillHost);
}

/**
 * @param {HTMLElement} element
 * @param {string} word
 */
function showToned(element, word) {
  say(element, word.replace('_', ' '));
  element.dataset.tone = TONES[word] ?? '';
}

/**
 * @param {HTMLElement} card
 * @param {import('./link.js').HandOff} handOff
 */
function fillAsk(card, handOff) {
  say(find('.reason', card), handOff.reason);
  say(find('.who', card), askerOf(handOff));
  Object.assign(find('a', card), { href: `#ask/${handOff.id}`, ariaLabel: `Open: ${handOff.reason}` });
  showTab(find('canvas', card), handOff.tab, 'thumbnail');
}

/**
 * @param {HTMLElement} card
 * @param {import('./link.js').Session} session
 */
function fillSession(card, session) {
  const { status, createdBy, project, profile, video, pause } = session;
  say(find('h3', card), session.name);
  showToned(find('.status', card), pause ? 'paused' : status);
  const button = find('.pause', card);
  say(button, !pause ? 'Pause' : pause.hasTabs ? 'Give back' : 'Resume');
  button.ariaLabel = `${button.textContent} ${session.name}`;
  button.onclick = () => send({ type: pause ? 'resume' : 'pause', session: session.id, takesTabs: false, words: '' });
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
  showCalls(find('table', card), session.calls);
}

/**
 * @param {HTMLElement} table
 * @param {import('./link.js').Call[]} calls
 */
function showCalls(table, calls) {
  showEach(table, calls, 'call', (rows, { at, tool, outcome, milliseconds, subject, reason }) => {
    say(find('.at', rows), clock(at));
    say(find('.tool', rows), tool);
    showToned(find('.outcome', rows), outcome);
    say(find('.took', rows), milliseconds === null ? '' : duration(milliseconds));
    find('.failure', rows).hidden = !reason;
    say(find('.subject', rows), subject ?? '');
    say(find('.cause', rows), reason ?? '');
  });
}

/** @param {number} milliseconds */
const duration = (milliseconds) => (milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`);

/**
 * @param {HTMLElement} card
 * @param {import('./link.js').Host} host
 */
function fillHost(card, { pid, profile, browser, remote, headless, sessions }) {
  say(find('h3', card), !pid ? `${remote ? 'Remote' : 'Attached'} browser` : profile ? `Profile ${lastPart(profile)}` : 'Isolated pool');
  say(find('.facts', card), pid ? `${lastPart(browser)} · ${headless ? 'headless' : 'headed'} · pid ${pid}` : browser);
  say(find('.members', card), sessions.join(', ') || 'No sessions');
}

/**
 * @param {HTMLElement} card
 * @param {import('./link.js').Run} run
 */
function fillRun(card, { flow, slot, since, rows, done, stopped, unknown, isOver }) {
  say(find('h3', card), flow);
  showToned(find('.pill', card), !isOver ? 'running' : done === rows ? 'done' : 'stopped');
  Object.assign(find('progress', card), { max: rows, value: done + stopped + unknown, ariaLabel: `Rows of ${flow}` });
  const faults = [...stopped ? [`${stopped} stopped`] : [], ...unknown ? [`${unknown} unknown`] : []];
  say(find('.counts', card), [`${done} of ${rows} rows done`, ...faults].join(', '));
  say(find('.quiet', card), `${slot}, since ${clock(since)}`);
}
