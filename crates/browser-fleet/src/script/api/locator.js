// Locators. One is the text of its own calls, which every tool takes as a target.
import { readItem } from './ahead.js';
import { Use, checkOptions, strict, toJson } from './runtime.js';
/** @import { Item } from './ahead.js' */
/** @import { Options } from './runtime.js' */

const REF = /^(?:aria-ref=)?((?:f\d+)?e\d+)$/;
/** These change only how long Playwright waits, and our tools wait for what an action starts in any case. */
const PACING_OPTIONS = ['delay', 'force', 'noWaitAfter'];
const LOCATOR_ADVICE = {
  length: 'Use await locator.count().',
  map: 'Use await locator.all(), which gives an array.',
  forEach: 'Use for (const one of await locator.all()).',
};

/**
 * An argument as it is written in a locator.
 * @param {unknown} value
 * @returns {string}
 */
function spell(value) {
  if (value instanceof Locator || value instanceof RegExp) return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const given = Object.entries(value).filter(([, option]) => option !== undefined);
  return `{ ${given.map(([name, option]) => `${name}: ${spell(option)}`).join(', ')} }`;
}

/**
 * The source of a function that the page calls with `subject`, and with a copy of `argument`.
 * @param {Function | string} code
 * @param {string} subject
 * @param {unknown} argument
 */
export function pageFunction(code, subject, argument) {
  const json = JSON.stringify(argument, (_, value) => {
    if (value instanceof Locator) throw new TypeError('A locator cannot go to the page. Use locator.evaluate().');
    return value;
  });
  const all = [subject, json === undefined ? '' : `JSON.parse(${toJson(json)})`].filter(Boolean).join(', ');
  if (typeof code === 'function') return `(${subject}) => (${code})(${all})`;
  return `(${subject}) => (it => typeof it === 'function' ? it(${all}) : it)((0, eval)(${toJson(code)}))`;
}

/** The methods that make a locator, which the page and every locator have. */
export class Scope {
  /**
   * @param {string} calls
   * @param {Item} [item]
   */
  constructor(calls, item) {
    this._calls = calls;
    this._item = item;
  }

  /**
   * @param {string} method
   * @param {unknown[]} values
   * @returns {Locator}
   */
  _then(method, ...values) {
    const call = `${method}(${values.filter(value => value !== undefined).map(spell)})`;
    const [index] = values;
    const isItem = method === 'nth' && typeof index === 'number' && index >= 0;
    const begun = isItem ? { list: this._calls, index, rest: '' } : undefined;
    const item = this._item ? { ...this._item, rest: `${this._item.rest}.${call}` } : begun;
    return strict('locator', new Locator(this._calls ? `${this._calls}.${call}` : call, item), LOCATOR_ADVICE);
  }

  /**
   * @param {string | Locator} selector
   * @param {object} [options]
   */
  locator(selector, options) {
    return this._then(
      'locator',
      typeof selector === 'string' ? selector.replace(REF, 'aria-ref=$1') : selector,
      options,
    );
  }
  /** @param {string} selector */
  frameLocator(selector) {
    return this._then('frameLocator', selector);
  }
  /** @param {string} selector */
  async $(selector) {
    const first = this.locator(selector).first();
    return (await first.count()) ? first : null;
  }
  /** @param {string} selector */
  $$(selector) {
    return this.locator(selector).all();
  }
  /** @type {(selector: string, code: Function, argument?: unknown) => Promise<unknown>} */
  $eval(selector, code, argument) {
    return this.locator(selector).first().evaluate(code, argument);
  }
  /** @type {(selector: string, code: Function, argument?: unknown) => Promise<unknown>} */
  $$eval(selector, code, argument) {
    return this.locator(selector).evaluateAll(code, argument);
  }
}

export class Locator extends Scope {
  toString() {
    return this._calls;
  }

  /** A bare ref gets the tools' own advice when it is stale. */
  get _target() {
    return /^locator\("aria-ref=(\w+)"\)$/.exec(this._calls)?.[1] ?? this._calls;
  }

  /** @type {(what: string, options?: Options, name?: string) => Promise<any>} */
  _read(what, options, name) {
    const use = new Use(options);
    return this._item
      ? readItem(use, this._item, what, name)
      : use.call('inspect', { target: this._calls, what, name });
  }

  /** @type {(tool: string, options: Options | undefined, args?: object) => Promise<void>} */
  async _act(tool, options, args) {
    await new Use(options).call(tool, { target: this._target, ...args });
  }

  /** @param {number} index */
  nth(index) {
    return this._then('nth', index);
  }
  first() {
    return this._then('first');
  }
  last() {
    return this._then('last');
  }
  async all() {
    return Array.from({ length: await this.count() }, (_, index) => this.nth(index));
  }

  /** @type {(options?: Options) => Promise<void>} */
  async click(options = {}) {
    checkOptions('click', options, ['button', 'clickCount', 'modifiers', 'position', ...PACING_OPTIONS]);
    const { button, clickCount = 1, modifiers, position } = options;
    if (clickCount > 2) throw new TypeError('clickCount is 1 or 2. fill() replaces the text of a field.');
    const use = new Use(options);
    const box = position && (await use.call('inspect', { target: this._calls, what: 'box' }));
    const at = position && { x: position.x / box.width, y: position.y / box.height };
    await use.call('click', { target: this._target, button, modifiers, doubleClick: clickCount === 2, at });
  }
  /** @param {Options} [options] */
  dblclick(options) {
    return this.click({ ...options, clickCount: 2 });
  }
  /** @param {Options} [options] */
  hover(options) {
    checkOptions('hover', options, PACING_OPTIONS);
    return this._act('hover', options);
  }
  /** @param {Options} [options] */
  focus(options) {
    return this._act('focus', options);
  }
  /** @type {(text: string, options?: Options) => Promise<void>} */
  fill(text, options) {
    return this._act('type', options, { text: typed(text) });
  }
  /** @param {Options} [options] */
  clear(options) {
    return this.fill('', options);
  }
  /** @type {(text: string, options?: Options) => Promise<void>} */
  pressSequentially(text, options) {
    return this._act('type', options, { text: typed(text), slowly: true });
  }
  /** @type {(text: string, options?: Options) => Promise<void>} */
  type(text, options) {
    return this.pressSequentially(text, options);
  }
  /** @type {(key: string, options?: Options) => Promise<void>} */
  async press(key, options) {
    const use = new Use(options);
    await use.call('focus', { target: this._target });
    await use.call('press_key', { key });
  }
  /** @type {(checked: boolean, options?: Options) => Promise<void>} */
  async setChecked(checked, options) {
    const field = { target: this._target, type: 'checkbox', value: String(!!checked) };
    await new Use(options).call('fill_form', { fields: [field] });
  }
  /** @param {Options} [options] */
  check(options) {
    return this.setChecked(true, options);
  }
  /** @param {Options} [options] */
  uncheck(options) {
    return this.setChecked(false, options);
  }
  /**
   * @param {string | { value?: string, label?: string, index?: number } | object[] | string[] | null} wanted
   * @param {Options} [options]
   */
  async selectOption(wanted, options) {
    const use = new Use(options);
    /** @param {number} index */
    const valueAt = index =>
      use.call('inspect', { target: this.locator('option').nth(index)._calls, what: 'optionValue' });
    /** @param {any} one */
    const valueOf = one => (typeof one === 'object' ? (one.value ?? one.label ?? valueAt(one.index)) : String(one));
    const values = await Promise.all([wanted ?? []].flat().map(valueOf));
    await use.call('select_option', { target: this._target, values });
    return values;
  }
  /** @type {(paths: string | string[], options?: Options) => Promise<void>} */
  setInputFiles(paths, options) {
    if ([paths].flat().some(path => typeof path !== 'string')) throw new TypeError('setInputFiles takes only paths.');
    return this._act('set_files', options, { paths: [paths].flat() });
  }
  /** @type {(end: Locator, options?: Options) => Promise<void>} */
  async dragTo(end, options) {
    checkOptions('dragTo', options, ['steps', ...PACING_OPTIONS]);
    await new Use(options).call('drag', { startTarget: this._target, endTarget: end._target });
  }
  /** @param {Options} [options] */
  scrollIntoViewIfNeeded(options) {
    return this._act('reveal', options);
  }
  /** @param {Options} [options] */
  async waitFor(options) {
    const { state = 'visible' } = options ?? {};
    const what = Reflect.get({ visible: 'visible', hidden: 'visible', attached: 'count', detached: 'count' }, state);
    if (!what) throw new TypeError('state is one of: visible, hidden, attached, detached');
    const use = new Use(options);
    const holds = async () =>
      !!(await use.call('inspect', { target: this._calls, what })) === (state === 'visible' || state === 'attached');
    await use.poll(holds, `${this} to be ${state}`);
  }

  /** @returns {Promise<number>} */
  count() {
    return this._read('count');
  }
  /** @type {(name: string, options?: Options) => Promise<string | null>} */
  getAttribute(name, options) {
    return this._read('attribute', options, name);
  }
  /** @param {Options} [options] */
  async isHidden(options) {
    return !(await this._read('visible', options));
  }
  /** @param {Options} [options] */
  async isDisabled(options) {
    return !(await this._read('enabled', options));
  }
  /** @param {Options} [options] */
  innerHTML(options) {
    return this.evaluate('element => element.innerHTML', undefined, options);
  }
  /** @type {(code: Function | string, argument?: unknown, options?: Options) => Promise<unknown>} */
  evaluate(code, argument, options) {
    return new Use(options).call('evaluate', { target: this._target, function: pageFunction(code, 'one', argument) });
  }
  /** @type {(code: Function | string, argument?: unknown) => Promise<unknown>} */
  evaluateAll(code, argument) {
    return new Use().call('evaluate_all', { target: this._calls, function: pageFunction(code, 'all', argument) });
  }
}

/** @param {unknown} text */
function typed(text) {
  if (typeof text === 'string' || typeof text === 'number') return String(text);
  throw new TypeError(`The text to type is ${text instanceof Promise ? 'a promise: add await' : typeof text}.`);
}

/**
 * Adds methods that differ only in their names.
 * @param {{ prototype: object }} owner
 * @param {string} names
 * @param {(name: string) => (this: any, ...values: any[]) => unknown} methodFor
 */
export function addMethods(owner, names, methodFor) {
  for (const name of names.split(' ')) Object.defineProperty(owner.prototype, name, { value: methodFor(name) });
}

/** @type {Parameters<typeof addMethods>[2]} */
const narrowing = name =>
  function (...values) {
    return this._then(name, ...values);
  };
addMethods(Scope, 'getByRole getByText getByLabel getByPlaceholder getByTestId getByTitle getByAltText', narrowing);
addMethods(Locator, 'filter and or contentFrame', narrowing);
addMethods(
  Locator,
  'innerText textContent allInnerTexts allTextContents inputValue isVisible isChecked isEnabled',
  name =>
    function (options) {
      return this._read(name.startsWith('is') ? name.slice(2).toLowerCase() : name, options);
    },
);
