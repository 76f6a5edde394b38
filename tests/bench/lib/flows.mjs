// Adds records to Django's admin from a table: as a flow, as the same calls on upstream, and over bare CDP.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { PASSWORD } from '../../apps/django/app.mjs';
import { startApplications } from '../../apps/lib/applications.mjs';
import { withAgent } from '../../apps/lib/servers.mjs';
import { User } from '../../apps/lib/user.mjs';
import { memoryOf } from '../../support/processes.mjs';
import { SUBJECT } from '../../support/programs.mjs';
import { withWorld } from '../../support/world.mjs';
import { bareFormFillers } from './floor.mjs';
import { ROUNDS, Samples, growth, range, report } from '../../support/measure.mjs';

const RECORDS = 100;
const MOST_OVER_FLOOR = 1.2;
/** As many as a flow runs at once by default. */
const PARALLEL = 4;
const FORM = 'library/author/add/';
const FIELD = '#id_name';
const BUTTON = '[name=_addanother]';
const ROW = `${RECORDS} Django records (ms)`;
const MANY_ROWS = Number(process.env.ROWS ?? 10_000);
const names = range(RECORDS).map(number => `Writer ${number}`);

async function addAuthor(agent, { url }, name) {
  await agent.call('browser_navigate', { url: url + FORM });
  await agent.call('browser_type', { target: FIELD, text: name });
  await agent.call('browser_click', { target: BUTTON });
}

function writeTable(agent, values) {
  fs.writeFileSync(path.join(agent.workspace, 'rows.csv'), ['Name', ...values].join('\n'));
}

const runRows = (agent, options) =>
  agent.client.callTool({ name: 'flow_run', arguments: { name: 'add', rowsFile: 'rows.csv' } }, undefined, {
    timeout: 3_600_000,
    ...options,
  });

/** `add` gets an agent of the server that is signed in, and has added one record already. */
const asAgentOf = (server, flags, add) => (app, time) =>
  withAgent(server, flags, async agent => {
    await app.enter(new User(agent), app.url);
    await addAuthor(agent, app, 'Recorded');
    await add(agent, app, time);
  });

const overBareCdp =
  options =>
  ({ url }, time) =>
    withWorld(SUBJECT, async world => {
      const fillers = await bareFormFillers(world, PARALLEL, options);
      for (const fill of fillers)
        await fill(url, { '#id_username': 'admin', '#id_password': PASSWORD }, '[type=submit]');
      const queue = names.values();
      const work = async fill => {
        for (const name of queue) await fill(url + FORM, { [FIELD]: name }, BUTTON);
      };
      await time(ROW, () => Promise.all(fillers.map(work)));
    });

const WAYS = {
  forge: asAgentOf('forge', ['--families', 'flows'], async (agent, _app, time) => {
    await agent.call('flow_save', { name: 'add', parameters: { name: 'Recorded' } });
    writeTable(agent, names);
    await time(ROW, () => runRows(agent));
  }),
  upstream: asAgentOf('upstream', [], (agent, app, time) =>
    time(ROW, async () => {
      for (const name of names) await addAuthor(agent, app, name);
    }),
  ),
  floor: overBareCdp({}),
  checked: overBareCdp({ isChecked: true }),
};

export async function flows() {
  const { django } = await startApplications(['django']);
  const samples = new Samples();
  for (let round = 0; round < ROUNDS; round++) {
    for (const [way, add] of Object.entries(WAYS)) {
      await django.reset();
      await add(django, samples.meter(way).time);
      const added = (await django.state()).authors.map(({ name }) => name).filter(name => name.startsWith('Writer'));
      assert.deepEqual(added.sort(), names.toSorted());
    }
  }
  const [ours, theirs, floor, checked] = Object.keys(WAYS).map(way => samples.median(ROW, way));
  const cells = [ROW, ours, theirs, floor, checked, `${(ours / floor).toFixed(2)} (${MOST_OVER_FLOOR})`];
  return report(
    [`median of ${ROUNDS} rounds`, 'flow', 'upstream', 'floor', 'floor with checks', '× floor (limit)'],
    [{ cells, met: ours / floor <= MOST_OVER_FLOOR }],
  );
}

/** The memory of all processes, in the second and in the last tenth of a long run. */
export function rows(site) {
  return withWorld(SUBJECT, async world => {
    const agent = await world.agent('--isolated', '--families', 'flows');
    await agent.call('browser_navigate', { url: `${site.origin}/form?name=Recorded` });
    await agent.evaluate('() => location.search');
    await agent.call('flow_save', { name: 'add', parameters: { name: 'Recorded' } });
    writeTable(
      agent,
      range(MANY_ROWS).map(number => `Writer ${number}`),
    );
    const samples = new Samples();
    let sampled = -1;
    const onprogress = ({ message }) => {
      const hundredth = Math.floor((100 * Number.parseInt(message)) / MANY_ROWS);
      if (!(hundredth > sampled)) return;
      sampled = hundredth;
      const { record } = samples.meter(Math.floor(hundredth / 10));
      const processes = world.processes();
      record('server', memoryOf(processes.filter(({ isBrowser }) => !isBrowser)));
      record('all', memoryOf(processes));
    };
    const { content } = await runRows(agent, { onprogress });
    assert.deepEqual(JSON.parse(content[0].text).counts, { done: MANY_ROWS });
    const flat = part =>
      growth(
        `${part} memory (MiB)`,
        [1, 9].map(tenth => samples.median(part, tenth)),
        1,
      );
    return report([`${MANY_ROWS} rows`, 'second tenth', 'last tenth', 'growth (limit)'], ['server', 'all'].map(flat));
  });
}
