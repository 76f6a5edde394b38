// Waits in the page for an element to show or to go.
import { after } from '../../delay.js';
import { factsOf, survey } from '../dom/facts.js';
import { preview } from '../dom/preview.js';
import { isVisible } from '../dom/visibility.js';
import { findOne } from '../selectors/find.js';

/** How often to poll for changes that no observer reports: in shadow trees, to style sheets, or to layout alone. */
const UNOBSERVED_POLL_MS = 100;
/** After each check, polling pauses for this many times as long as the check took. */
const REST_FACTOR = 4;
const REVEALING_EVENTS = ['transitionend', 'animationend', 'toggle', 'load', 'resize'];

/**
 * @param {{ selector: string, state: 'visible' | 'hidden', timeout: number }} options
 * @returns {Promise<true | string>} True if the first match came to be in that state in time, or else how it is.
 */
export async function waitUntil({ selector, state, timeout }) {
  /** @type {Element | null} */
  let element = null;
  const holds = () => survey(() => {
    element = findOne(selector, false);
    return (!!element && isVisible(factsOf(element))) === (state === 'visible');
  });
  const deadline = performance.now() + timeout;
  let changed = () => {};
  const observer = new MutationObserver(() => changed());
  const listeners = new AbortController();
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  for (const type of REVEALING_EVENTS) addEventListener(type, () => changed(), { capture: true, signal: listeners.signal });
  try {
    for (;;) {
      const start = performance.now();
      if (holds()) return true;
      const now = performance.now();
      if (now >= deadline) return element ? `${state === 'visible' ? 'hidden' : 'visible'} ${preview(element)}` : '';
      const rested = Math.min(now + (now - start) * REST_FACTOR, deadline);
      await new Promise(wake => {
        const cancel = after(Math.min(Math.max(UNOBSERVED_POLL_MS, rested - now), deadline - now), () => wake(undefined));
        changed = () => {
          changed = () => {};
          cancel();
          // Timers are throttled in a background tab, so none is used where no pause is due.
          if (performance.now() >= rested) wake(undefined);
          else after(rested - performance.now(), () => wake(undefined));
        };
      });
    }
  } finally {
    observer.disconnect();
    listeners.abort();
  }
}
