// The lines above every view: a lost connection, a passing notice, and the hand-offs that are not on the screen.
import { clock, find, say, showEach } from './dom.js';

const NOTICE_MS = 10_000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let fading;

/** @param {string} text which goes by itself, or nothing to take the last away now */
export function notify(text) {
  say(find('#notice span'), text);
  find('#notice').hidden = !text;
  clearTimeout(fading);
  if (text) fading = setTimeout(notify, NOTICE_MS, '');
}

/** @param {boolean} isLive @param {Date} [lastHeard] */
export function showConnection(isLive, lastHeard) {
  say(find('#connection'), isLive ? 'Live' : 'Not connected');
  find('#connection').dataset.tone = isLive ? 'good' : 'bad';
  say(find('#last-heard'), lastHeard ? `What you see is from ${clock(lastHeard)}.` : '');
  find('#offline').hidden = isLive;
  document.body.classList.toggle('stale', !isLive);
  for (const part of document.querySelectorAll('.needs-fleet')) part.toggleAttribute('inert', !isLive);
}

/**
 * @param {import('./link.js').HandOff[]} handOffs
 * @param {string} [watched] the session on the stage
 */
export function showCalling(handOffs, watched) {
  showEach(find('#calls-for-you'), handOffs, 'calling', (item, { id, slot, reason, sessionId }) => {
    say(find('span', item), `${sessionId === watched ? 'This session' : slot} is waiting for you: ${reason}`);
    Object.assign(find('a', item), { href: `#ask/${id}`, ariaLabel: `Open: ${reason}` });
  });
}

find('#notice button').onclick = () => notify('');
