// The activity record as one timeline across agents, newest first.
import { dayAndClock, find, say, showEach, showPicture } from './dom.js';
import { send } from './link.js';

/**
 * @typedef {{ id: string, at: string, slot: string, outcome: string, sentence: string, writes: string[],
 *   reason: string | null, hasPicture: boolean }} Line
 * @typedef {{ lines: Line[], hasMore: boolean, problems: string[] }} Timeline
 */

const FIRST_LINES = 50;
const MOST_LINES = 2000;

/** @type {HTMLSelectElement} */
const agent = find('#agent');
/** @type {HTMLInputElement} */
const onlyWrites = find('#only-writes');
let limit = FIRST_LINES;
/** The query that the fleet has. */
let asked = '';

/**
 * Has the fleet send the timeline while it is on the screen.
 * @param {boolean} [isNewConnection]
 */
export function askForTimeline(isNewConnection = false) {
  const query = find('#overview').hidden ? null : { slot: agent.value || null, writes: onlyWrites.checked, limit };
  if (isNewConnection) asked = '';
  if (JSON.stringify(query) === (asked || 'null')) return;
  asked = JSON.stringify(query);
  send({ type: 'timeline', query });
}

/** @param {string[]} slots Agents to offer in the filter, besides those that it has. */
export function offerAgents(slots) {
  const known = new Set([...agent.options].map(({ value }) => value));
  for (const slot of new Set(slots)) if (!known.has(slot)) agent.add(new Option(slot, slot));
}

/** @param {Timeline} timeline */
export function showTimeline({ lines, hasMore, problems }) {
  offerAgents(lines.map(({ slot }) => slot));
  showEach(find('#timeline'), lines, 'line', fillLine);
  say(find('#record-problems'), problems.join('\n'));
  const isFiltered = agent.value || onlyWrites.checked;
  say(find('#no-lines'), isFiltered ? 'The record has no such entry.' : 'Nothing yet. What agents do is listed here.');
  find('#no-lines').hidden = lines.length > 0;
  find('#older').hidden = !hasMore || limit === MOST_LINES;
  find('#only-in-log').hidden = !hasMore || limit < MOST_LINES;
}

/**
 * @param {HTMLElement} item
 * @param {Line} line
 */
function fillLine(item, { id, at, outcome, sentence, writes, reason, hasPicture }) {
  say(find('time', item), dayAndClock(at));
  say(find('.deed', item), sentence);
  say(find('.write', item), writes.join('\n'));
  say(find('.cause', item), reason ?? '');
  say(find('.pill', item), outcome);
  find('.pill', item).dataset.outcome = outcome;
  item.classList.toggle('wrote', writes.length > 0);
  showPicture(find('a', item), hasPicture && `picture?id=${id}`);
}

agent.onchange = onlyWrites.onchange = () => {
  limit = FIRST_LINES;
  askForTimeline();
};
find('#older').onclick = () => {
  limit = Math.min(limit * 4, MOST_LINES);
  askForTimeline();
};
