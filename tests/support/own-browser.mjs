// A person's own browser, with the extension in it and a DevTools port.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { BROWSER } from './programs.mjs';
import { freePort } from './world.mjs';

const POPUP = 'chrome-extension://lknjcgfbichkngekkjaiogjmepajfnbb/popup.html';

/** Runs `body` with `{ context, endpoint, visit, pair }`. `pair()` gives the page of the extension's popup. */
export async function withOwnBrowser(world, { isHeaded = false }, body) {
  const [, code] = /Pairing code: (\S+)/.exec(await world.cli('extension', 'install'));
  const display = isHeaded && spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1400x1000x24']);
  const env = { ...process.env, DISPLAY: display ? `:${String((await once(display.stdout, 'data'))[0]).trim()}` : '' };
  const port = await freePort();
  const context = await chromium.launchPersistentContext(path.join(world.root, 'own'), {
    executablePath: BROWSER,
    headless: !isHeaded,
    env,
    ignoreDefaultArgs: ['--disable-extensions'],
    args: [`--load-extension=${path.join(world.env.FORGE_HOME, 'extension')}`, `--remote-debugging-port=${port}`],
  });
  async function visit(url) {
    const page = await context.newPage();
    await page.goto(url);
    return page;
  }
  async function pair() {
    if (!context.serviceWorkers().length) await context.waitForEvent('serviceworker');
    const popup = await visit(POPUP);
    await popup.getByLabel('Pairing code').fill(code);
    await popup.getByRole('button', { name: 'Pair', exact: true }).click();
    await popup.getByText('Connected as Default').waitFor();
    return popup;
  }
  try {
    await body({ context, endpoint: `http://127.0.0.1:${port}`, visit, pair });
  } finally {
    await context.close();
    if (display) display.kill();
  }
}
