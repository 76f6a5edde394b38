// The popup, which is also the options page: pairing, and the choice of tabs and logins.

import { connectForm, openFor, showAsked } from './login-form.js';

const REFRESH_MS = 500;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const valueOf = (id) => /** @type {HTMLInputElement} */ (byId(id)).value;

/** Why the person's last request failed. */
let failure = '';
/** What is on show. Drawing it again would disturb a click or a screen reader. */
let shown = '';

/** @param {import('./worker.js').Request} request */
async function ask(request) {
  /** @type {import('./worker.js').View} */
  const view = await chrome.runtime.sendMessage(request);
  if (request.type !== 'view') failure = view.error ?? '';
  showAsked(view.asked);
  draw(view);
  return view;
}

/** @param {import('./worker.js').View} view */
function draw({ link, tabs }) {
  const view = JSON.stringify([link, tabs, failure]);
  if (view === shown) return;
  shown = view;

  const states = {
    unpaired: 'Not paired',
    refused: 'Turned away',
    waiting: 'Waiting for forge-mcp to start',
    connected: `Connected as ${link.name}`,
  };
  Object.assign(byId('state'), { textContent: states[link.state], className: link.state });
  const problem = failure || link.refusal;
  Object.assign(byId('error'), { textContent: problem, hidden: !problem });
  const isPaired = link.state === 'waiting' || link.state === 'connected';
  byId('pairing').hidden = isPaired;
  byId('lending').hidden = !isPaired;
  byId('empty').hidden = tabs.length > 0;

  const focused = document.activeElement?.id;
  byId('tabs').replaceChildren(...tabs.sort((a, b) => Number(b.active) - Number(a.active)).map(row));
  if (focused) document.getElementById(focused)?.focus();
}

/** @param {import('./tabs.js').Row} tab */
function row({ tabId, title, url, shared, holder }) {
  const item = document.importNode(/** @type {HTMLTemplateElement} */ (byId('row')).content, true).children[0];
  const [heading, detail, loginButton, button] = item.querySelectorAll('strong, small, button');
  const use = holder ? `In use by ${holder}` : shared && 'Lent to the next agent that asks';
  item.classList.toggle('shared', shared);
  heading.textContent = title || url;
  heading.setAttribute('title', heading.textContent);
  detail.textContent = [use, URL.canParse(url) && new URL(url).host].filter(Boolean).join(' · ');
  Object.assign(loginButton, { id: `login-${tabId}`, hidden: !/^https?:/.test(url) });
  loginButton.ariaLabel = `Lend login of ${heading.textContent}`;
  loginButton.addEventListener('click', () => openFor(tabId, new URL(url)));
  button.id = `tab-${tabId}`;
  button.textContent = shared ? 'Take back' : 'Lend tab';
  button.ariaLabel = `${button.textContent} ${heading.textContent}`;
  button.addEventListener('click', () => ask(shared ? { type: 'takeBack', tabId } : { type: 'lend', tabId }));
  return item;
}

byId('pairing').addEventListener('submit', (event) => {
  event.preventDefault();
  ask({ type: 'pair', code: valueOf('code'), name: valueOf('name') });
});
byId('unpair').addEventListener('click', () => ask({ type: 'unpair' }));
connectForm(ask);
ask({ type: 'view' });
setInterval(() => ask({ type: 'view' }), REFRESH_MS);
