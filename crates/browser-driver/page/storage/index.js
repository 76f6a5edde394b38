// Captures and restores what one origin keeps in the browser, cookies aside, as Playwright's storage state.
import { reasonOf } from './format.js';
import { readTabLogin } from './login.js';
import { readDatabases } from './read-databases.js';
import { readItems, replaceItems } from './web-storage.js';
import { replaceDatabases } from './write-databases.js';

/** @import { OriginState } from './format.js' */

/**
 * @typedef {object} CaptureReport
 * @property {string[]} skipped A line for each thing that was left out.
 * @property {string[]} [unread] Databases that exist but could not be read, of which an earlier copy is worth keeping.
 */

export const api = {
  /**
   * Reads the chosen stores. One that the origin may not use is absent from the answer, and named in `skipped`.
   * @param {{ local?: boolean, session?: boolean, indexedDB?: boolean }} wanted
   */
  async capture(wanted) {
    /** @type {OriginState & CaptureReport} */
    const state = { skipped: [] };
    /** @type {(store: string, read: () => unknown) => Promise<void>} */
    const attempt = async (store, read) => {
      try {
        await read();
      } catch (error) {
        state.skipped.push(`${store}: ${reasonOf(error)}`);
      }
    };
    if (wanted.local) await attempt('localStorage', () => (state.localStorage = readItems(localStorage)));
    if (wanted.session) await attempt('sessionStorage', () => (state.sessionStorage = readItems(sessionStorage)));
    if (wanted.indexedDB) {
      await attempt('IndexedDB', async () => {
        const { databases, unread } = await readDatabases(state.skipped);
        state.indexedDB = databases;
        if (unread.length) state.unread = unread;
      });
    }
    return state;
  },

  /** @returns {Promise<object>} What a person's tab holds of a login that they lend. */
  readLogin: () => readTabLogin(api.capture),

  /** Clears what belongs to the tab, and so outlasts the clearing of its origin. */
  leaveNothing() {
    sessionStorage.clear();
    localStorage.clear();
    window.name = '';
  },

  /**
   * Replaces each store that is given. The two web storages are written before the first await, so a script that
   * runs at the start of a document has them in place ahead of the page's own.
   * @param {OriginState} state
   */
  async restore(state) {
    if (state.localStorage) replaceItems(localStorage, state.localStorage);
    if (state.sessionStorage) replaceItems(sessionStorage, state.sessionStorage);
    if (state.indexedDB) await replaceDatabases(state.indexedDB);
  },
};
