// The tabs of the session on the stage: their strip, the browser's buttons, and which tab gets the person's input.
import { find, say, showEach } from './dom.js';
import { send } from './link.js';
/** @import { Tab } from './link.js' */

const SEND_AGAIN = 'This page came from a form. Reloading sends that form again.';

/** @type {Map<string, string>} the opener of each popup that has been on the stage, for when it has closed */
const openers = new Map();
/** @type {Tab | undefined} the tab on the stage, if the person may work in it */
let ownTab;

/** @param {object} request something that the person does in the tab, if it is theirs */
export function act(request) {
  if (ownTab) send({ ...request, tab: ownTab.id });
}

/** @param {object} input */
export const relay = (input) => act({ type: 'input', input });

/** @param {'back' | 'forward' | 'reload'} to */
export function travel(to) {
  if (to !== 'reload' || !ownTab?.cameFromPost || confirm(SEND_AGAIN)) act({ type: 'travel', to });
}

/**
 * That tab, or if it has closed, the nearest of its openers.
 * @param {Tab[]} tabs
 * @param {string | undefined} id
 * @returns {Tab | undefined}
 */
export function tabOrOpener(tabs, id) {
  return id ? (tabs.find((tab) => tab.id === id) ?? tabOrOpener(tabs, openers.get(id))) : undefined;
}

/**
 * @param {Tab[]} tabs
 * @param {Tab} shown
 * @param {boolean} isOwn whether the person may work in them
 * @param {(id: string) => void} choose
 */
export function showTabs(tabs, shown, isOwn, choose) {
  ownTab = isOwn ? shown : undefined;
  for (const { id, opener } of tabs) if (opener) openers.set(id, opener);
  showEach(find('#tabs'), tabs, 'tab', (button, { id, title, url, modal }) => {
    say(find('.title', button), title || url);
    say(find('.pill', button), !modal || id === shown.id ? '' : modal.kind === 'files' ? 'wants a file' : 'has a dialog');
    button.ariaPressed = String(id === shown.id);
    button.onclick = () => choose(id);
  });
  say(find('#address'), shown.url);
  find('#travel').hidden = find('#typing').hidden = !isOwn;
  find('#detached').hidden = !shown.isDetached;
}

export function leaveTabs() {
  ownTab = undefined;
}

for (const button of find('#travel').children) button.onclick = () => travel(button.value);
