// Playwright's tracing, recorder and debugger.

/** @typedef {import('playwright-core').Page} Page */
/** @typedef {{ json?: string, paused?: string }} Outcome */

export class Devtools {
  #context;
  #inner;
  /** @type {string[]} */
  #recorded = [];
  /**
   * The snippet that the debugger has paused.
   * @type {Promise<Outcome> | undefined}
   */
  #held;

  /**
   * @param {import('playwright-core').BrowserContext} context
   * @param {(object: object) => any} inner
   */
  constructor(context, inner) {
    this.#context = context;
    this.#inner = inner;
  }

  /**
   * @param {string} folder
   * @param {string} name
   */
  async startTracing(folder, name) {
    this.#inner(this.#context).tracing._precreatedTracesDir = folder;
    Object.assign(this.#context.tracing, { _tracesDir: folder });
    await this.#context.tracing.start({ name, live: true, screenshots: true, snapshots: true });
  }

  /**
   * Puts a call that Playwright had no part in into the trace, with the page as that call left it.
   * @param {Page} page
   * @param {string} title
   */
  async traceStep(page, title) {
    if (this.#context.debugger.pausedDetails()) return;
    await this.#context.tracing.group(title);
    await page.evaluate('undefined').finally(() => this.#context.tracing.groupEnd());
  }

  async stopTracing() {
    await this.#context.tracing.stop();
  }

  /**
   * @param {Page} page
   * @param {string} language The id of one of Playwright's code generators.
   */
  async startRecording(page, language) {
    const recorded = (this.#recorded = /** @type {string[]} */ ([]));
    /** @type {(page: Page, event: unknown, code: string) => void} */
    const revise = (_page, _event, code) => {
      if (code) recorded[Math.max(recorded.length - 1, 0)] = code;
    };
    /** @type {typeof revise} */
    const actionAdded = (_page, _action, code) => void recorded.push(code);
    const listener = { actionAdded, actionUpdated: revise, signalAdded: revise };
    await /** @type {any} */ (this.#context)._startRecording({ language }, listener);
  }

  /** The code of each action, without the indentation that it would have in a test. */
  async stopRecording() {
    await /** @type {any} */ (this.#context)._stopRecording();
    return this.#recorded
      .filter(code => code.trim())
      .map(code => {
        const margin = Math.min(...(code.match(/^ *(?=\S)/gm) ?? []).map(spaces => spaces.length));
        return code.replace(new RegExp(`^ {${margin}}`, 'gm'), '');
      });
  }

  /**
   * A session runs one call at a time, so a call whose snippet is paused has to end for another to resume it.
   * @param {Promise<Outcome>} snippet
   * @returns {Promise<Outcome>}
   */
  untilPaused(snippet) {
    const control = this.#context.debugger;
    return new Promise((resolve, reject) => {
      const check = () => {
        const details = control.pausedDetails();
        if (!details) return;
        this.#held = snippet;
        control.off('pausedstatechanged', check);
        resolve({ paused: details.title });
      };
      control.on('pausedstatechanged', check);
      snippet.then(resolve, reject).finally(() => control.off('pausedstatechanged', check));
    });
  }

  /** @param {{ step: boolean, location: { file: string, line?: number } | null }} how */
  async resume({ step, location }) {
    const control = this.#context.debugger;
    if (!control.pausedDetails()) throw new Error('browserBackend.callTool: Debugger is not paused');
    const snippet = this.#held ?? Promise.resolve({});
    this.#held = undefined;
    const resumed = location ? control.runTo(location) : step ? control.next() : control.resume();
    return this.untilPaused(resumed.then(() => snippet));
  }
}
