// The least that any server could take: the same browser and switches over bare CDP, with no process to start for an
// agent, no check before an action and no snapshot after it.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BROWSER } from '../../support/programs.mjs';
import { listCannedTools } from './canned.mjs';
import { range } from '../../support/measure.mjs';
import { TODO_APP } from './pages.mjs';
import { ITEMS, TICKS, assertDone } from './todo.mjs';

/** The switches that the subject starts its browser with, as a stand-in for the browser sees them. */
async function switchesOf(world) {
  const recorder = path.join(world.root, 'recorder');
  fs.writeFileSync(recorder, '#!/bin/sh\nprintf "%s\\n" "$@" > "$0.txt"\n', { mode: 0o755 });
  const agent = await world.agent('--isolated', '--executable-path', recorder);
  await agent.try('browser_tabs', { action: 'list' });
  await agent.client.close();
  await world.cli('stop');
  const switches = fs.readFileSync(`${recorder}.txt`, 'utf8').trim().split('\n');
  return [...switches, `--user-data-dir=${path.join(world.root, 'bare')}`];
}

/** Starts a browser, and gives the function that opens a page in a new context. */
function launch(world, switches) {
  const { stdio } = spawn(BROWSER, switches, { env: world.env, stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
  const heard = new EventEmitter().setMaxListeners(0);
  let lastId = 0;
  let partial = '';
  stdio[4].setEncoding('utf8').on('data', chunk => {
    const messages = (partial + chunk).split('\0');
    partial = messages.pop();
    // Each in a turn of its own, so that whoever has awaited a reply can still hear the event after it.
    for (const it of messages.map(text => JSON.parse(text)))
      setImmediate(() => heard.emit(it.id ?? it.method + it.sessionId, it.result));
  });
  stdio.slice(3).forEach(pipe => pipe.on('error', () => {}));
  const sendTo = sessionId => async (method, params) => {
    stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
    return (await once(heard, lastId))[0];
  };
  const browser = sendTo();
  return async () => {
    const context = await browser('Target.createBrowserContext');
    const target = await browser('Target.createTarget', { url: 'about:blank', newWindow: true, ...context });
    const { sessionId } = await browser('Target.attachToTarget', { ...target, flatten: true });
    const send = sendTo(sessionId);
    await Promise.all([
      send('Page.enable'),
      send('Emulation.setFocusEmulationEnabled', { enabled: true }),
      send('Emulation.setDeviceMetricsOverride', { width: 1280, height: 720, deviceScaleFactor: 1, mobile: false }),
    ]);
    const loaded = () => once(heard, `Page.loadEventFired${sessionId}`);
    return {
      send,
      loaded,
      next: event => once(heard, event + sessionId),
      close: () => browser('Target.disposeBrowserContext', context),
      open: url => send('Page.navigate', { url }).then(loaded),
      evaluate: async expression =>
        (await send('Runtime.evaluate', { expression, returnByValue: true, awaitPromise: true })).result.value,
    };
  };
}

/** Starts a browser like the subject's, and gives the function that opens a page in a new context. */
export const barePages = async world => launch(world, await switchesOf(world));

/** An expression that resolves once Chromium has drawn a frame. */
export const DRAWN = 'new Promise(done => requestAnimationFrame(() => setTimeout(done)))';

export async function click({ send, evaluate }, selector) {
  const { x, y } = await evaluate(
    `document.querySelector(${JSON.stringify(selector)}).getBoundingClientRect().toJSON()`,
  );
  const event = { x: x + 10, y: y + 10, button: 'left', clickCount: 1 };
  await Promise.all(
    ['mousePressed', 'mouseReleased'].map(type => send('Input.dispatchMouseEvent', { type, ...event })),
  );
}

/** Opens a page, and gives a function that clicks and returns an element's text once Chromium has drawn the result. */
export async function bareClicker(world, url) {
  const page = await (await barePages(world))();
  await page.open(url);
  await page.evaluate(DRAWN);
  return async (selector, shown) => {
    await click(page, selector);
    return page.evaluate(`${DRAWN}.then(() => document.querySelector(${JSON.stringify(shown)}).textContent)`);
  };
}

/** The least that lets a row be judged and kept apart: the browser reports its requests, and the storage is cleared. */
async function startOver({ send }, url) {
  await Promise.all(['Network.enable', 'Runtime.enable'].map(method => send(method)));
  const { cookies } = await send('Network.getCookies');
  await send('Storage.clearDataForOrigin', {
    origin: new URL(url).origin,
    storageTypes: 'cookies,local_storage,indexeddb,cache_storage,service_workers',
  });
  await send('Network.setCookies', { cookies });
}

/** The least that a check of a step takes: the frame that shows its result, and the text of the page. */
const SHOWN_TEXT = 'new Promise(requestAnimationFrame).then(() => document.body.innerText)';

/**
 * Opens `count` pages, and gives for each a function that opens a form, types into its fields and presses a button.
 * With `isChecked`, it starts over for each form, and reads the page after each step.
 */
export async function bareFormFillers(world, count, { isChecked = false } = {}) {
  const newPage = await barePages(world);
  return (await Promise.all(range(count).map(newPage))).map(page => async (url, fields, button) => {
    if (isChecked) await startOver(page, url);
    await page.open(url);
    // Input that comes before the first frame can be lost.
    await page.evaluate(isChecked ? SHOWN_TEXT : 'new Promise(requestAnimationFrame)');
    for (const [selector, text] of Object.entries(fields)) {
      await page.evaluate(`document.querySelector(${JSON.stringify(selector)}).focus()`);
      await page.send('Input.insertText', { text });
      if (isChecked) await page.evaluate(SHOWN_TEXT);
    }
    await Promise.all([page.loaded(), click(page, button)]);
    if (isChecked) await page.evaluate(SHOWN_TEXT);
  });
}

/** Opens a page, and gives a function that opens it again, and reads its cells and clicks on to the next page until the last. */
export async function barePager(world, url) {
  const page = await (await barePages(world))();
  await page.open(url);
  return async (cells, next) => {
    await page.open(url);
    const texts = [];
    const read = `[[...document.querySelectorAll('${cells}')].map(it => it.innerText), !!document.querySelector('${next}')]`;
    for (;;) {
      // Input that comes before the first frame can be lost.
      const [found, hasNext] = await page.evaluate(`new Promise(requestAnimationFrame).then(() => ${read})`);
      texts.push(...found);
      if (!hasNext) return texts;
      await Promise.all([page.loaded(), click(page, next)]);
    }
  };
}

async function todoTask(page, site) {
  const { send, open, evaluate } = page;
  await open(site.origin + TODO_APP);
  // Input that comes before the first frame can be lost.
  await evaluate('new Promise(requestAnimationFrame).then(() => document.querySelector("#new-todo").focus())');
  for (const text of ITEMS) {
    await send('Input.insertText', { text });
    await send('Input.dispatchKeyEvent', { type: 'keyDown', key: 'Enter', text: '\r', windowsVirtualKeyCode: 13 });
  }
  for (const selector of [...TICKS, '[href="#/active"]']) await click(page, selector);
  assertDone(await evaluate('new Promise(requestAnimationFrame).then(() => document.body.innerText)'));
}

export async function soloFloor({ world, site, time }) {
  await listCannedTools(world, time);
  const switches = await switchesOf(world);
  let newPage;
  const atForm = async () => {
    const page = await (newPage ??= launch(world, switches))();
    await page.open(`${site.origin}/form`);
    return page;
  };
  const page = await time('first page (ms)', atForm);
  await sleep(1500);
  await time("second agent's first page (ms)", atForm);
  await sleep(1000);
  for (const turn of range(5)) await time('navigate (ms)', () => page.open(`${site.origin}/form?${turn}`));
  await time('TodoMVC task (ms)', () => todoTask(page, site));
}

export async function teamFloor({ world, site, time, size }) {
  const switches = await switchesOf(world);
  await time(`team of ${size} (ms)`, () => {
    const newPage = launch(world, switches);
    return Promise.all(range(size).map(async () => todoTask(await newPage(), site)));
  });
}
