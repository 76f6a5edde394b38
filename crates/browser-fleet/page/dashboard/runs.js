// The cards of flows that run or have just run, with their rows.
import { clock, find, say, showEach, showPicture, showToned } from './dom.js';
import { send } from './link.js';
/** @import { Run, Session } from './link.js' */

/**
 * @param {Run[]} runs
 * @param {Session[]} sessions
 */
export function showRuns(runs, sessions) {
  find('#running').hidden = !runs.length;
  showEach(find('#runs'), runs, 'run', (card, run) => {
    fillRun(card, run, !!sessions.find(({ id }) => id === run.sessionId)?.pause);
  });
}

/**
 * @param {HTMLElement} card
 * @param {Run} run
 * @param {boolean} isPaused
 */
function fillRun(card, run, isPaused) {
  const { id, flow, slot, sessionId, since, rows, done, stopped, unknown, isOver, isCalledOff } = run;
  const whileUnderWay = isCalledOff ? 'stopping' : isPaused ? 'paused' : 'running';
  say(find('h3', card), flow);
  showToned(find('.pill', card), !isOver ? whileUnderWay : done === rows ? 'done' : 'stopped');
  const ended = done + stopped + unknown;
  Object.assign(find('progress', card), { max: rows, value: ended, ariaLabel: `Rows of ${flow}` });
  const others = Object.entries({ stopped, unknown, 'not finished': isOver ? rows - ended : 0 });
  const faults = others.filter(([, count]) => count > 0).map(([status, count]) => `${count} ${status}`);
  say(find('.counts', card), [`${done} of ${rows} rows done`, ...faults].join(', '));
  say(find('.who', card), `${slot}, since ${clock(since)}`);

  const [hold, stop] = [find('.pause', card), find('.stop', card)];
  hold.hidden = stop.hidden = isOver || isCalledOff;
  say(hold, isPaused ? 'Resume' : 'Pause');
  hold.ariaLabel = `${hold.textContent} the run of ${flow}`;
  hold.onclick = () => send({ type: isPaused ? 'resume' : 'pause', session: sessionId, takesTabs: false, words: '' });
  stop.ariaLabel = `Stop the run of ${flow}`;
  stop.onclick = () => send({ type: 'stopRun', run: id });

  const listed = Object.entries(run.listed).map(([number, row]) => ({ ...row, id: number }));
  showEach(find('.rows', card), listed, 'row', (item, { id: number, values, status, reason, hasPicture }) => {
    say(find('.number', item), `Row ${number}`);
    say(find('.values', item), values.join(' · '));
    say(find('.cause', item), reason ?? '');
    showToned(find('.pill', item), status ?? whileUnderWay);
    showPicture(find('a', item), hasPicture && `picture?id=${id}&row=${number}`);
  });
  const unlisted = ended - listed.filter(({ status }) => status && status !== 'not-started').length;
  say(find('.unlisted', card), unlisted > 0 ? `Rows that are only in the run's results: ${unlisted}` : '');
}
