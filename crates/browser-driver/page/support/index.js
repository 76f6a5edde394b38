// Small helpers in the isolated world, for calls that do not need the inspecting bundle.
import { after, nextFrame } from '../delay.js';
import { sendRequest } from './fetch.js';

const FRAME_TIMEOUT_MS = 100;
const FONT_TIMEOUT_MS = 2000;

/** @param {boolean} local */
const storageArea = (local) => (local ? localStorage : sessionStorage);

export const api = {
  fetch: sendRequest,

  /** @param {{ count: number }} request how many frames to wait for */
  async frames({ count }) {
    for (let drawn = 0; drawn < count; drawn++) {
      await nextFrame(FRAME_TIMEOUT_MS);
    }
  },

  /** Whether a key would go to this document, and not to a frame in it. */
  hasKeyboard() {
    let focused = document.activeElement;
    while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
    return document.hasFocus() && !!focused?.matches('input, textarea, :read-write');
  },

  /** @param {string} text */
  insertText: (text) => document.execCommand('insertText', false, text),

  /** The viewport and the document in CSS pixels, once the fonts are in, and the title. */
  async measure() {
    if (document.fonts.status === 'loading') {
      await Promise.race([document.fonts.ready, new Promise((resolve) => after(FONT_TIMEOUT_MS, () => resolve(undefined)))]);
    }
    const zoom = visualViewport?.scale ?? 1;
    const roots = [document.documentElement, document.body].filter(Boolean);
    return {
      x: visualViewport?.pageLeft ?? scrollX,
      y: visualViewport?.pageTop ?? scrollY,
      width: zoom === 1 ? innerWidth : visualViewport?.width,
      height: zoom === 1 ? innerHeight : visualViewport?.height,
      fullWidth: Math.max(1, ...roots.flatMap((root) => [root.scrollWidth, root.offsetWidth ?? 0, root.clientWidth])),
      fullHeight: Math.max(1, ...roots.flatMap((root) => [root.scrollHeight, root.offsetHeight ?? 0, root.clientHeight])),
      ratio: devicePixelRatio,
      zoom,
      title: Reflect.get(Document.prototype, 'title', document),
    };
  },

  /** @param {{ local: boolean }} request */
  storageItems({ local }) {
    const area = storageArea(local);
    const names = Array.from({ length: area.length }, (_, index) => area.key(index) ?? '');
    return names.map((name) => ({ name, value: area.getItem(name) }));
  },

  /** @param {{ local: boolean, name: string | null, value: string | null }} request */
  changeStorage({ local, name, value }) {
    const area = storageArea(local);
    if (name === null) area.clear();
    else if (value === null) area.removeItem(name);
    else area.setItem(name, value);
  },
};
