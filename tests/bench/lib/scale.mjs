// How cost grows with a page, and what one more live session takes.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuTimeOf, memoryOf } from '../../support/processes.mjs';
import { SUBJECT } from '../../support/programs.mjs';
import { withWorld } from '../../support/world.mjs';
import { ROUNDS, Samples, growth, range, report } from '../../support/measure.mjs';
import { TODO_APP } from './pages.mjs';

const ROWS = [5000, 50_000];
const LIVE = 32;
const IDLE_SECONDS = 10;

async function largePages(world, site) {
  const agent = await world.agent('--isolated');
  const samples = new Samples();
  for (const rows of ROWS) {
    const { time } = samples.meter(rows);
    await agent.call('browser_navigate', { url: `${site.origin}/rows?${rows}` });
    // The MCP client for Node reads a long line in quadratic time, so the snapshot goes to a file.
    for (const turn of range(ROUNDS)) {
      await agent.evaluate(`() => document.querySelector('tr:last-child td').append(' changed ${turn}')`);
      await time('snapshot', () => agent.call('browser_snapshot', { filename: 'rows.yml' }));
      const found = await time('find', () => agent.call('browser_find', { text: `changed ${turn}` }));
      assert.ok(found.raw.includes(`Order ${rows - 1} changed`));
      await time('click', () => agent.call('browser_click', { target: 'tr:last-child button' }));
    }
  }
  return ['snapshot', 'find', 'click'].map(row => growth(row, ROWS.map(rows => samples.median(row, rows)), 10));
}

async function liveSessions(world, site) {
  const agent = await world.agent('--families', 'sessions');
  const parts = () => {
    const all = world.processes();
    return [all.filter(it => it.isBrowser), all.filter(it => it.mentions.includes('--detach\0child'))];
  };
  const idle = async () => {
    await sleep(IDLE_SECONDS * 1000);
    const before = parts().map(cpuTimeOf);
    await sleep(IDLE_SECONDS * 1000);
    return parts().map((part, index) => [memoryOf(part), ((cpuTimeOf(part) - before[index]) * 100) / IDLE_SECONDS]);
  };
  const measured = [];
  for (const number of range(LIVE)) {
    await agent.call('create_session', { name: `s${number}`, profileMode: 'isolated' });
    await agent.call('browser_navigate', { url: site.origin + TODO_APP, sessionId: `s${number}` });
    if (number === 0 || number === LIVE - 1) measured.push(await idle());
  }
  const [one, all] = measured.map(figures => figures.flat());
  const labels = ['browser', 'daemon'].flatMap(part => [`${part}, memory (MiB)`, `${part}, idle (% of a core)`]);
  return labels.map((label, at) => ({ cells: [label, one[at], all[at], ((all[at] - one[at]) / (LIVE - 1)).toFixed(2)] }));
}

export async function scale(site) {
  report(['live sessions on TodoMVC', '1', `${LIVE}`, 'each further one'], await withWorld(SUBJECT, world => liveSessions(world, site)));
  return report(['a table (ms)', '5,000 rows', '50,000 rows', '× (limit)'], await withWorld(SUBJECT, world => largePages(world, site)));
}
