// The `page` that a script is given. It always stands for the session's current tab.
import { Scope, addMethods, pageFunction } from './locator.js';
import { request } from './request.js';
import { Use, runtime, setTimer, strict } from './runtime.js';
import { Url } from './url.js';
/** @import { OpenDialog, Options } from './runtime.js' */

const ACTIONS_WAIT = 'An action returns once the requests that it started have been answered.';
const PAGE_ADVICE = {
  context: 'tools.browser_tabs() opens and selects tabs, and page is always the current one.',
  waitForEvent: 'Downloads are saved, and named in the answer. tools.browser_tabs() selects a popup.',
  waitForResponse: ACTIONS_WAIT,
  waitForRequest: ACTIONS_WAIT,
  route: 'Use tools.browser_route().',
};

/** @type {{ handle: (dialog: object) => unknown, isOnce: boolean }[]} */
let dialogHandlers = [];

/** @param {OpenDialog} open */
runtime.onDialog = async ({ type, message, defaultValue }) => {
  const handlers = dialogHandlers;
  dialogHandlers = handlers.filter(({ isOnce }) => !isOnce);
  const dialog = strict('dialog', {
    type: () => type,
    message: () => message,
    defaultValue: () => defaultValue,
    /** @param {string} [promptText] */
    accept: promptText => new Use().call('handle_dialog', { accept: true, promptText }),
    dismiss: () => new Use().call('handle_dialog', { accept: false }),
  });
  await Promise.all(handlers.map(({ handle }) => handle(dialog)));
};

/** @type {(event: string, handle: (dialog: object) => unknown, isOnce: boolean) => void} */
function listen(event, handle, isOnce) {
  if (event !== 'dialog') throw new TypeError(`The page has no event ${event}. It has: dialog`);
  dialogHandlers.push({ handle, isOnce });
}

/** @type {(tool: string, args: object, options?: Options) => Promise<object | null>} */
async function travel(tool, args, options) {
  const use = new Use(options);
  await use.call(tool, args);
  if (options?.waitUntil === 'networkidle') await untilLoaded(use, options.waitUntil);
  const { url, status } = runtime.tab;
  if (status === null) return null;
  return strict('response', { ok: () => status >= 200 && status < 300, status: () => status, url: () => url });
}

/** @type {(use: Use, load: string) => Promise<void>} */
async function untilLoaded(use, load) {
  use.timeout ??= runtime.tab.timeouts.navigation;
  if (load !== 'commit') await use.call('wait_until', { load });
}

class Page extends Scope {
  request = request;
  keyboard = strict('page.keyboard', {
    /** @param {string} key */
    press: async key => void (await new Use().call('press_key', { key })),
    /** @param {string} text */
    type: text => this.locator(':focus').last().pressSequentially(text),
  });
  mouse = strict('page.mouse', {
    /** @type {(deltaX: number, deltaY: number) => Promise<void>} */
    wheel: async (deltaX, deltaY) => void (await new Use().call('mouse_wheel', { deltaX, deltaY })),
  });

  /** A test's function takes `{ page }`. */
  get page() {
    return this;
  }

  url() {
    return runtime.tab.url;
  }
  title() {
    return new Use().call('inspect', { target: ':root', what: 'title' });
  }
  content() {
    return this.evaluate('document.documentElement.outerHTML');
  }
  /** @type {(url: string, options?: Options) => Promise<object | null>} */
  goto(url, options) {
    const isRelative = /^[/?#]|^\.\.?\//.test(url) && this.url().startsWith('http');
    return travel('navigate', { url: String(isRelative ? new Url(url, this.url()) : url) }, options);
  }
  /** @param {Options} [options] */
  goBack(options) {
    return travel('navigate_back', {}, options);
  }
  /** @param {Options} [options] */
  reload(options) {
    return travel('reload', {}, options);
  }
  /** @type {(code: Function | string, argument?: unknown) => Promise<unknown>} */
  evaluate(code, argument) {
    return new Use().call('evaluate', { function: pageFunction(code, '', argument) });
  }
  /** @param {Options} [options] */
  async screenshot({ path, fullPage } = {}) {
    await new Use().call('take_screenshot', { filename: path, fullPage });
  }

  /** @param {number} milliseconds */
  waitForTimeout(milliseconds) {
    return new Promise(wake => setTimer(() => wake(undefined), milliseconds));
  }
  /** @type {(state?: string, options?: Options) => Promise<void>} */
  waitForLoadState(state = 'load', options) {
    return untilLoaded(new Use(options), state);
  }
  /** @type {(wanted: string | RegExp | ((url: Url) => boolean), options?: Options) => Promise<void>} */
  async waitForURL(wanted, options) {
    const isThere = () => {
      if (typeof wanted === 'function') return wanted(new Url(this.url()));
      return wanted instanceof RegExp ? this.url().search(wanted) >= 0 : runtime.native.matchesUrl(wanted, this.url());
    };
    const use = new Use(options);
    await use.poll(isThere, `the URL ${wanted}`, runtime.tab.timeouts.navigation / 2);
    await untilLoaded(use, options?.waitUntil ?? 'load');
  }
  /** @param {Options} [options] */
  async waitForNavigation(options) {
    if (options?.url) return this.waitForURL(options.url, options);
    const use = new Use(options);
    // The action that is started beside this wait goes first, and waits for its own navigation.
    await this.waitForTimeout(0);
    await untilLoaded(use, options?.waitUntil ?? 'load');
  }
  /** @type {(selector: string, options?: Options) => Promise<object>} */
  async waitForSelector(selector, options) {
    const first = this.locator(selector).first();
    await first.waitFor(options);
    return first;
  }
  /** @type {(code: Function | string, argument?: unknown, options?: Options) => Promise<void>} */
  async waitForFunction(code, argument, options) {
    const use = new Use(options);
    const isTruthy = `async () => !!(await (${pageFunction(code, '', argument)})())`;
    await use.poll(() => use.call('evaluate', { function: isTruthy }), 'the function to give a truthy value');
  }
  /** @param {number} timeout */
  setDefaultTimeout(timeout) {
    runtime.defaultTimeout = timeout;
  }

  /** @type {(event: string, handle: (dialog: object) => unknown) => void} */
  on(event, handle) {
    listen(event, handle, false);
  }
  /** @type {(event: string, handle: (dialog: object) => unknown) => void} */
  once(event, handle) {
    listen(event, handle, true);
  }
  /** @type {(event: string, handle: (dialog: object) => unknown) => void} */
  off(_event, handle) {
    dialogHandlers = dialogHandlers.filter(known => known.handle !== handle);
  }
}

// Playwright's older methods take a selector first, and use its first match.
addMethods(
  Page,
  'click dblclick hover focus fill type press check uncheck selectOption setInputFiles innerText innerHTML textContent ' +
    'getAttribute inputValue isVisible isChecked',
  name =>
    function (selector, ...rest) {
      const first = this.locator(selector).first();
      return first[name](...rest);
    },
);

export const page = strict('page', new Page(''), PAGE_ADVICE);
