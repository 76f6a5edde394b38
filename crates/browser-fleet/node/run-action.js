// One step of the `actions` family, for a session on the playwright transport. It runs inside `@playwright/mcp`.

/** @typedef {import('playwright-core').Page} Page */

/** @type {Record<string, (page: Page, action: any) => Promise<object | void>>} */
const STEPS = {
  async navigate(page, { url, timeout }) {
    await page.goto(url, { timeout });
  },
  click: (page, { selector, timeout }) => page.locator(selector).first().click({ timeout }),
  type: (page, { selector, text, timeout }) => page.locator(selector).first().fill(text, { timeout }),
  press: (page, { selector, key, timeout }) => (selector ? page.locator(selector).first().press(key, { timeout }) : page.keyboard.press(key)),
  wait: (page, { ms }) => page.waitForTimeout(ms),
  async wait_for(page, { selector, url, load, timeout }) {
    if (url) await page.waitForURL(url.includes('*') ? url : current => current.href.includes(url), { timeout, waitUntil: 'commit' });
    if (load) await page.waitForLoadState(load, { timeout });
    if (selector) await page.locator(selector).first().waitFor({ timeout });
  },
  extract_text: async (page, { selector, timeout }) => ({ text: await page.locator(selector).first().innerText({ timeout }) }),
  async evaluate(page, { expression }) {
    const value = await page.evaluate(source => {
      const result = (0, eval)(`(${source}\n)`);
      return typeof result === 'function' ? result() : result;
    }, expression);
    return { value: value ?? null };
  },
  async screenshot(page, { path, fullPage, timeout }) {
    await page.screenshot({ path, fullPage, timeout, scale: 'css' });
    return { path };
  },
  describe: async page => ({ url: page.url(), title: await page.title() }),
  async start_video(page, { path, size }) {
    await /** @type {any} */ (page).screencast.start({ path, size: size ?? undefined });
  },
  stop_video: page => /** @type {any} */ (page).screencast.stop(),
};

/**
 * @param {Page} page
 * @param {{ type: string }} action
 * @returns {Promise<object>} what the step adds to its result, or `error`
 */
export async function runAction(page, action) {
  /** @type {{ type: string, message: string }[]} */
  const dismissedDialogs = [];
  /** @param {import('playwright-core').Dialog} dialog */
  const dismiss = dialog => {
    dismissedDialogs.push({ type: dialog.type(), message: dialog.message() });
    (dialog.type() === 'beforeunload' ? dialog.accept() : dialog.dismiss()).catch(() => {});
  };
  page.on('dialog', dismiss);
  try {
    const result = await STEPS[action.type](page, action);
    return { ...result, ...(dismissedDialogs.length ? { dismissedDialogs } : {}) };
  } catch (error) {
    return { error: String(error) };
  } finally {
    page.off('dialog', dismiss);
  }
}
