// What happens between two looks: messages that come and go, and texts that keep growing.
import { after } from '../delay.js';
import { lineage, safe } from '../inspect/dom/safe.js';
import { tidy } from '../inspect/strings.js';
import { lastInputTime, pointedElement } from './attention.js';
import { allWordsOf } from './read/line.js';
import { LIVE_CSS } from './read/sight.js';
/** @import { Line } from './read/line.js' */

/** Changed elements are looked at this long after a change, and once more, by when a message has faded in. */
const SAMPLING_MS = 100;
const MOST_SAMPLED = 60;
const MOST_MESSAGES = 20;
const LONGEST_MESSAGE = 1000;
/** A text is growing once it has grown this often, until it pauses for longer than it did, or has gone on for too long. */
const LEAST_GROWTHS = 3;
const PAUSE_MS = { least: 400, most: 2500 };
const LONGEST_GROWING_MS = 120_000;
const MOST_CHILDREN = 500;
const NO_MESSAGE_CSS = 'dialog, [role=dialog], [role=listbox], [role=menu], [role=tooltip]';

/** @type {Map<Element, number>} The elements that have changed, with how many more times each is to be looked at. */
const changedElements = new Map();
/** @type {Map<Element, string[]>} The texts that each live region or toast has shown since the last answer. */
const messages = new Map();
/** @type {Map<Element, { length: number, count: number, since: number, at: number, pause: number }>} */
const growths = new Map();
/** @type {Line | undefined} */
let answeredTop;
let isSampling = false;

/**
 * The live region or the toast that an element is in.
 * @param {Element} element
 */
function messageAround(element) {
  const dom = safe(element);
  const live =
    dom.closest(LIVE_CSS) ?? (dom.childElementCount < 5 && dom.matches('body *') ? dom.querySelector(LIVE_CSS) : null);
  if (live) return live;
  const layer = lineage(element)
    .slice(0, 4)
    .find(it => getComputedStyle(it).position === 'fixed');
  if (!layer || safe(layer).querySelector(`${NO_MESSAGE_CSS}, input`) || dom.closest(NO_MESSAGE_CSS)) return null;
  const { width, height } = safe(layer).getBoundingClientRect();
  const isToast =
    width * height < (innerWidth * innerHeight) / 6 && safe(layer).querySelectorAll('a, button').length < 3;
  return isToast && !safe(layer).contains(pointedElement()) ? layer : null;
}

/** @param {Element} element */
function noteMessage(element) {
  const region = messageAround(element);
  if (!(region instanceof HTMLElement) || region.childElementCount > 20) return;
  const box = safe(region).getBoundingClientRect();
  if (box.width <= 1 || !safe(region).checkVisibility({ opacityProperty: true, visibilityProperty: true })) return;
  const text = tidy(safe(region).innerText);
  const texts = messages.get(region) ?? [];
  if (!text || text.length > LONGEST_MESSAGE || (!texts.length && messages.size >= MOST_MESSAGES)) return;
  // A count that runs, or a text that grows, is one message.
  const wording = (/** @type {string} */ it) => it.replace(/\d+/g, '');
  messages.set(region, [...texts.filter(old => !wording(text).startsWith(wording(old))).slice(-2), text]);
}

/** @param {Element} element */
function noteGrowth(element) {
  const dom = safe(element);
  if (dom.childElementCount > MOST_CHILDREN || dom.matches('html, body, head, head *, :read-write')) return;
  const { length } = dom.textContent ?? '';
  const old = growths.get(element);
  const at = performance.now();
  if (old && length === old.length) return;
  const goesOn = old && length > old.length && old.at > lastInputTime() && at - old.at < PAUSE_MS.most;
  const run = goesOn
    ? { count: old.count + 1, since: old.since, pause: at - old.at }
    : { count: 0, since: at, pause: 0 };
  growths.set(element, { length, at, ...run });
}

function sample() {
  isSampling = false;
  for (const [element, { at }] of growths) if (performance.now() - at > PAUSE_MS.most) growths.delete(element);
  for (const [element, looks] of changedElements) {
    if (looks > 1) changedElements.set(element, looks - 1);
    else changedElements.delete(element);
    if (!safe(element).isConnected) continue;
    noteMessage(element);
    noteGrowth(element);
  }
  sampleSoon();
}

function sampleSoon() {
  if (!isSampling && changedElements.size) after(SAMPLING_MS, sample);
  isSampling ||= changedElements.size > 0;
}

const watcher = new MutationObserver(records => {
  for (const { target, addedNodes } of records.slice(-MOST_SAMPLED))
    for (const node of [target instanceof Element ? target : target.parentElement, addedNodes[0]])
      if (node instanceof Element && changedElements.size < MOST_SAMPLED) changedElements.set(node, 2);
  sampleSoon();
});
const WATCHED_CHANGES = {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: ['class', 'style', 'hidden'],
};

export function isTextGrowing() {
  const now = performance.now();
  return [...growths].some(
    ([element, { count, since, at, pause }]) =>
      count + 1 >= LEAST_GROWTHS &&
      at > lastInputTime() &&
      now - at < Math.min(Math.max(2.5 * pause, PAUSE_MS.least), PAUSE_MS.most) &&
      now - since < LONGEST_GROWING_MS &&
      safe(element).checkVisibility(),
  );
}

/**
 * The messages that neither the last answer's page nor this one has.
 * @param {Line} top
 */
export function takePassedMessages(top) {
  const letters = (/** @type {string} */ text) => text.replace(/\P{L}/gu, '').toLowerCase();
  const texts = [...new Set([...messages.values()].flat())];
  const pages = texts.length ? [answeredTop, top].map(page => (page ? letters(allWordsOf(page)) : '')) : [];
  messages.clear();
  // Only a page that lean answers are given of is watched.
  if (!answeredTop) watcher.observe(document, WATCHED_CHANGES);
  answeredTop = top;
  // A view may put a button's name where the screen has its symbol, so the start of a message is enough.
  return texts
    .filter(text => !pages.some(page => page.includes(letters(text).slice(0, 24))))
    .map(text => text.toWellFormed());
}
