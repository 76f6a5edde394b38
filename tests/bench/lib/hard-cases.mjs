// The cases whose cost could run away: audits and looks at large pages, pages that never rest, and a flow over rows.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROUNDS, Samples, afterPause, range, report } from '../../support/measure.mjs';
import { MODULES, SUBJECT } from '../../support/programs.mjs';
import { DRAWN, bareFormFillers, barePages, click } from './floor.mjs';

const FLAGS = ['--isolated', '--viewport-size', '1280x720', '--lean', '--families'];
const VEC = '/rust/std/vec/struct.Vec.html';
const ROWS = range(50).map(number => ({ name: `Writer ${number}` }));
const PARALLEL = 4;
/** What an audit may take on any page. */
const AUDIT_MS = 15_000;

const says = async (call, pattern) => assert.match((await call).raw, pattern);

/** A call on an open page, `times` over, and the same over bare CDP. */
function onPage(address, { ours, floor, times = 1, most }) {
  const repeat = async (time, work) => {
    await sleep(1000);
    for (const count of range(times)) await time(() => work(count));
  };
  return {
    most,
    async ours({ agent, site, time }) {
      await agent.call('browser_navigate', { url: site.origin + address });
      await repeat(time, count => ours(agent, count));
    },
    async floor({ world, site, time }) {
      const page = await (await barePages(world))();
      await page.open(site.origin + address);
      if (floor) await repeat(time, () => floor(page));
    },
  };
}

async function bareAxe(page) {
  await page.evaluate(fs.readFileSync(path.join(MODULES, 'axe-core/axe.min.js'), 'utf8'));
  assert.ok(await page.evaluate('axe.run({ resultTypes: ["violations"] }).then(it => it.violations.length)'));
}

const audit = (address, floor) =>
  onPage(address, { ours: agent => says(agent.call('browser_audit'), /\(serious, /), floor, most: () => AUDIT_MS });

const clickBeside = query =>
  onPage(`/clock?${query}`, {
    ours: (agent, count) => says(agent.call('browser_click', { target: '#add' }), new RegExp(`Added ${count + 1}`)),
    floor: page => click(page, '#add').then(() => page.evaluate(DRAWN)),
    times: 9,
    most: () => 100,
  });

async function signUp(call, site, { name }) {
  await call('browser_navigate', { url: `${site.origin}/signup` });
  await call('browser_type', { target: '#name', text: name });
  await says(call('browser_click', { target: '#send' }), /Welcome/);
}

/** Has each worker take rows until there are none left. */
function shareRows(workers) {
  const queue = ROWS.values();
  return Promise.all(
    workers.map(async work => {
      for (const row of queue) await work(row);
    }),
  );
}

const bareSignUps = async ({ world, site, time }) => {
  const workers = (await bareFormFillers(world, PARALLEL)).map(
    fill => row => fill(`${site.origin}/signup`, { '#name': row.name }, '#send'),
  );
  await time(() => shareRows(workers));
};

const SINGLE_CALLS = '50 rows as single calls, four at once';

/** `most` gives the limit, from the floor and from our other medians. */
const CASES = {
  'audit, 500 rows': audit('/rows?500', bareAxe),
  "audit, Rust's `Vec`": audit(VEC, bareAxe),
  'audit, 5,000 rows': audit('/rows?5000'),
  'first look, 20,000 rows': {
    most: floor => 2 * floor,
    async ours({ agent, site, time }) {
      await agent.call('browser_navigate', { url: `${site.origin}/form` });
      await time(() => says(agent.call('browser_navigate', { url: `${site.origin}/rows?20000` }), /Order 3/));
    },
    async floor({ world, site, time }) {
      const page = await (await barePages(world))();
      await page.open(`${site.origin}/form`);
      await time(() => page.open(`${site.origin}/rows?20000`).then(() => page.evaluate(DRAWN)));
    },
  },
  "scroll, Rust's `Vec`": onPage(VEC, {
    ours: agent => says(agent.call('browser_scroll'), /Scrolled/),
    floor: page => page.evaluate(`scrollBy(0, 648), ${DRAWN}`),
    times: 5,
    most: () => 200,
  }),
  "read, Rust's `Vec`": onPage(VEC, {
    ours: agent => says(agent.call('browser_read'), /contiguous growable/),
    floor: page => page.evaluate('document.body.innerText'),
    times: 5,
    most: () => 200,
  }),
  'click beside a clock of 100 ms': clickBeside('clock=100'),
  'click beside a clock of 250 ms': clickBeside('clock=250'),
  'click beside a poll of 300 ms': clickBeside('poll=300'),
  'refuse to compare 5,000 rows': onPage('/rows?5000', {
    ours: agent => says(agent.try('browser_compare', { baseline: 'rows.png' }), /over the limit/),
    floor: page => page.send('Page.getLayoutMetrics'),
    most: () => 100,
  }),
  [SINGLE_CALLS]: {
    async ours({ agent, site, time }) {
      const fork = async number => {
        const sessionId = `worker-${number}`;
        await agent.call('create_session', { name: sessionId, profileMode: 'isolated' });
        return row => signUp((tool, rest) => agent.call(tool, { sessionId, ...rest }), site, row);
      };
      await agent.call('browser_navigate', { url: `${site.origin}/form` });
      await time(async () => shareRows(await Promise.all(range(PARALLEL).map(fork))));
    },
    floor: bareSignUps,
  },
  '50 rows as a flow': {
    families: 'flows',
    most: (_floor, ours) => ours(SINGLE_CALLS),
    async ours({ agent, site, time }) {
      await signUp(agent.call.bind(agent), site, { name: 'Recorded' });
      await agent.call('flow_save', { name: 'signup', parameters: { name: 'Recorded' } });
      const { counts } = await time(() => agent.json('flow_run', { name: 'signup', rows: ROWS }));
      assert.deepEqual(counts, { done: ROWS.length });
    },
    floor: bareSignUps,
  },
};

export async function hard(site) {
  const samples = new Samples();
  const chosen = Object.entries(CASES).filter(([name]) => new RegExp(process.env.ONLY ?? '').test(name));
  for (const _ of range(ROUNDS)) {
    for (const [name, { ours, floor, families = 'debug,sessions' }] of chosen) {
      const timing = column => work => samples.meter(column).time(name, work);
      await afterPause(SUBJECT, async world =>
        ours({ agent: await world.agent(...FLAGS, families), site, time: timing('ours') }),
      );
      await afterPause(SUBJECT, world => floor({ world, site, time: timing('floor') }));
    }
  }
  const oursOf = name => samples.median(name, 'ours');
  const rows = chosen.map(([name, { most }]) => {
    const floor = samples.median(name, 'floor');
    const limit = most?.(floor, oursOf);
    return { cells: [name, oursOf(name), floor ?? '', limit ?? ''], met: !(oursOf(name) > limit) };
  });
  return report([`median of ${ROUNDS} rounds (ms)`, 'forge-mcp', 'floor', 'limit'], rows);
}
