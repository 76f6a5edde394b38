// Pages in a real Chromium that hold our inspection modules beside Playwright's console API, so that both can be
// asked about the same elements at the same moment.
import fs from 'node:fs';
import { BROWSER } from '../../../support/programs.mjs';
import { serve } from '../../../support/site.mjs';

// This gives each page `window.playwright`, and is read when Playwright loads.
process.env.PWDEBUG = 'console';
const { chromium } = await import('playwright-core');

const SCRIPTS = new URL('../../../../crates/browser-driver/page/', import.meta.url);

/** The modules of a folder, as pages of a site. */
export function modulesAt(prefix, folder) {
  const names = fs.readdirSync(folder, { recursive: true }).filter(name => name.endsWith('.js'));
  const script = name => ({ headers: { 'content-type': 'text/javascript' }, body: fs.readFileSync(new URL(name, folder)) });
  return Object.fromEntries(names.map(name => [`${prefix}/${name}`, script(name)]));
}

/** `pages` are as `serve` takes them. An opened page has the globals `ours`, `playwright` and `everyElement`. */
export async function startBeside(pages = {}) {
  const site = await serve({ ...modulesAt('', SCRIPTS), ...pages });
  const browser = await chromium.launch({ executablePath: BROWSER });
  const page = await browser.newPage();
  return {
    async open(path, settleMs = 0) {
      await page.goto(site.origin + path);
      await page.waitForTimeout(settleMs);
      await page.waitForFunction(() => window.playwright, null, { timeout: 30_000 });
      await page.evaluate(async () => {
        window.ours = (await import('/inspect/index.js')).api;
        const under = root => [...root.querySelectorAll('*')].flatMap(one => [one, ...one.shadowRoot instanceof ShadowRoot ? under(one.shadowRoot) : []]);
        window.everyElement = () => under(document);
      });
      return page;
    },
    async close() {
      site.close();
      await browser.close();
    },
  };
}

/* global ours, playwright, everyElement */

/** Compares the locators of a page's elements, or of `most` that are spread evenly over it. */
export function compareLocators(page, most = Infinity) {
  return page.evaluate(most => {
    const all = everyElement();
    const stride = Math.max(1, Math.ceil(all.length / most));
    const chosen = all.filter((_, index) => index % stride === 0);
    const pairs = chosen.flatMap(element => {
      const own = ours.generateFor(element);
      try {
        return { upstream: playwright.selector(element), ours: own };
      } catch {
        // Playwright fails on some elements that no CSS path singles out, which leaves nothing to compare.
        return [];
      }
    });
    return { compared: pairs.length, differing: pairs.filter(pair => pair.upstream !== pair.ours) };
  }, most);
}
