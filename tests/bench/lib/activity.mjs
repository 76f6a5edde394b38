// What the activity record costs a task, and how soon a full one opens.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { ROUNDS, Samples, range, report } from '../../support/measure.mjs';
import { BROWSER, SUBJECT } from '../../support/programs.mjs';
import { withWorld } from '../../support/world.mjs';
import { todoTask } from './todo.mjs';

const MOST_COST = 1.05;
const MOST_MS = 1000;
const TASKS = 15;
const FULL_MIB = 256;

/** The two servers take turns, so that the machine's moods reach both. */
function cost(site) {
  return withWorld(SUBJECT, on =>
    withWorld(SUBJECT, async off => {
      fs.mkdirSync(off.env.FORGE_HOME, { recursive: true });
      fs.writeFileSync(path.join(off.env.FORGE_HOME, 'config.toml'), 'activity = false');
      const agents = { on: await on.agent('--isolated'), off: await off.agent('--isolated') };
      const samples = new Samples();
      for (const round of range(ROUNDS * TASKS)) {
        for (const name of round % 2 ? ['on', 'off'] : ['off', 'on']) {
          await samples.meter(name).time('task', () => todoTask(agents[name], site));
          await agents[name].evaluate('() => localStorage.clear()');
          await agents[name].call('browser_navigate', { url: 'about:blank' });
        }
      }
      assert.deepEqual([await off.cli('log', '--json'), (await on.cli('log')).includes('typed into')], ['', true]);
      const [withIt, without] = ['on', 'off'].map(name => samples.median('task', name));
      const cells = ['TodoMVC task (ms)', withIt, without, `${(withIt / without).toFixed(3)} (${MOST_COST})`];
      return report(
        [`median of ${ROUNDS * TASKS}`, 'recorded', 'not recorded', '× (limit)'],
        [{ cells, met: withIt / without <= MOST_COST }],
      );
    }),
  );
}

/** A file for each hour, of which only the first has a write. */
function fill(folder) {
  fs.mkdirSync(folder, { recursive: true });
  const start = Date.now() - FULL_MIB * 3_600_000;
  for (const hour of range(FULL_MIB)) {
    const lines = ['{"version":1}'];
    for (let size = 0; size < 1 << 20; size += lines.at(-1).length + 1) {
      const at = new Date(start + hour * 3_600_000 + lines.length * 500);
      const writes = hour || size ? undefined : [{ method: 'POST', url: 'https://shop.example/pay', outcome: 'sent' }];
      const who = { project: '/work/shop', slot: `worker-${lines.length % 8}`, session: 'shop' };
      const what = { tool: 'browser_click', outcome: 'ok', page: 'https://shop.example/orders', target: 'link "Next"' };
      lines.push(JSON.stringify({ id: `${hour}-${lines.length}`, at, ...who, ...what, writes }));
    }
    const [file, changed] = [path.join(folder, `${hour}.jsonl`), new Date(start + (hour + 1) * 3_600_000)];
    fs.writeFileSync(file, `${lines.join('\n')}\n`);
    fs.utimesSync(file, changed, changed);
  }
}

function opening() {
  return withWorld(SUBJECT, async world => {
    fill(path.join(world.env.FORGE_HOME, 'activity'));
    const samples = new Samples();
    const { time } = samples.meter('full');
    const browser = await chromium.launch({ executablePath: BROWSER });
    const link = (await world.cli('dashboard', '--no-open')).trim();
    const ways = {
      '`forge-mcp log`': async () => assert.match(await world.cli('log'), /clicked link "Next"/),
      '`forge-mcp log --writes`, with one write': async () =>
        assert.match(await world.cli('log', '--writes'), /Sent: POST/),
      async 'the timeline'(page) {
        await page.goto(link);
        await page.locator('#timeline li').first().waitFor();
      },
    };
    for (const _ of range(ROUNDS)) {
      const page = await browser.newPage();
      for (const [name, open] of Object.entries(ways)) await time(name, () => open(page));
      await page.close();
    }
    await browser.close();
    const rows = Object.keys(ways).map(name => [name, samples.median(name, 'full')]);
    return report(
      [`a record of ${FULL_MIB} MiB`, `ms (limit ${MOST_MS})`],
      rows.map(cells => ({ cells, met: cells[1] < MOST_MS })),
    );
  });
}

export async function activity(site) {
  return [...(await cost(site)), ...(await opening())];
}
