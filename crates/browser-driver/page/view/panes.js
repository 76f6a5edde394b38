// What scrolls: elements that the browser scrolls, and lists that a script moves when the wheel turns.
import { nextFrame } from '../delay.js';
import { safe } from '../inspect/dom/safe.js';
import { LISTENS, listensFor } from './read/probe.js';

/** Content that overflows by no more than this is not worth a scroll. */
export const SLACK = 8;
/** An editor keeps its lines in a layer that is taller than any text. */
const TALLEST_CONTENT = 1_000_000;
const MOST_TURNS = 12;
const DRAWING_MS = 100;

/**
 * The element that is as tall as all of a wheeled list's rows.
 * @param {Element} element
 * @returns {Element | undefined}
 */
function trackIn(element) {
  const heightOf = (/** @type {Element} */ it) => safe(it).getBoundingClientRect().height;
  const [tallest] = [...safe(element).children].slice(0, 20).sort((a, b) => heightOf(b) - heightOf(a));
  return tallest && heightOf(tallest) > TALLEST_CONTENT ? (trackIn(tallest) ?? tallest) : tallest;
}

/** @param {Element} element */
export function scrollsByWheel(element) {
  const isHeard = [element, safe(element).parentElement].some(
    it => it && it !== safe(document).body && listensFor(it, LISTENS.wheel),
  );
  if (!isHeard || !/hidden|clip/.test(getComputedStyle(element).overflowY)) return false;
  const pane = new WheeledPane(element);
  return pane.scrollHeight > pane.clientHeight + SLACK;
}

/** @param {Element} element */
export function scrollsByItself(element) {
  const { overflowX, overflowY } = getComputedStyle(element);
  if (!/auto|scroll/.test(overflowX + overflowY)) return scrollsByWheel(element);
  const { scrollHeight, clientHeight, scrollWidth, clientWidth } = safe(element);
  return (
    (/auto|scroll/.test(overflowY) && scrollHeight > clientHeight + SLACK) ||
    (/auto|scroll/.test(overflowX) && scrollWidth > clientWidth + SLACK) ||
    scrollsByWheel(element)
  );
}

/** A list that only the wheel moves, with the members of an element that scrolls. */
export class WheeledPane {
  scrollLeft = 0;

  /** @param {Element} element */
  constructor(element) {
    this.element = element;
    this.dom = safe(element);
    this.clientHeight = this.dom.clientHeight;
    this.clientWidth = this.scrollWidth = this.dom.clientWidth;
  }

  get #track() {
    const track = trackIn(this.element);
    const box = track && safe(track).getBoundingClientRect();
    return box && box.height > this.clientHeight ? box : null;
  }

  get scrollTop() {
    const track = this.#track;
    return track
      ? Math.round(this.dom.getBoundingClientRect().top + this.dom.clientTop - track.top)
      : this.dom.scrollTop;
  }

  get scrollHeight() {
    return this.#track?.height ?? this.dom.scrollHeight;
  }

  /**
   * Only the page's script hears the wheel here, so an event of ours does what the browser's would.
   * @param {number} deltaY
   */
  async turn(deltaY) {
    const { left, top, width, height } = this.dom.getBoundingClientRect();
    const at = {
      clientX: left + width / 2,
      clientY: top + height / 2,
      bubbles: true,
      cancelable: true,
      composed: true,
    };
    // Some editors read the older field, which counts the other way.
    const deltas = { deltaY, wheelDeltaY: Math.round(-1.2 * deltaY) };
    this.dom.dispatchEvent(new WheelEvent('wheel', { ...at, ...deltas, view: window }));
    await nextFrame(DRAWING_MS);
    await nextFrame(DRAWING_MS);
  }

  /**
   * Turns the wheel until the list is there. Each page has its own measure for a turn, which the first one shows.
   * @param {ScrollToOptions} options
   */
  async scrollTo({ top = 0 }) {
    let gain = 1;
    for (let turns = 0; turns < MOST_TURNS; turns++) {
      const before = this.scrollTop;
      const way = Math.max(0, Math.min(top, this.scrollHeight - this.clientHeight)) - before;
      if (Math.abs(way) < 2) return;
      await this.turn(way / gain);
      const moved = this.scrollTop - before;
      if (!moved) return;
      gain = Math.max(0.1, (gain * moved) / way);
    }
  }
}

/**
 * The scroll position and sizes of an element that scrolls, and the way to move it.
 * @param {Element} element
 */
export function paneOf(element) {
  return scrollsByWheel(element) ? new WheeledPane(element) : safe(element);
}
