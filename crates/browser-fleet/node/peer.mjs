// JSON-RPC with forge-mcp, one message a line.
import { createInterface } from 'node:readline';

/** @typedef {Record<string, (params: any) => unknown>} Methods */

export class Peer {
  #write;
  #lastId = 0;
  /** @type {Map<number, (result: any) => void>} */
  #pending = new Map();

  /**
   * @param {NodeJS.ReadableStream} input
   * @param {(line: string) => void} write
   * @param {Methods} methods
   */
  constructor(input, write, methods) {
    this.#write = write;
    const all = { ping() {}, 'notifications/cancelled'() {}, ...methods };
    const lines = createInterface({ input });
    lines.on('line', line => this.#receive(JSON.parse(line), all));
    // The input's end is its owner's to handle.
    lines.on('error', () => {});
  }

  /**
   * @param {string} method
   * @param {unknown} [params]
   */
  notify(method, params) {
    this.#send({ method, params });
  }

  /**
   * @param {string} method
   * @param {unknown} params
   * @returns {Promise<any>}
   */
  ask(method, params) {
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    return new Promise(resolve => this.#pending.set(id, resolve));
  }

  /** @param {object} message */
  #send(message) {
    // The leading break keeps the message apart from a line that something else has left unfinished.
    this.#write(`\n${JSON.stringify(message)}\n`);
  }

  /**
   * @param {{ id?: number, method?: string, params?: unknown, result?: unknown }} message
   * @param {Methods} methods
   */
  async #receive({ id, method, params, result }, methods) {
    if (method === undefined) {
      this.#pending.get(Number(id))?.(result);
      this.#pending.delete(Number(id));
      return;
    }
    try {
      const value = await methods[method](params);
      if (id !== undefined) this.#send({ id, result: value ?? null });
    } catch (error) {
      if (id !== undefined) this.#send({ id, error: { message: describe(error) } });
    }
  }
}

/**
 * Anything can be thrown, even what has no text.
 * @param {unknown} thrown
 */
export function describe(thrown) {
  try {
    return String(thrown);
  } catch {
    return 'Error: a value without a description was thrown';
  }
}

/**
 * What `work` gives, or nothing if it takes longer than that.
 * @template T
 * @param {number} milliseconds
 * @param {Promise<T>} work
 * @returns {Promise<T | undefined>}
 */
export function within(milliseconds, work) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, milliseconds);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
