// Sets up a script's globals, and turns the script into a series of steps for the fleet.
import { page } from './page.js';
import { Use, inWords, log, placeIn, runtime, setTimer, toJson } from './runtime.js';
import { SearchParams, Url } from './url.js';
/** @import { Native, Reply } from './runtime.js' */

const STARTS_AS_FUNCTION = /^\s*(async\b\s*)?(function\b|\([^()]*\)\s*=>|\w+\s*=>)/;
const UNAWAITED = 'The script returned while a timer was still running, so the code after that wait has not run.';
const LONGEST_MESSAGE = 5000;

const tools = new Proxy(
  {},
  {
    get: (_, name) => (/** @type {object} */ args) => new Use().call(String(name).replace(/^browser_/, ''), args),
  },
);

/** @type {Map<Promise<unknown>, unknown>} The rejections that nothing has caught. */
const uncaught = new Map();
/** @type {object | undefined} The last step, once the script's function has ended. */
let ending;

/**
 * Code is a function, another expression, or the body of a function. Compiling runs none of it.
 * @param {string} code
 */
function compileScript(code) {
  try {
    return runtime.native.compile(`async () => (${code.replace(/[\s;]+$/, '')}\n)`);
  } catch (asExpression) {
    try {
      return runtime.native.compile(`async () => {${code}\n}`);
    } catch (asBody) {
      throw STARTS_AS_FUNCTION.test(code) ? asExpression : asBody;
    }
  }
}

/** @param {any} error */
function throwing(error) {
  // The engine throws null when it has no memory left for an error.
  const isOutOfMemory = error === null || (error?.name === 'InternalError' && error.message === 'out of memory');
  const message = isOutOfMemory ? runtime.native.outOfMemory : inWords(error).slice(0, LONGEST_MESSAGE);
  return { throw: { message, place: error?.place ?? placeIn(error?.stack) } };
}

/**
 * @param {string} code
 * @param {Record<string, string>} params
 */
async function runScript(code, params) {
  Object.assign(globalThis, { params });
  try {
    const value = await compileScript(code)();
    ending = { return: toJson(typeof value === 'function' ? await value(page, params) : value) ?? null };
  } catch (error) {
    ending = throwing(error);
  }
}

/** What the script does next, or nothing if a timer has just run, whose promises have to be followed first. */
function nextStep() {
  if (ending && 'throw' in ending) return ending;
  if (runtime.calls.length) return { call: runtime.calls[0].call };
  if (ending) {
    if (runtime.timers.values().some(timer => !timer.isPoll)) log(UNAWAITED);
    return uncaught.size ? throwing(uncaught.values().next().value) : ending;
  }
  const [first] = [...runtime.timers].sort(([, a], [, b]) => a.due - b.due);
  if (!first) return throwing(uncaught.values().next().value ?? 'It waits for a promise that nothing can settle.');
  const [id, { due, run }] = first;
  if (due > performance.now()) return { sleep: Math.min(Math.ceil(due - performance.now()), 2 ** 31) };
  runtime.timers.delete(id);
  run();
}

/**
 * @param {Native} native
 * @param {string} code
 */
export function install(native, code) {
  runtime.native = native;
  Object.assign(globalThis, {
    page,
    tools,
    console: { log, info: log, warn: log, error: log, debug: log, table: log },
    URL: Url,
    URLSearchParams: SearchParams,
    setTimeout: (/** @type {() => void} */ run, /** @type {number} */ milliseconds) => setTimer(run, milliseconds),
    clearTimeout: (/** @type {number} */ id) => void runtime.timers.delete(id),
  });
  Object.defineProperty(globalThis, '__noteRejection', {
    /** @type {(promise: Promise<unknown>, reason: unknown, isHandled: boolean) => unknown} */
    value: (promise, reason, isHandled) => (isHandled ? uncaught.delete(promise) : uncaught.set(promise, reason)),
  });
  return {
    /** @param {string} json */
    resume(json) {
      /** @type {Reply} */
      const reply = JSON.parse(json);
      Object.assign(runtime.tab, reply);
      if (reply.params) runScript(code, reply.params);
      else runtime.calls.shift()?.settle(reply);
    },
    next() {
      try {
        const step = nextStep();
        return step && toJson({ step, log: runtime.log.splice(0) });
      } catch (error) {
        return toJson({ step: throwing(error), log: runtime.log.splice(0) });
      }
    },
  };
}
