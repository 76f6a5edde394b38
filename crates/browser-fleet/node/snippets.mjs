// Runs callers' code, and catches what it leaves behind.
import vm from 'node:vm';
import { describe } from './peer.mjs';

/** What a snippet has besides `page` and the language's own objects: Node's web globals, timers and Buffer. */
const GLOBALS = `AbortController AbortSignal Blob Buffer FormData Headers Request Response TextDecoder TextEncoder URL
  URLSearchParams atob btoa clearImmediate clearInterval clearTimeout crypto fetch queueMicrotask setImmediate
  setInterval setTimeout structuredClone`.split(/\s+/);

export class Snippets {
  /**
   * Fails the newest snippet, while that runs.
   * @type {((reason: unknown) => void) | undefined}
   */
  #fail;

  /** @param {(text: string) => void} report Hears of failures that no running snippet can be blamed for. */
  constructor(report) {
    /** @param {any} reason */
    const stray = reason => (this.#fail ? this.#fail(reason) : report(describe(reason?.stack ?? reason)));
    process.on('unhandledRejection', stray);
    process.on('uncaughtException', stray);
  }

  /**
   * @param {string} code The source of a function.
   * @param {import('playwright-core').Page} page
   * @param {number} limit Of a longer result only the length is given.
   * @returns {Promise<{ json?: string, length?: number }>}
   */
  async run(code, page, limit) {
    const scope = Object.fromEntries(GLOBALS.map(name => [name, Reflect.get(globalThis, name)]));
    // Files tend to end in a semicolon or a comment.
    const snippet = vm.runInNewContext(`(${code.replace(/;\s*$/, '')}\n)`, { ...scope, page }, 'snippet');
    if (typeof snippet !== 'function')
      throw new TypeError('The code has to be a function, such as: async (page) => { return page.title(); }');
    /** @type {unknown} */
    let own;
    try {
      const value = await new Promise((resolve, reject) => {
        own = this.#fail = reject;
        Promise.resolve(snippet(page)).then(resolve, reject);
      });
      const json = JSON.stringify(value);
      return json?.length > limit ? { length: json.length } : { json };
    } finally {
      if (this.#fail === own) this.#fail = undefined;
    }
  }
}
