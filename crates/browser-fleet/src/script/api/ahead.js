// Reads ahead in a loop over the items of a list, so that a page of rows takes a few round trips to the browser.
// Every value that is kept comes from the script's latest call, and is used once. So the script sees the page as it
// would if its reads took no time.
import { runtime } from './runtime.js';
/** @import { Use } from './runtime.js' */

/** @typedef {{ list: string, index: number, rest: string }} Item A locator of the form `list.nth(index)rest`. */
/** @typedef {{ rest: string, what: string, name?: string }} Question */

const ITEMS_READ_AHEAD = 25;
const MOST_READ_AHEAD = 200;
const LONGEST_KEPT_MS = 100;

/** The reads of one list's items that have followed each other with no other call and no timer between them. */
class Loop {
  /** @type {Map<string, Question & { index: number }>} Each with the item of which it was first asked. */
  questions = new Map();
  /** @type {Map<string, { value: unknown } | null>} Null where there was no one element to read. */
  answers = new Map();
  readAt = 0;
  stepsTaken = runtime.stepsTaken;

  /** @param {string} list */
  constructor(list) {
    this.list = list;
  }

  /** @param {string} key */
  take(key) {
    const answer = performance.now() - this.readAt < LONGEST_KEPT_MS ? this.answers.get(key) : undefined;
    this.answers.delete(key);
    return answer;
  }

  /** @type {(use: Use, tool: string, args: object) => Promise<any>} */
  call(use, tool, args) {
    this.answers.clear();
    this.stepsTaken++;
    return use.call(tool, args);
  }

  /** @type {(use: Use, first: number) => Promise<void>} */
  async readFrom(use, first) {
    const known = [...this.questions];
    const length = Math.min(MOST_READ_AHEAD, known.length * ITEMS_READ_AHEAD);
    const reads = Array.from({ length }, (_, n) => {
      const [index, [key, { rest, what, name }]] = [first + Math.floor(n / known.length), known[n % known.length]];
      return { key: `${index} ${key}`, question: { target: `${this.list}.nth(${index})${rest}`, what, name } };
    });
    const questions = reads.map(read => read.question);
    /** @type {({ value: unknown } | null)[]} */
    const answers = await this.call(use, 'inspect_now', { questions });
    this.answers = new Map(answers.map((answer, n) => [reads[n].key, answer]));
    this.readAt = performance.now();
  }
}

let loop = new Loop('');

/** @type {(use: Use, item: Item, what: string, name?: string) => Promise<unknown>} */
export async function readItem(use, { list, index, rest }, what, name) {
  const question = { target: `${list}.nth(${index})${rest}`, what, name };
  if (runtime.calls.length) return use.call('inspect', question);
  if (loop.list !== list || loop.stepsTaken !== runtime.stepsTaken) loop = new Loop(list);
  const [own, key] = [loop, JSON.stringify([rest, what, name])];
  const asked = own.questions.get(key) ?? { rest, what, name, index };
  own.questions.set(key, asked);
  let answer = own.take(`${index} ${key}`);
  if (answer === undefined && index > asked.index) {
    await own.readFrom(use, index);
    answer = own.take(`${index} ${key}`);
    // An element that has to be waited for, or one in a frame, is read by itself, and so is the next item's.
    if (!answer) asked.index = index + 1;
  }
  return answer ? answer.value : own.call(use, 'inspect', question);
}
