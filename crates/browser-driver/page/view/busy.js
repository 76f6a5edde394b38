// The signs in a document that it is still at work.
import { factsOf, survey } from '../inspect/dom/facts.js';
import { safe } from '../inspect/dom/safe.js';
import { isTextGrowing } from './meanwhile.js';
import { allWordsOf, holdsControl } from './read/line.js';
import { markedBusy } from './read/parts.js';
import { standingOf } from './read/values.js';
/** @import { Line } from './read/line.js' */

/** A bar that has not moved for this long shows an amount, such as a quota, and no work. */
const STILL_BAR_MS = 2000;
/** A page that is older than this, or has more lines, is taken to be as it means to be. */
const LONGEST_START_MS = 20_000;
const MOST_SHELL_LINES = 20;
const SAYS_NOTHING_YET = /^((loading|please wait)\b.{0,40})?$/i;

/** @type {WeakMap<Element, { standing: string, since: number }>} */
const barHistory = new WeakMap();

/** @param {Element} bar */
function isRunning(bar) {
  const facts = factsOf(bar);
  if (!facts.dom.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
  const standing = standingOf(facts);
  if (!standing) return true;
  const known = barHistory.get(bar);
  const since = known?.standing === standing ? known.since : performance.now();
  barHistory.set(bar, { standing, since });
  const end = Number(
    facts.attribute('aria-valuemax') ?? facts.attribute('max') ?? (facts.tag === 'progress' ? 1 : 100),
  );
  return (
    performance.now() - since < STILL_BAR_MS &&
    !(Number(facts.attribute('aria-valuenow') ?? facts.attribute('value')) >= end)
  );
}

/**
 * Whether an application shows no more than its shell: nothing, a word that it is loading, or an empty main part.
 * @param {Line} top
 */
function hasDrawnNothing(top) {
  // Counting the scripts walks the page, so that comes last.
  return window === window.top && showsOnlyShell(top) && safe(document).scripts.length > 0;
}

/** @param {Line} top */
function showsOnlyShell(top) {
  const page = safe(document);
  if (!top.children.length) return true;
  if (performance.now() > LONGEST_START_MS) return false;
  if (top.children.some(({ role, pieces, children }) => role === 'main' && !pieces.length && !children.length))
    return true;
  if (top.height > 3 || [top, ...top.children].some(({ children }) => children.length > MOST_SHELL_LINES)) return false;
  const main = page.querySelector('main, [role=main]');
  if (!main?.checkVisibility()) return !holdsControl(top) && SAYS_NOTHING_YET.test(allWordsOf(top));
  return (
    !main.querySelector('a, button, canvas, iframe, img, input, select, textarea, :not(:defined), [role]') &&
    SAYS_NOTHING_YET.test(main.textContent?.trim() ?? '') &&
    ![main, ...main.querySelectorAll('*')].some(
      element => safe(element).shadowRoot || element instanceof HTMLSlotElement,
    )
  );
}

/**
 * @param {Line} top
 * @param {Line[]} notable
 * @returns {string[]}
 */
export function signsOfWork(top, notable) {
  /** @param {string | null} name */
  const quoted = name => (name ? ` ${JSON.stringify(name.toWellFormed())}` : '');
  const bars = survey(() => notable.filter(({ role, element }) => role === 'progressbar' && isRunning(element)));
  for (const element of markedBusy) {
    if (!safe(element).isConnected || safe(element).getAttribute('aria-busy') !== 'true') markedBusy.delete(element);
  }
  const regions = [...markedBusy].filter(element => safe(element).checkVisibility());
  return [
    ...(hasDrawnNothing(top) ? ['the page has drawn nothing yet'] : []),
    ...(isTextGrowing() ? ['a text is still growing'] : []),
    ...bars.map(({ name }) => `a progress bar${quoted(name)} is running`),
    ...regions.map(
      element => `<${safe(element).localName}>${quoted(safe(element).getAttribute('aria-label'))} has aria-busy`,
    ),
  ];
}
