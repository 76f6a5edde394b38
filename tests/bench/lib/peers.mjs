// The subject beside the fastest other browser servers for agents.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { ADAPTERS, installPeers } from './adapters.mjs';
import { ROUNDS, Samples, afterPause, range, report } from '../../support/measure.mjs';
import { LARGE_PAGES } from './pages.mjs';

const LATE_RENDER = 'a render 300 ms late is in the answer';
/** How many times better than each peer the subject has to be. Screenshots need only be level. */
const TARGETS = {
  'first page and snapshot (ms)': 1,
  'navigate and snapshot (ms)': 1,
  'click and snapshot (ms)': 1,
  'evaluate (ms)': 1,
  'screenshot (ms)': 0.9,
  'snapshot, real page (ms)': 1,
  'snapshot, 5,000 rows (ms)': 1,
};

async function round({ connect, refPattern }, world, site, { time, record }) {
  let browser;
  let snapshot = await time('first page and snapshot (ms)', async () => {
    browser = await connect(world);
    return browser.open(`${site.origin}/form`);
  });
  const button = name => refPattern.exec(snapshot.split('\n').find(line => line.includes(`button "${name}"`)))[1];
  // Lets the browser finish starting.
  await sleep(1500);

  for (const turn of range(5))
    snapshot = await time('navigate and snapshot (ms)', () => browser.open(`${site.origin}/form?${turn}`));
  for (const turn of range(5)) {
    snapshot = await time('click and snapshot (ms)', () => browser.click(button('Add')));
    assert.match(snapshot, new RegExp(`"${turn + 1}"`));
    assert.match(
      await time('evaluate (ms)', () => browser.evaluate('"clicks " + count.textContent')),
      new RegExp(`clicks ${turn + 1}`),
    );
    assert.ok((await time('screenshot (ms)', browser.screenshot)).content.some(block => block.type === 'image'));
  }

  snapshot = await browser.open(`${site.origin}/late`);
  record(LATE_RENDER, (await browser.click(button('Start'))).includes('rendered late'));

  for (const [row, path] of Object.entries(LARGE_PAGES)) {
    await browser.open(site.origin + path);
    await browser.evaluate('document.body.append("changed just now")');
    assert.ok(
      (await time(row, browser.snapshot)).includes('changed just now'),
      `${row}: the snapshot is stale or cut short`,
    );
  }
}

export async function peers(site) {
  installPeers();
  const samples = new Samples();
  for (let count = 0; count < ROUNDS; count++) {
    for (const [name, adapter] of Object.entries(ADAPTERS)) {
      await afterPause(adapter.server, world => round(adapter, world, site, samples.meter(name)));
    }
  }
  const names = Object.keys(ADAPTERS);
  const rows = Object.entries(TARGETS).map(([row, wanted]) => {
    const [subject, ...others] = names.map(name => samples.median(row, name));
    return { cells: [row, subject, ...others], met: others.every(other => other / subject >= wanted) };
  });
  const caught = names.map(name => samples.all(LATE_RENDER, name).every(Boolean));
  rows.push({ cells: [LATE_RENDER, ...caught.map(always => (always ? 'yes' : 'no'))], met: caught[0] });
  return report([`median of ${ROUNDS} rounds`, ...names], rows);
}
