// What the fleet has an `@playwright/mcp` child do with Playwright itself: the calls of action lists, and video.

/** @typedef {import('playwright-core').Page} Page */

/** @type {Record<string, (page: Page, options: any) => Promise<unknown>>} */
const OPERATIONS = {
  async browser_navigate(page, { url, timeout }) {
    await page.goto(url, { timeout });
  },
  browser_click: (page, { target, timeout }) => page.locator(target).first().click({ timeout }),
  browser_type: (page, { target, text, timeout }) => page.locator(target).first().fill(text, { timeout }),
  browser_focus: (page, { target, timeout }) => page.locator(target).first().focus({ timeout }),
  browser_press_key: (page, { key }) => page.keyboard.press(key),
  async browser_wait_until(page, { ms, url, load, target, timeout }) {
    if (ms) await page.waitForTimeout(ms);
    if (url) await page.waitForURL(url.includes('*') ? url : current => current.href.includes(url), { timeout, waitUntil: 'commit' });
    if (load) await page.waitForLoadState(load, { timeout });
    if (target) await page.locator(target).first().waitFor({ timeout });
  },
  browser_inner_text: (page, { target, timeout }) => page.locator(target).first().innerText({ timeout }),
  browser_evaluate: (page, options) =>
    page.evaluate(source => {
      const result = (0, eval)(`(${source}\n)`);
      return typeof result === 'function' ? result() : result;
    }, options.function),
  async browser_take_screenshot(page, { filename, fullPage, scale, timeout }) {
    await page.screenshot({ path: filename, fullPage, scale, timeout });
  },
  current_page: async page => [page.url(), await page.title()],
  async start_video(page, { path, size }) {
    await /** @type {any} */ (page).screencast.start({ path, size: size ?? undefined });
  },
  stop_video: page => /** @type {any} */ (page).screencast.stop(),
};

/**
 * @param {Page} page
 * @param {string} name
 * @param {object} options
 * @returns {Promise<object>} the operation's `value` and the dialogs that it dismissed, or `error`
 */
export async function perform(page, name, options) {
  /** @type {{ type: string, message: string }[]} */
  const dismissedDialogs = [];
  /** @param {import('playwright-core').Dialog} dialog */
  const dismiss = dialog => {
    dismissedDialogs.push({ type: dialog.type(), message: dialog.message() });
    (dialog.type() === 'beforeunload' ? dialog.accept() : dialog.dismiss()).catch(() => {});
  };
  page.on('dialog', dismiss);
  try {
    return { value: await OPERATIONS[name](page, options), dismissedDialogs };
  } catch (error) {
    return { error: String(error) };
  } finally {
    page.off('dialog', dismiss);
  }
}
