// The Web Vitals of this document, by their published definitions.
import { mention } from './mention.js';

/** Shifts count together while they are less than this far apart. */
const SHIFT_GAP_MS = 1000;
/** The longest that one window of layout shifts lasts. */
const SHIFT_WINDOW_MS = 5000;
const MOST_ENTRIES = 5000;

/** @type {any[]} */
const seenEntries = [];
/** @type {PerformanceObserver | undefined} */
let vitalsObserver;
let watchedFrom = 0;

/** @param {PerformanceEntry[]} entries */
function keepEntries(entries) {
  seenEntries.push(...entries.slice(0, MOST_ENTRIES - seenEntries.length));
}

/** @param {{ fromNow: boolean }} options whether what has shifted so far is of no interest */
export function watchVitals({ fromNow }) {
  if (fromNow) watchedFrom = performance.now();
  if (vitalsObserver) return;
  vitalsObserver = new PerformanceObserver(list => keepEntries(list.getEntries()));
  for (const type of ['paint', 'largest-contentful-paint', 'layout-shift']) vitalsObserver.observe({ type, buffered: true });
}

/** @param {any[]} shifts */
function worstWindow(shifts) {
  let worst = 0;
  let sum = 0;
  let first = -Infinity;
  let last = -Infinity;
  for (const { value, startTime } of shifts) {
    if (startTime - last >= SHIFT_GAP_MS || startTime - first >= SHIFT_WINDOW_MS) {
      sum = 0;
      first = startTime;
    }
    sum += value;
    last = startTime;
    worst = Math.max(worst, sum);
  }
  return worst;
}

/** @param {Node | null | undefined} node */
function mentionNode(node) {
  const element = node instanceof Element ? node : node?.parentElement;
  return element?.isConnected ? mention(element) : undefined;
}

/** @param {any} shift */
function describeShift({ value, sources, hadRecentInput }) {
  const area = (/** @type {any} */ { currentRect }) => currentRect.width * currentRect.height;
  const source = sources.toSorted((/** @type {any} */ one, /** @type {any} */ other) => area(other) - area(one))[0];
  const by = ['x', 'y'].map(axis => (source ? Math.round(source.currentRect[axis] - source.previousRect[axis]) : 0));
  return { score: value, element: mentionNode(source?.node), by, followsInput: hadRecentInput };
}

export function readVitals() {
  watchVitals({ fromNow: false });
  keepEntries(vitalsObserver?.takeRecords() ?? []);
  const [load] = /** @type {any[]} */ (performance.getEntriesByType('navigation'));
  const sinceShown = (/** @type {number | undefined} */ time) => time && Math.max(0, time - (load?.activationStart ?? 0));
  const largest = seenEntries.findLast(it => it.entryType === 'largest-contentful-paint');
  const shifts = seenEntries.filter(it => it.entryType === 'layout-shift');
  return {
    ttfb: sinceShown(load?.responseStart),
    fcp: sinceShown(seenEntries.find(it => it.name === 'first-contentful-paint')?.startTime),
    lcp: sinceShown(largest?.startTime),
    largest: mentionNode(largest?.element),
    cls: worstWindow(shifts.filter(it => !it.hadRecentInput)),
    shifts: shifts.filter(it => it.startTime >= watchedFrom).map(describeShift),
  };
}
