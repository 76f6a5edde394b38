// What the API is made of: the queue of tool calls, timers, the log, and errors that know their line.

/** @typedef {[line: number, column: number]} Place */
/** @typedef {{ type: string, message: string, defaultValue: string }} OpenDialog */
/**
 * What the fleet sends after each step.
 * @typedef {object} Reply
 * @property {string} url The current tab's.
 * @property {number | null} status Of the current tab's document.
 * @property {OpenDialog | null} dialog
 * @property {any} [value]
 * @property {{ name: string, message: string }} [error]
 * @property {Record<string, string>} [params] Only in the first reply.
 */
/** @typedef {{ tool: string, arguments: object, timeout?: number, place?: Place }} ToolCall */
/**
 * @typedef {object} Native
 * @property {(source: string) => () => Promise<unknown>} compile
 * @property {(text: string, base?: string) => Record<string, string> | undefined} parseUrl
 * @property {(href: string, part: string, value: string) => string} changeUrl
 * @property {(query: string) => [string, string][]} parseQuery
 * @property {(pairs: string[][]) => string} writeQuery
 * @property {(pattern: string, url: string) => boolean} matchesUrl
 * @property {string} outOfMemory
 */
/** @typedef {{ timeout?: number } & Record<string, any>} Options */

const LONGEST_LOG_LINE = 10_000;
const MOST_PENDING_LOG_LINES = 1000;
const LONGEST_TIMEOUT_MS = 600_000;
const POLL_PAUSES_MS = [10, 20, 50, 100];

export const runtime = {
  native: /** @type {Native} */ ({}),
  /** The last reply. */
  tab: /** @type {Reply & { timeouts: { action: number, navigation: number } }} */ ({}),
  /** @type {{ call: ToolCall, settle: (reply: Reply) => void }[]} The first is under way. */
  calls: [],
  /** How many calls have been made and timers have run. */
  stepsTaken: 0,
  /** @type {Map<number, { due: number, run: () => void, isPoll: boolean }>} */
  timers: new Map(),
  lastTimer: 0,
  /** @type {string[]} */
  log: [],
  /** @type {number | undefined} */
  defaultTimeout: undefined,
  /** @type {(dialog: OpenDialog) => unknown} */
  onDialog: () => undefined,
};

/**
 * The innermost place of the script in a stack trace.
 * @param {unknown} stack
 * @returns {Place | undefined}
 */
export function placeIn(stack) {
  const found = /\bscript:(\d+):(\d+)/.exec(String(stack));
  return found ? [Number(found[1]), Number(found[2])] : undefined;
}

/**
 * @param {() => void} run
 * @param {number} [milliseconds]
 * @param {boolean} [isPoll]
 */
export function setTimer(run, milliseconds = 0, isPoll = false) {
  const due = performance.now() + (Number(milliseconds) || 0);
  const counted = () => {
    runtime.stepsTaken++;
    run();
  };
  runtime.timers.set(++runtime.lastTimer, { due, run: counted, isPoll });
  return runtime.lastTimer;
}

/** One use of the API. It is made before the first `await`, while the script's own line is still on the stack. */
export class Use {
  place = placeIn(new Error().stack);

  /** @param {Options} [options] */
  constructor(options) {
    const timeout = options?.timeout ?? runtime.defaultTimeout;
    // In Playwright, 0 stands for no timeout.
    this.timeout = timeout === undefined ? undefined : Math.min(Math.ceil(timeout) || Infinity, LONGEST_TIMEOUT_MS);
  }

  /**
   * @param {string} name
   * @param {string} message
   */
  error(name, message) {
    return Object.defineProperty(Object.assign(new Error(message), { name }), 'place', { value: this.place });
  }

  /**
   * Calls the tool `browser_${name}`.
   * @param {string} name
   * @param {object} [args]
   * @returns {Promise<any>}
   */
  async call(name, args = {}) {
    const call = { tool: `browser_${name}`, arguments: args, timeout: this.timeout, place: this.place };
    runtime.stepsTaken++;
    /** @type {Reply} */
    const reply = await new Promise(settle => runtime.calls.push({ call, settle }));
    if (reply.error) throw this.error(reply.error.name, reply.error.message);
    if (reply.dialog) await runtime.onDialog(reply.dialog);
    return reply.value;
  }

  /**
   * Asks until the answer is truthy. Other calls run in between, so waits can be raced and run beside a click.
   * @template T
   * @param {() => T | Promise<T>} ask
   * @param {string} what
   * @param {number} [usualTimeout]
   */
  async poll(ask, what, usualTimeout = runtime.tab.timeouts.action) {
    const timeout = this.timeout ?? usualTimeout;
    const deadline = performance.now() + timeout;
    for (let round = 0; ; round++) {
      const isLast = performance.now() >= deadline;
      const answer = await ask();
      if (answer) return answer;
      if (isLast) throw this.error('TimeoutError', `Timeout ${timeout}ms exceeded, waiting for ${what}`);
      await new Promise(wake => setTimer(() => wake(undefined), POLL_PAUSES_MS[round] ?? POLL_PAUSES_MS.at(-1), true));
    }
  }
}

/**
 * Refuses an option that would change what Playwright does, and that we would otherwise ignore.
 * @param {string} method
 * @param {Options | undefined} options
 * @param {string[]} known
 */
export function checkOptions(method, options, known) {
  const unknown = Object.keys(options ?? {}).find(name => options?.[name] && ![...known, 'timeout'].includes(name));
  if (unknown) throw new TypeError(`${method} has no option ${unknown}. It has: ${[...known, 'timeout'].join(', ')}`);
}

/**
 * The object, on which reading an unknown member throws an error that lists the known ones.
 * @template {object} T
 * @param {string} name
 * @param {T} object
 * @param {Record<string, string>} [advice] What to do instead of using some unknown members.
 * @returns {T}
 */
export function strict(name, object, advice = {}) {
  return new Proxy(object, {
    get(target, key, receiver) {
      if (key in target || typeof key === 'symbol' || key === 'then' || key === 'toJSON') {
        return Reflect.get(target, key, receiver);
      }
      const known = [];
      for (let it = target; it !== Object.prototype; it = Object.getPrototypeOf(it)) {
        known.push(...Object.getOwnPropertyNames(it).filter(member => !/^(_|constructor$|toString$)/.test(member)));
      }
      throw new TypeError(`${name}.${key} is not available. ${advice[key] ?? `${name} has: ${known.join(', ')}`}`);
    },
  });
}

/**
 * JSON in which sets, maps and errors keep their content.
 * @param {unknown} value
 */
export function toJson(value) {
  return JSON.stringify(value, (_, it) => {
    if (it instanceof Promise) throw new TypeError('A value holds a promise. Add await, or use Promise.all.');
    if (it instanceof Set) return [...it];
    if (it instanceof Map) return Object.fromEntries(it);
    if (typeof it === 'string') return it.toWellFormed();
    return it instanceof Error || it instanceof RegExp || typeof it === 'bigint' ? String(it) : it;
  });
}

/** @param {unknown} value */
export function inWords(value) {
  try {
    return typeof value === 'object' && !(value instanceof Error) ? toJson(value) : String(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

/** @param {unknown[]} values */
export function log(...values) {
  // The fleet keeps the start and the end of a long log.
  if (runtime.log.length >= MOST_PENDING_LOG_LINES) runtime.log.splice(MOST_PENDING_LOG_LINES / 2, 1);
  runtime.log.push(values.map(inWords).join(' ').slice(0, LONGEST_LOG_LINE));
}
