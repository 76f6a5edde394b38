// Fills the page's templates. Whatever comes from agents and pages goes in as text, never as markup.

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {any} the element, which index.html is known to have
 */
export const find = (selector, root = document) => root.querySelector(selector);

/**
 * Leaves text that is the same alone, so that a selection in it stays and a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {string} template its id
 * @returns {HTMLElement}
 */
export const stamp = (template) => document.importNode(find(`template#${template}`).content.firstElementChild, true);

/**
 * Gives `list` a child for each item. A child stays with its item, and so keeps its focus and its picture.
 * @template {{ id: string | number }} T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {string} template
 * @param {(element: HTMLElement, item: T) => void} fill
 */
export function showEach(list, items, template, fill) {
  const wanted = new Set(items.map(({ id }) => String(id)));
  const known = new Map();
  for (const child of /** @type {HTMLElement[]} */ ([...list.children])) {
    if (wanted.has(child.dataset.id ?? '')) known.set(child.dataset.id, child);
    else child.remove();
  }
  for (const [index, item] of items.entries()) {
    const element = known.get(String(item.id)) ?? stamp(template);
    element.dataset.id = String(item.id);
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
    fill(element, item);
  }
}

/** @param {string | Date} time */
export const clock = (time) => new Date(time).toLocaleTimeString(undefined, { hourCycle: 'h23' });

/** @param {string} time whose day is left out if it is today */
export function dayAndClock(time) {
  const day = new Date(time).toLocaleDateString();
  return day === new Date().toLocaleDateString() ? clock(time) : `${day} ${clock(time)}`;
}

/** @param {string} path */
export const lastPart = (path) => path.split('/').findLast(Boolean) ?? path;

/** @param {import('./link.js').HandOff} handOff */
export const askerOf = ({ slot, project, since }) =>
  `${slot} in ${lastPart(project)} has been waiting since ${clock(since)}`;

/** @type {Record<string, string>} the colour of the status of a session, a run or a row */
const TONES = {
  ready: 'good',
  done: 'good',
  launching: 'busy',
  recovering: 'busy',
  closing: 'busy',
  running: 'busy',
  waiting: 'busy',
  paused: 'busy',
  stopping: 'busy',
  unknown: 'bad',
  stopped: 'bad',
  broken: 'bad',
  profile_locked: 'bad',
};

/**
 * @param {HTMLElement} element
 * @param {string} word
 */
export function showToned(element, word) {
  say(element, word.replace(/[_-]/, ' '));
  element.dataset.tone = TONES[word] ?? '';
}

/**
 * @param {HTMLAnchorElement} link to the picture at full size, with the picture inside it
 * @param {string | false} address
 */
export function showPicture(link, address) {
  link.hidden = !address;
  if (address && link.getAttribute('href') !== address) link.href = find('img', link).src = address;
}
