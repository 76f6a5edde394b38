// The lines of this document, kept up to date.
import { factsOf, survey } from '../../inspect/dom/facts.js';
import { SMALL_PAGE } from '../../inspect/dom/kept.js';
import { safe } from '../../inspect/dom/safe.js';
import { settings } from '../../inspect/settings.js';
import { linesOf } from '../read/flow.js';
import { Line, freshHandles } from '../read/line.js';
import { Reader } from '../read/parts.js';
import { linesOnScreen } from '../screen.js';
import { keepRefs } from './redraws.js';
import { Staleness } from './staleness.js';
/** @import { Part } from '../read/parts.js' */

settings.seesBehindModals = true;
// Matching the sheets' rules searches the whole page, which reading one screen again must not.
settings.asksBeforeReadingSheets = 1000;

/** @type {{ part: Part, top: Line, onScreen: Line[], address: string, staleness: Staleness | null } | null} */
let lastReading = null;

/**
 * @param {Element} element
 * @param {Part} part
 */
function topLine(element, part) {
  const holder = safe(document).documentElement;
  return new Line(holder, 'page').adopt(linesOf(factsOf(element), part.items));
}

/** Scripts also put things beside the body. */
function rootElement() {
  const { body, documentElement } = safe(document);
  return body && documentElement.childElementCount <= 2 ? body : documentElement;
}

/**
 * The line that holds all others. Null while the document has no element.
 * @param {object} [options]
 * @param {boolean} [options.isForScreen] Leaves what has changed off the screen with no mutation to the next reading.
 * @param {boolean} [options.defersLists] Lets the first reading leave the middle of long lists to the next.
 */
export function readPage({ isForScreen = false, defersLists = false } = {}) {
  const root = rootElement();
  if (!root) return null;
  return survey(() => {
    const last = lastReading;
    const weight = last?.part.weight ?? 0;
    last?.staleness?.gather();
    if (!isForScreen) last?.staleness?.sweep(weight);
    const isKept = !!last?.staleness && !last.staleness.hasOverflowed && last.part.element === root;
    if (!isKept) last?.staleness?.stop();
    const isLarge = () => Math.max(weight, safe(document).getElementsByTagName('*').length) > SMALL_PAGE;
    const staleness = isKept ? last.staleness : isLarge() ? new Staleness() : null;
    // What is or was on the screen is always read again, for the changes that no watch sees, such as of a size or a cursor.
    if (isKept)
      for (const line of [...last.onScreen, ...linesOnScreen(last.top)])
        if (!line.children.length || line.scrolls) staleness?.mark(line.element);
    freshHandles.clear();
    const reader = new Reader(staleness, defersLists && !last);
    const part = reader.read(root, isKept ? last.part : undefined);
    staleness?.clear();
    for (const list of reader.deferred) staleness?.mark(list, staleness.whole);
    const top = part === last?.part ? last.top : topLine(root, part);
    if (freshHandles.size && last?.address === location.href) keepRefs(last.top, top, freshHandles);
    lastReading = { part, top, onScreen: linesOnScreen(top), address: location.href, staleness };
    return top;
  });
}

/**
 * The same for one element, read afresh.
 * @param {Element} element
 */
export function readElement(element) {
  return survey(() => topLine(element, new Reader(null).read(element, undefined)));
}

/** The lines that were on the screen when the page was last read. */
export function lastOnScreen() {
  return lastReading?.onScreen ?? [];
}
