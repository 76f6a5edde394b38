// The outer grammar of a selector: steps of the form `engine=body`, joined by `>>`.
import { SourceReader } from '../source-reader.js';
import { wordSet } from '../strings.js';
import { DEEPEST_NESTING, parseCss } from './css-parse.js';
/** @import { Complex } from './css-parse.js' */

/**
 * @typedef {object} Step
 * @property {string} engine
 * @property {string} body
 * @property {string} text Its shortest spelling, without the mark of a capture.
 * @property {boolean} captures Marked `*`: later steps only filter what this one finds.
 * @property {Complex[]} [css]
 * @property {Step[]} [inner] The selector that the body quotes.
 */

const QUOTING_ENGINES = wordSet('internal:has internal:has-not internal:and internal:or internal:chain');
const OTHER_ENGINES = wordSet(`css xpath xpath:light role text text:light id id:light data-testid data-testid:light data-test-id
  data-test-id:light data-test data-test:light nth visible aria-ref internal:control internal:label internal:text
  internal:has-text internal:has-not-text internal:attr internal:testid internal:role internal:describe`);

export const ENTER_FRAME = 'internal:control=enter-frame';

/** A quotation that is never closed runs to the end. */
const QUOTATION = [...'"\'`'].map(quote => String.raw`${quote}(?:[^${quote}\\]+|\\[^]?)*${quote}?`).join('|');
const ENGINE_PREFIX = /^(\*?)([\w+:*-]+)\s*=/;
/** Up to a `>>` that is not quoted or escaped. After the start of `text=it's`, a quote is only a character. */
const STEP_SOURCE = new RegExp(String.raw`text\s*=(?:${QUOTATION})?(?:[^\\>]+|\\[^]?|>(?!>))*|(?:${QUOTATION}|[^\\>"'\x60]+|\\[^]?|>(?!>))*`, 'y');

/** @type {[RegExp, string][]} The engine of a step that names none. */
const IMPLIED_ENGINES = [[/^(["'])[^]*\1$/, 'text'], [/^(?:\(*\/\/|\.\.)/, 'xpath'], [/^/, 'css']];

/** A parsed selector. */
export class Chain {
  /** @type {Step[]} */
  steps = [];
  /** @type {string | undefined} The first engine that does not exist, here or in a quoted selector. */
  #unknownEngine;

  /**
   * Checks the syntax only.
   * @param {string} source
   * @param {number} [depth]
   */
  constructor(source, depth = 0) {
    if (depth > DEEPEST_NESTING) throw new Error('Selector is nested too deeply');
    this.source = source;
    const reader = new SourceReader(source);
    do this.#append(reader.take(STEP_SOURCE).trimEnd(), depth);
    while (reader.take(/>>/y));
  }

  /**
   * @param {string} source
   * @param {number} depth
   */
  #append(source, depth) {
    const [prefix = '', star, named] = ENGINE_PREFIX.exec(source) ?? [];
    const light = named === 'css:light';
    const engine = light ? 'css' : named ?? IMPLIED_ENGINES.find(([form]) => form.test(source))?.[1];
    let body = light ? `:light(${source.slice(prefix.length)})` : source.slice(prefix.length);
    if (star && this.steps.some(step => step.captures)) throw new Error('Only one of the selectors can capture using * modifier');

    let inner;
    if (QUOTING_ENGINES.has(engine)) {
      if (!this.steps.length) throw new Error(`"${engine}" selector cannot be first`);
      const quoted = new Chain(unquoteSelector(engine, body), depth + 1);
      this.#unknownEngine ??= quoted.#unknownEngine;
      // A locator inside `has` or `and` spells out the way into its frame again, though that frame has been entered
      // already.
      const wayIn = quoted.steps.findLastIndex(step => step.text === ENTER_FRAME) + 1;
      const repeatsWay = wayIn > 0 && quoted.steps.slice(0, wayIn).every((step, index) => step.text === this.steps[index]?.text);
      inner = quoted.steps.slice(repeatsWay ? wayIn : 0);
      if (repeatsWay) body = JSON.stringify(spellSteps(inner));
    } else if (!OTHER_ENGINES.has(engine)) {
      this.#unknownEngine ??= engine;
    }
    const speaksForItself = engine === 'css' || (engine === 'xpath' && /^(?:\/\/|\.\.)/.test(body));
    const text = speaksForItself ? body : `${engine}=${body}`;
    this.steps.push({ engine, body, text, captures: !!star, inner, css: engine === 'css' ? parseCss(body) : undefined });
  }

  /** The steps, for running them. */
  get runnable() {
    if (this.#unknownEngine) throw new Error(`Unknown engine "${this.#unknownEngine}" while parsing selector ${this.source}`);
    return this.steps;
  }

  /** One selector for each frame on the way. */
  get hops() {
    const doors = this.runnable.flatMap((step, index) => step.text === ENTER_FRAME ? index : []);
    const hops = [-1, ...doors].map((door, index) => this.steps.slice(door + 1, doors[index]));
    const last = hops.length - 1;
    const flawed = hops.findIndex((hop, index) => !hop.length || (index < last && hop.some(step => step.captures)));
    if (flawed < 0) return hops.map(spellSteps);
    if (flawed === last) throw new Error(`Selector cannot end with entering frame, while parsing selector ${this.source}`);
    throw new Error(hops[flawed].length
      ? 'Can not capture the selector before diving into the frame. Only use * after the last frame has been selected'
      : 'Selector cannot start with entering frame, select the iframe first');
  }
}

/**
 * @param {string} engine
 * @param {string} body
 */
function unquoteSelector(engine, body) {
  try {
    if (body.trimStart().startsWith('"')) return /** @type {string} */ (JSON.parse(body));
  } catch {
    // The error is reported below, together with a value that is not a string.
  }
  throw new Error(`Malformed selector: ${engine}=${body}`);
}

/** @param {Step[]} steps */
export function spellSteps(steps) {
  return steps.map(step => step.captures ? `*${step.engine}=${step.body}` : step.text).join(' >> ');
}
