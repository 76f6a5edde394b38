// A person at the dashboard, in a browser of their own, and the agents that they look after.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { after, before } from 'node:test';
import { chromium } from 'playwright-core';
import { BROWSER, SUBJECT } from '../../../support/programs.mjs';
import { serve } from '../../../support/site.mjs';
import { IS_FAST } from '../../../support/tier.mjs';
import { until } from '../../../support/until.mjs';
import { freePort, withWorld } from '../../../support/world.mjs';

/** Generous, since it only ends a test that has failed. */
const PATIENCE_MS = 60_000;
const PAGES = new URL('../pages/', import.meta.url).pathname;

export const DESKTOP = { viewport: { width: 1400, height: 900 } };
export const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };
export const eventually = (what, holds) => until(holds, PATIENCE_MS, what);

/** Starts what each kind of browser needs, and gives the agent's flags for it. */
const BROWSERS = {
  headless: async () => ['--headless'],
  async headed(world, t) {
    const display = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1400x1000x24']);
    t.after(() => display.kill());
    world.env.DISPLAY = `:${String((await once(display.stdout, 'data'))[0]).trim()}`;
    return [];
  },
  async attached(_, t) {
    const port = await freePort();
    const theirs = await chromium.launchServer({ executablePath: BROWSER, args: [`--remote-debugging-port=${port}`] });
    t.after(() => theirs.close());
    return ['--cdp-endpoint', `http://127.0.0.1:${port}`];
  },
};
export const BROWSER_KINDS = IS_FAST ? ['headless'] : Object.keys(BROWSERS);

/** Gives `scene(body, kind)`, which makes a test's function. Each test has a fleet and a site of its own. */
export function usePerson() {
  let browser;
  before(async () => (browser = await chromium.launch({ executablePath: BROWSER })));
  after(() => browser.close());
  const server = { ...SUBJECT, flags: SUBJECT.flags.filter(flag => flag !== '--headless') };
  return (body, kind = 'headless') =>
    t =>
      withWorld(server, async world => {
        const read = name => [`/${path.parse(name).name}`, fs.readFileSync(path.join(PAGES, name), 'utf8')];
        const pages = Object.fromEntries(fs.readdirSync(PAGES).map(read));
        const site = await serve(pages);
        t.after(site.close);
        delete world.env.DISPLAY;
        delete world.env.WAYLAND_DISPLAY;
        const flags = [...(await BROWSERS[kind](world, t)), '--isolated', '--viewport-size', '1280x720'];
        const contexts = [];
        try {
          await body({
            world,
            site,
            pages,
            dashboard: async () => (await world.cli('dashboard', '--no-open')).trim(),
            agent: async (...more) => onForm(await world.agent(...flags, ...more), site),
            async person(link, device = DESKTOP) {
              contexts.push(
                await browser.newContext({ ...device, permissions: ['clipboard-read', 'clipboard-write'] }),
              );
              return Person.opening(await contexts.at(-1).newPage(), link);
            },
          });
        } finally {
          await Promise.all(contexts.map(context => context.close()));
        }
      });
}

/** Has an agent open the form. It gets `places`, the boxes of the form's elements by id, and `handOff`. */
async function onForm(agent, site) {
  await agent.call('browser_navigate', { url: `${site.origin}/form` });
  agent.places = await agent.evaluate(
    `() => Object.fromEntries([...document.querySelectorAll('[id]')].map(it => [it.id, it.getBoundingClientRect().toJSON()]))`,
  );
  agent.pageIds = async () => (await agent.call('browser_tabs', { action: 'list' })).raw.match(/\b[0-9A-F]{32}\b/g);
  /** Gives the link, and a function that waits for the answer. */
  agent.handOff = async (reason = 'Sign in', index = 0) => {
    const asked = { reason, tab: (await agent.pageIds())[index] };
    const { raw } = await agent.call('browser_hand_off', { ...asked, waitSeconds: 0 });
    return { link: /http:\S+/.exec(raw)[0], answer: () => agent.try('browser_hand_off', asked) };
  };
  return agent;
}

class Person {
  static async opening(page, link) {
    page.setDefaultTimeout(PATIENCE_MS);
    const person = Object.assign(new Person(), { page, cdp: await page.context().newCDPSession(page) });
    await page.goto(link);
    return person;
  }

  reads(text) {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  presses(name) {
    return this.page.getByRole('button', { name, exact: true }).click();
  }

  /** Waits for the picture of a tab whose viewport is this wide. */
  sees(width = 1280) {
    return this.page.locator(`#view[data-width="${width}"]`).waitFor();
  }

  /** The point of their screen for a point in a box of the agent's page, given as shares of its sides. */
  async point({ x, y, width, height }, across = 0.5, down = 0.5) {
    const view = this.page.locator('#view[data-width]');
    const picture = await view.boundingBox();
    const scale = picture.width / Number(await view.getAttribute('data-width'));
    return { x: picture.x + (x + width * across) * scale, y: picture.y + (y + height * down) * scale };
  }

  async clicks(...where) {
    const { x, y } = await this.point(...where);
    await this.page.mouse.click(x, y);
  }

  async drags(from, to) {
    await this.page.mouse.move(from.x, from.y);
    await this.page.mouse.down();
    await this.page.mouse.move(to.x, to.y, { steps: 4 });
    await this.page.mouse.up();
  }

  async pastes(text) {
    await this.page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(text)})`);
    await this.page.keyboard.press('ControlOrMeta+v');
  }

  /** Types with an input method, which keeps the text until it is committed. */
  async composes(text, { commit = true } = {}) {
    await this.cdp.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length });
    if (commit) await this.cdp.send('Input.insertText', { text });
  }

  /** Each finger is `[from, to]`. They rest for `restMs` first, by the events' own clock. */
  async touches(fingers, restMs = 0) {
    const start = Date.now() / 1000;
    const send = (type, share, ms) => {
      const along = (from, to) => from + (to - from) * share;
      const touchPoints = fingers.map(([from, to = from], id) => ({
        id,
        x: along(from.x, to.x),
        y: along(from.y, to.y),
      }));
      const timestamp = start + ms / 1000;
      return this.cdp.send('Input.dispatchTouchEvent', {
        type,
        timestamp,
        touchPoints: type === 'touchEnd' ? [] : touchPoints,
      });
    };
    await send('touchStart', 0, 0);
    if (fingers[0][1]) for (let step = 1; step <= 5; step++) await send('touchMove', step / 5, restMs + step * 16);
    await send('touchEnd', 1, restMs + 100);
  }

  async taps(...where) {
    await this.touches([[await this.point(...where)]]);
  }
}
