// `URL` and `URLSearchParams`, which the engine lacks. The parsing is native.
import { runtime } from './runtime.js';

const URL_PARTS = 'href origin protocol username password host hostname port pathname search hash'.split(' ');

export class SearchParams {
  /** @type {string[][]} */
  #pairs;
  /** @type {Url | undefined} */
  #url;

  /**
   * @param {string | Iterable<unknown[]> | Record<string, unknown>} [given]
   * @param {Url} [url] The URL whose query this is.
   */
  constructor(given = '', url) {
    const pairs =
      typeof given === 'string'
        ? runtime.native.parseQuery(given.replace(/^\?/, ''))
        : Symbol.iterator in given
          ? [.../** @type {Iterable<unknown[]>} */ (given)]
          : Object.entries(given);
    this.#pairs = pairs.map(pair => pair.map(String));
    this.#url = url;
  }

  /** @param {string[][]} pairs */
  #replace(pairs) {
    this.#pairs = pairs;
    if (this.#url) Reflect.set(this.#url, 'search', runtime.native.writeQuery(pairs));
  }

  entries() {
    return (this.#url ? runtime.native.parseQuery(Reflect.get(this.#url, 'search').slice(1)) : this.#pairs).values();
  }
  [Symbol.iterator]() {
    return this.entries();
  }
  get size() {
    return [...this].length;
  }
  keys = () => this.entries().map(([name]) => name);
  values = () => this.entries().map(([, value]) => value);
  /** @param {(value: string, name: string) => void} visit */
  forEach = visit => [...this].forEach(([name, value]) => visit(value, name));
  /** @param {string} name */
  getAll = name => [...this].filter(pair => pair[0] === name).map(([, value]) => value);
  /** @param {string} name */
  get = name => this.getAll(name)[0] ?? null;
  /** @param {string} name */
  has = name => this.get(name) !== null;
  /** @type {(name: string, value: unknown) => void} */
  append = (name, value) => this.#replace([...this, [name, String(value)]]);
  /** @param {string} name */
  delete = name => this.#replace([...this].filter(pair => pair[0] !== name));
  sort = () => this.#replace([...this].sort(([a], [b]) => Number(a > b) - Number(a < b)));
  /** @type {(name: string, value: unknown) => void} */
  set = (name, value) => {
    const first = [...this.keys()].indexOf(name);
    const others = [...this].filter(pair => pair[0] !== name);
    this.#replace(others.toSpliced(first < 0 ? others.length : first, 0, [name, String(value)]));
  };
  toString() {
    return runtime.native.writeQuery([...this]);
  }
}

export class Url {
  #parts;

  /**
   * @param {unknown} text
   * @param {unknown} [base]
   */
  constructor(text, base) {
    const parts = runtime.native.parseUrl(String(text), base === undefined ? undefined : String(base));
    if (!parts) throw new TypeError(`Invalid URL: ${text}`);
    this.#parts = parts;
  }

  static {
    for (const part of URL_PARTS) {
      Object.defineProperty(this.prototype, part, {
        get() {
          return this.#parts[part];
        },
        set(value) {
          this.#parts = new Url(runtime.native.changeUrl(this.#parts.href, part, String(value))).#parts;
        },
      });
    }
  }

  get searchParams() {
    return new SearchParams('', this);
  }
  toString() {
    return this.#parts.href;
  }
  toJSON() {
    return this.#parts.href;
  }
}
