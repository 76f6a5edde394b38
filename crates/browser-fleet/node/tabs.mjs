// Finds the Playwright page of a tab, with the --init-page modules run on it.
import { loadModule } from './modules.mjs';
import { within } from './peer.mjs';

/** @typedef {import('playwright-core').Page} Page */

/**
 * The session's tabs as a request finds them.
 * @typedef {object} View
 * @property {string} current A target id.
 * @property {{ id: string, blocked: boolean, viewport: object | null, media: object }[]} tabs In order.
 */

/** Another tab may hang, and the current one must still be usable. */
const OTHER_TABS_MS = 3000;

export class Tabs {
  #context;
  #inner;
  #initPages;
  #core;
  /** @type {Map<string, { page: Page, ready: Promise<void> }>} */
  #known = new Map();
  /** @type {Map<string, (() => void)[]>} */
  #awaited = new Map();
  /** @type {Set<string>} */
  #givenUp = new Set();

  /**
   * @param {import('playwright-core').BrowserContext} context
   * @param {(object: object) => any} inner
   * @param {string[]} initPages
   * @param {string} core The folder of playwright-core.
   */
  constructor(context, inner, initPages, core) {
    this.#context = context;
    this.#inner = inner;
    this.#initPages = initPages;
    this.#core = core;
    context.on('page', page => this.#add(page));
  }

  /** @param {View} view */
  async current({ current, tabs }) {
    const others = tabs.filter(({ id, blocked }) => id !== current && !blocked && !this.#givenUp.has(id));
    await this.#arrival(current);
    await within(OTHER_TABS_MS, Promise.all(others.map(({ id }) => this.#arrival(id))));
    // Pages arrive in the order in which they answer, and `context.pages()` should have that of the tabs.
    const listed = /** @type {any} */ (this.#context)._pages;
    for (const { id, viewport, media } of tabs) {
      const page = this.#known.get(id)?.page;
      if (!page) {
        this.#givenUp.add(id);
        continue;
      }
      listed.delete(page);
      listed.add(page);
      Object.assign(page, { _viewportSize: viewport ?? undefined });
      // Playwright skips a resize to the size that it set last, and our tools may have changed it since.
      this.#inner(page).delegate._mainFrameSession._metricsOverride = undefined;
      this.#inner(page)._emulatedMedia = media;
    }
    const tab = this.#known.get(current);
    if (!tab) throw new Error('Target page, context or browser has been closed');
    await tab.ready;
    return tab.page;
  }

  /**
   * @param {string} id
   * @returns {Promise<void>}
   */
  async #arrival(id) {
    if (!this.#known.has(id))
      await new Promise(arrived => this.#awaited.set(id, [...(this.#awaited.get(id) ?? []), () => arrived(id)]));
  }

  /** @param {Page} page */
  #add(page) {
    const id = this.#inner(page).delegate._targetId;
    const ready = this.#initialize(page);
    // Each call on the tab reports the failure.
    ready.catch(() => {});
    this.#known.set(id, { page, ready });
    page.on('close', () => this.#known.delete(id));
    this.#awaited.get(id)?.forEach(arrived => arrived());
    this.#awaited.delete(id);
  }

  /** @param {Page} page */
  async #initialize(page) {
    for (const file of this.#initPages) {
      try {
        const module = await loadModule(file, this.#core);
        if (typeof module.default !== 'function') throw new Error('its default export is not a function');
        await module.default({ page });
      } catch (error) {
        throw new Error(`Failed to load init page "${file}": ${error instanceof Error ? error.message : error}`);
      }
    }
  }
}
