// Makes `aria-ref=` selectors mean the refs of forge-mcp's snapshots.

const LEADING_REF = /^aria-ref=((?:f\d+)?e\d+)(?=\s|$)/;
const NO_ELEMENT = 'css=:not(*)';

export class Refs {
  #inner;
  #locate;
  #isInstalled = false;
  /** Whether the running snippet took a snapshot with refs through Playwright, so that it means those. */
  #arePlaywrights = false;

  /**
   * @param {(object: object) => any} inner
   * @param {(target: string, ref: string) => Promise<string | null>} locate A selector that only the ref's element matches.
   */
  constructor(inner, locate) {
    this.#inner = inner;
    this.#locate = locate;
  }

  /**
   * To be called before each snippet.
   * @param {import('playwright-core').Page} page
   */
  begin(page) {
    this.#arePlaywrights = false;
    if (this.#isInstalled) return;
    this.#isInstalled = true;
    const refs = this;

    // Playwright comes through here on every attempt of an action, so a ref is looked up afresh each time.
    const selectors = Object.getPrototypeOf(this.#inner(page).mainFrame().selectors);
    const resolve = selectors.resolveFramesForSelector;
    /** @param {{ selector: string }} target */
    selectors.resolveFramesForSelector = async function (target) {
      const found = refs.#arePlaywrights ? null : LEADING_REF.exec(target.selector);
      if (!found) return resolve.call(this, target);
      const owner = this.frame._page;
      const selector = (await refs.#locate(owner.delegate._targetId, found[1])) || NO_ELEMENT;
      const whole = { ...target, selector: selector + target.selector.slice(found[0].length) };
      return resolve.call(owner.mainFrame().selectors, whole);
    };

    for (const prototype of [page, page.locator('html')].map(Object.getPrototypeOf)) {
      for (const name of ['ariaSnapshot', 'ariaSnapshotJSON'].filter(name => name in prototype)) {
        const take = prototype[name];
        /** @param {{ mode?: string }} [options] */
        prototype[name] = function (options) {
          refs.#arePlaywrights ||= options?.mode === 'ai';
          return take.call(this, options);
        };
      }
    }
  }
}
