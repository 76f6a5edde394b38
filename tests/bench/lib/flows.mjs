// Adds records to Django's admin from a table: as a flow, and as the same calls on upstream with no model.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { startApplications } from '../../apps/lib/applications.mjs';
import { withAgent } from '../../apps/lib/servers.mjs';
import { User } from '../../apps/lib/user.mjs';
import { memoryOf } from '../../upstream/lib/processes.mjs';
import { SUBJECT } from '../../upstream/lib/programs.mjs';
import { withWorld } from '../../upstream/lib/world.mjs';
import { ROUNDS, Samples, growth, range, report } from './measure.mjs';

const RECORDS = 100;
const TARGET = 10;
const ROW = `${RECORDS} Django records (ms)`;
const MANY_ROWS = Number(process.env.ROWS ?? 10_000);
const names = range(RECORDS).map(number => `Writer ${number}`);

async function addAuthor(agent, { url }, name) {
  await agent.call('browser_navigate', { url: `${url}library/author/add/` });
  await agent.call('browser_type', { target: '#id_name', text: name });
  await agent.call('browser_click', { target: '[name=_addanother]' });
}

function writeTable(agent, values) {
  fs.writeFileSync(path.join(agent.workspace, 'rows.csv'), ['Name', ...values].join('\n'));
}

const runRows = (agent, options) =>
  agent.client.callTool({ name: 'flow_run', arguments: { name: 'add', rowsFile: 'rows.csv' } }, undefined, {
    timeout: 3_600_000,
    ...options,
  });

const WAYS = {
  async forge(agent, app, time) {
    await addAuthor(agent, app, 'Recorded');
    await agent.call('flow_save', { name: 'add', parameters: { name: 'Recorded' } });
    writeTable(agent, names);
    await time(ROW, () => runRows(agent));
  },
  async upstream(agent, app, time) {
    await addAuthor(agent, app, 'Recorded');
    await time(ROW, async () => {
      for (const name of names) await addAuthor(agent, app, name);
    });
  },
};

export async function flows() {
  const { django } = await startApplications(['django']);
  const samples = new Samples();
  for (let round = 0; round < ROUNDS; round++) {
    for (const [server, add] of Object.entries(WAYS)) {
      await django.reset();
      await withAgent(server, server === 'forge' ? ['--families', 'flows'] : [], async agent => {
        await django.enter(new User(agent), django.url);
        await add(agent, django, samples.meter(server).time);
      });
      const added = (await django.state()).authors.map(({ name }) => name).filter(name => name.startsWith('Writer'));
      assert.deepEqual(added.sort(), names.toSorted());
    }
  }
  const [ours, theirs] = Object.keys(WAYS).map(server => samples.median(ROW, server));
  const cells = [ROW, ours, theirs, `${(theirs / ours).toFixed(1)} (${TARGET})`];
  return report(
    [`median of ${ROUNDS} rounds`, 'flow', 'upstream', '× upstream (target)'],
    [{ cells, met: theirs / ours >= TARGET }],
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
