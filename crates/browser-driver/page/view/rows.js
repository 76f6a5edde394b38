// Collects the rows of a virtual list or grid, which draws only those near the screen, by scrolling through it.
import { after, nextFrame } from '../delay.js';
import { safe } from '../inspect/dom/safe.js';
import { wordSet } from '../inspect/strings.js';
import { readElement } from './follow/page.js';
import { SLACK, paneOf } from './panes.js';
import { Line, allWordsOf } from './read/line.js';
import { edgesOf } from './screen.js';
import { SCREEN_SHARE, pageScroller, scrollerAround } from './scrolling.js';

/** @typedef {{ key: number, words: string, index: string | null, y: number, top: number, bottom: number, line: Line }} DrawnRow */

const LIST_ROLES = wordSet('feed grid list listbox table tree treegrid');
/** A list that draws more lines than this draws them all. */
const MOST_DRAWN = 1000;
/** In a pane, an empty stretch of this many pixels may be rows that are not drawn. */
const LEAST_GAP = 24;
const MOST_COLLECTORS = 50;
const FRAME_LIMIT_MS = 100;
const DRAWING_LIMIT_MS = 1000;

/** @param {Element} scroller */
function windowOf(scroller) {
  const top = scroller === pageScroller() ? 0 : edgesOf(scroller).top + safe(scroller).clientTop;
  return { top, bottom: top + safe(scroller).clientHeight };
}

/**
 * The longest stretch between `top` and `bottom` that none of the lines covers.
 * @param {Line[]} lines
 * @param {{ top: number, bottom: number }} range
 */
function widestGap(lines, { top, bottom }) {
  let widest = { top, length: 0 };
  let reached = top;
  for (const edges of [
    ...lines.map(line => edgesOf(line.element)).sort((a, b) => a.top - b.top),
    { top: bottom, bottom },
  ]) {
    const length = Math.min(edges.top, bottom) - reached;
    if (length > widest.length) widest = { top: reached, length };
    reached = Math.max(reached, edges.bottom);
  }
  return widest;
}

/**
 * The line whose children are the rows: this one, or the list that is most of it.
 * @param {Line} line
 * @returns {Line}
 */
function rowHolder(line) {
  const [only] = line.children;
  return line.children.length === 1 && (LIST_ROLES.has(only.role) || only.scrolls) ? rowHolder(only) : line;
}

class Collector {
  /** @type {DrawnRow[]} Those of the step before. */
  #previous = [];
  /** @type {Set<string>} */
  #indexes = new Set();
  #count = 0;

  /**
   * @param {Line} list The line whose element is as long as all rows together, or is the scroller.
   * @param {Element} scroller
   */
  constructor(list, scroller) {
    const holder = rowHolder(list);
    this.extent = list.element === scroller ? null : list.element;
    this.key = holder.key;
    this.element = holder.element;
    this.scroller = paneOf(scroller);
    this.scrollerElement = scroller;
    this.home = this.scroller.scrollTop;
    /** Where the rows that have not been taken begin. */
    this.position = this.extent ? Math.max(0, this.home + edgesOf(this.extent).top - windowOf(scroller).top) : 0;
  }

  #lines() {
    if (!safe(this.element).isConnected)
      throw new Error('The list was taken off the page while it was read. Read it again.');
    const top = readElement(this.element);
    const own = top.children.find(line => line.key === this.key);
    return own ? own.children : top.children;
  }

  /** @param {number} position */
  async scrollTo(position) {
    await this.scroller.scrollTo({ top: position, behavior: 'instant' });
    await nextFrame(FRAME_LIMIT_MS);
    await nextFrame(FRAME_LIMIT_MS);
  }

  /**
   * Whether scrolling to an empty stretch draws other lines.
   * @param {number} gapTop
   */
  async isVirtual(gapTop) {
    const drawn = () => this.#lines().map(allWordsOf).join('\n');
    const before = drawn();
    const wanted = this.home + gapTop - windowOf(this.scrollerElement).top;
    await this.scrollTo(Math.abs(wanted - this.home) < LEAST_GAP ? this.scroller.scrollHeight : wanted);
    if (drawn() === before) await new Promise(resolve => after(2 * FRAME_LIMIT_MS, () => resolve(undefined)));
    const differs = drawn() !== before;
    await this.scrollTo(this.home);
    return differs;
  }

  /** Scrolls to the next rows, and waits until they fill the screen. */
  async advance() {
    await this.scrollTo(this.position);
    const isFilled = () => {
      const shown = windowOf(this.scrollerElement);
      const own = edgesOf(this.element);
      const range = { top: Math.max(shown.top, own.top), bottom: Math.min(shown.bottom, own.bottom) };
      return widestGap(this.#lines(), range).length < this.scroller.clientHeight / 2;
    };
    for (const deadline = performance.now() + DRAWING_LIMIT_MS; !isFilled() && performance.now() < deadline;)
      await nextFrame(FRAME_LIMIT_MS);
  }

  /** The rows on the screen that were not taken before. Rows that read alike are told apart by where they are. */
  take() {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    const shown = windowOf(this.scrollerElement);
    const isLast =
      scrollTop + clientHeight >= scrollHeight - 1 || (!!this.extent && edgesOf(this.extent).bottom <= shown.bottom);
    if (!isLast && Math.abs(scrollTop - this.position) > clientHeight / 2)
      throw new Error('The page scrolled the list while it was read. Read it again.');
    const drawn = this.#lines().map(line => {
      const { top, bottom } = edgesOf(line.element);
      const index =
        ['aria-rowindex', 'aria-posinset'].map(name => safe(line.element).getAttribute(name)).find(Boolean) ?? null;
      return {
        key: line.key,
        words: allWordsOf(line),
        index: line.role === 'treeitem' ? null : index,
        y: top - shown.top + scrollTop,
        top,
        bottom,
        line,
      };
    });
    const rows = drawn.filter(row => isLast || row.top < shown.bottom).sort((a, b) => a.y - b.y);
    /** @param {DrawnRow} row */
    const wasTaken = row =>
      row.index
        ? this.#indexes.has(row.index)
        : this.#previous.some(
            old =>
              old.words === row.words &&
              (Math.abs(old.y - row.y) < 2 ||
                (old.key === row.key && (Math.abs(old.y - row.y) < clientHeight / 2 || this.#isPinned(row)))),
          );
    const fresh = rows.filter(row => !wasTaken(row));
    for (const { index } of fresh) if (index) this.#indexes.add(index);
    this.#previous = rows;
    this.position = scrollTop + clientHeight * SCREEN_SHARE;
    this.#count += fresh.length;
    return {
      holder: new Line(this.element, 'page').adopt([
        ...fresh.map(row => row.line),
        ...(isLast ? this.#shortfall() : []),
      ]),
      isLast,
    };
  }

  /** Says so if the list has more rows than scrolling has brought. */
  #shortfall() {
    const grid = safe(this.element).closest('[aria-rowcount]');
    const total = Number(
      grid?.getAttribute('aria-rowcount') ??
        safe(this.element).querySelector('[aria-setsize]')?.getAttribute('aria-setsize'),
    );
    // A grid's header counts as a row, and may stand outside what scrolls.
    const count =
      this.#count +
      [...(grid?.querySelectorAll('[role=row], tr') ?? [])].filter(row => !safe(this.element).contains(row)).length;
    const text = `(These are ${count} of ${total} rows. Scrolling brings no more: the others may be on further pages.)`;
    return total > count ? [Object.assign(new Line(this.element, 'text', 1), { pieces: [text] })] : [];
  }

  /**
   * Whether a line stays on the screen, as a header does.
   * @param {DrawnRow} row
   */
  #isPinned({ line }) {
    for (
      let at = /** @type {Element | null} */ (line.element);
      at && at !== this.scrollerElement;
      at = at.parentElement
    ) {
      if (/sticky|fixed/.test(getComputedStyle(at).position)) return true;
    }
    return false;
  }
}

/** @type {Map<number, Collector>} */
const collectors = new Map();
let lastCollector = 0;

/**
 * Finds the virtual lists at or under a line, and gives for each the key of the line that holds its rows, and its collector.
 * @param {Line} line
 * @param {Element} [outer] What scrolls it.
 * @returns {Promise<{ key: number, collector: number }[]>}
 */
export async function findVirtualLists(line, outer = scrollerAround(line.element)) {
  const scroller = line.scrolls ? line.element : outer;
  const inner = [];
  for (const child of line.children)
    if (child.children.length || child.scrolls) inner.push(...(await findVirtualLists(child, scroller)));
  const mayBe = line.scrolls || LIST_ROLES.has(line.role) || line.role === 'main' || line.role === 'page';
  const { scrollTop, scrollHeight, clientHeight } = paneOf(scroller);
  if (inner.length || !mayBe || line.children.length > MOST_DRAWN || scrollHeight <= clientHeight + SLACK) return inner;

  const start = windowOf(scroller).top - scrollTop;
  const gap = widestGap(
    line.children,
    line.element === scroller ? { top: start, bottom: start + scrollHeight } : edgesOf(line.element),
  );
  if (!line.drawn.length && gap.length < (line.scrolls ? LEAST_GAP : clientHeight)) return [];
  const collector = new Collector(line, scroller);
  if (!(await collector.isVirtual(gap.top))) return [];
  collectors.set(++lastCollector, collector);
  collectors.delete(lastCollector - MOST_COLLECTORS);
  return [{ key: collector.key, collector: lastCollector }];
}

/**
 * The same under those lines of a tree that have these keys.
 * @param {Line} line
 * @param {Set<number>} keys
 * @returns {ReturnType<typeof findVirtualLists>}
 */
export async function findVirtualListsAt(line, keys) {
  if (keys.has(line.key)) return findVirtualLists(line);
  const found = [];
  for (const child of line.children) if (child.children.length) found.push(...(await findVirtualListsAt(child, keys)));
  return found;
}

/** @param {number} number */
export function collectorOf(number) {
  const collector = collectors.get(number);
  if (!collector) throw new Error('The list is no longer on the page. Read it again.');
  return collector;
}
