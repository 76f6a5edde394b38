// Boxes that follow elements until they are hidden.
import { cover, draw, erase, piece } from './layer.js';

const MOST_MATCHES = 100;
const LOOKUP_INTERVAL_MS = 250;
const LABEL_HEIGHT = 24;
const BOX_STYLE = 'position: absolute; box-sizing: border-box; background: #3b82f640; outline: 2px solid #2563eb;';
const LABEL_STYLE = `position: absolute; padding: 2px 6px; border-radius: 4px; background: #1e293b; white-space: pre;
  font: 12px/16px ui-monospace, monospace`;

/**
 * @typedef {object} Highlight
 * @property {string} selector
 * @property {string} locator what its label says
 * @property {string} style
 * @property {HTMLElement} group
 * @property {{ element: Element, box: HTMLElement, label: HTMLElement }[]} marks
 * @property {number} lookedUp when its selector was last matched
 */

/** @type {Map<string, Highlight>} by locator */
const highlights = new Map();
let following = 0;

/** @param {Highlight} highlight */
function lookUp(highlight) {
  const { selector, style, locator, group } = highlight;
  const inspect = /** @type {any} */ (globalThis).forgeInspect;
  highlight.lookedUp = performance.now();
  highlight.marks = Array.from({ length: Math.min(inspect.count({ selector }), MOST_MATCHES) }, (_, index) => ({
    element: inspect.element({ selector: `${selector} >> nth=${index}` }),
    box: piece(BOX_STYLE + style),
    label: piece(LABEL_STYLE, locator),
  }));
  group.replaceChildren(...highlight.marks.flatMap(({ box, label }) => [box, label]));
}

function follow() {
  cancelAnimationFrame(following);
  if (highlights.size) following = requestAnimationFrame(follow);
  for (const highlight of highlights.values()) {
    const replaced = !highlight.marks.length || highlight.marks.some(({ element }) => !element.isConnected);
    if (replaced && performance.now() - highlight.lookedUp > LOOKUP_INTERVAL_MS) lookUp(highlight);
    for (const { element, box, label } of highlight.marks) {
      const rect = element.getBoundingClientRect();
      box.hidden = label.hidden = !rect.width && !rect.height;
      cover(box, rect);
      label.style.left = `${Math.max(0, rect.left)}px`;
      label.style.top = `${rect.bottom + LABEL_HEIGHT > innerHeight ? rect.top - LABEL_HEIGHT : rect.bottom + 4}px`;
    }
  }
}

/** @param {{ selector: string, locator: string, style: string | null }} request */
export function addHighlight({ selector, locator, style }) {
  removeHighlight({ locator });
  const highlight = { selector, locator, style: style ?? '', group: piece(''), marks: [], lookedUp: 0 };
  lookUp(highlight);
  highlights.set(locator, highlight);
  draw(highlight.group);
  follow();
}

/** @param {{ locator: string | null }} request null stands for all */
export function removeHighlight({ locator }) {
  for (const key of locator === null ? [...highlights.keys()] : [locator]) {
    erase(highlights.get(key)?.group);
    highlights.delete(key);
  }
}
