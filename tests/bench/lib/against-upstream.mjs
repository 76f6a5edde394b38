// One agent, and a team of them, beside upstream. The effect of every timed call is checked.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryOf } from '../../support/processes.mjs';
import { SUBJECT, UPSTREAM } from '../../support/programs.mjs';
import { soloFloor, teamFloor } from './floor.mjs';
import { ROUNDS, Samples, afterPause, range, report } from '../../support/measure.mjs';
import { LARGE_PAGES } from './pages.mjs';
import { todoTask } from './todo.mjs';

const TEAM = 8;
const CONTENDERS = {
  subject: { server: SUBJECT, flags: ['--isolated'] },
  upstream: { server: UPSTREAM, flags: ['--isolated'] },
  // Upstream at its fastest: no pause after an action, so late renders are missed, and one server for a whole team.
  tuned: { server: UPSTREAM, flags: ['--isolated', '--timeout-settle', '0'], shared: true },
};

/** How many times better than [upstream, tuned] the subject has to be. */
const SOLO_TARGETS = {
  'tools listed (ms)': [20, 20],
  'first page (ms)': [2, 2],
  "second agent's first page (ms)": [5, 5],
  'navigate (ms)': [1.8, 1.8],
  'click (ms)': [12, 1.5],
  'type and submit (ms)': [12, 1.3],
  'fill 8 fields (ms)': [3, 3],
  'evaluate (ms)': [50, 2],
  'screenshot (ms)': [0.9, 0.9],
  'snapshot, real page (ms)': [2.5, 2.5],
  'snapshot, 5,000 rows (ms)': [3, 3],
  'TodoMVC task (ms)': [8, 1.5],
};
const TEAM_TARGETS = {
  'team of 8 (ms)': [5, 2],
  'team of 8, all memory (MiB)': [2.8, 1.2],
  'team of 8, server memory (MiB)': [15, 3],
};

const open = (agent, url) => agent.call('browser_navigate', { url });

async function startUp({ world, site, flags, time }) {
  const first = await time('first page (ms)', async () => {
    const agent = await time('tools listed (ms)', async () => {
      const agent = await world.agent(...flags);
      await agent.client.listTools();
      return agent;
    });
    await open(agent, `${site.origin}/form`);
    return agent;
  });
  // The pauses let a browser finish starting or closing, which would otherwise slow the next measurement.
  await sleep(1500);
  const second = await time("second agent's first page (ms)", async () => {
    const agent = await world.agent(...flags);
    await open(agent, `${site.origin}/form`);
    return agent;
  });
  await second.client.close();
  await sleep(1000);
  return first;
}

async function smallActions(agent, time, turn) {
  const timed = (row, tool, args) => time(row, () => agent.call(tool, args));
  const clicked = await timed('click (ms)', 'browser_click', { target: agent.ref('button "Add"') });
  assert.match(clicked.text, new RegExp(`: "${turn + 1}"`));

  const query = { target: agent.ref('textbox "Query"'), text: `q${turn}`, submit: true };
  assert.match((await timed('type and submit (ms)', 'browser_type', query)).text, new RegExp(`sent q${turn}`));

  const names = range(8).map(index => `Field ${index}`);
  const fields = names.map(name => ({
    name,
    type: 'textbox',
    target: agent.ref(`textbox "${name}"`),
    value: `v${turn}`,
  }));
  await timed('fill 8 fields (ms)', 'browser_fill_form', { fields });
  assert.equal(await time('evaluate (ms)', () => agent.evaluate('() => f7.value')), `v${turn}`);

  const { content } = await timed('screenshot (ms)', 'browser_take_screenshot', { scale: 'css' });
  assert.ok(content.some(block => block.type === 'image'));
}

async function soloRound(run) {
  const { site, time } = run;
  const agent = await startUp(run);
  for (const turn of range(5)) await time('navigate (ms)', () => open(agent, `${site.origin}/form?${turn}`));
  for (const turn of range(5)) await smallActions(agent, time, turn);
  for (const [row, path] of Object.entries(LARGE_PAGES)) {
    await open(agent, site.origin + path);
    for (const turn of range(2)) {
      await agent.evaluate(`() => document.body.append('changed ${turn}')`);
      assert.ok((await time(row, () => agent.call('browser_snapshot'))).text.includes(`changed ${turn}`));
    }
  }
  await open(agent, `${site.origin}/form`);
  await time('TodoMVC task (ms)', () => todoTask(agent, site));
}

async function teamRound({ world, site, flags, shared, time, record }) {
  await time('team of 8 (ms)', async () => {
    const url = shared && (await world.listen(...flags));
    const join = () => (shared ? world.httpAgent(url) : world.agent(...flags));
    await Promise.all(range(TEAM).map(async () => todoTask(await join(), site)));
  });
  const processes = world.processes();
  record('team of 8, all memory (MiB)', memoryOf(processes));
  record('team of 8, server memory (MiB)', memoryOf(processes.filter(({ isBrowser }) => !isBrowser)));
}

async function contest(site, round, floor, targets) {
  const samples = new Samples();
  for (let count = 0; count < ROUNDS; count++) {
    for (const [name, contender] of Object.entries(CONTENDERS)) {
      await afterPause(contender.server, world => round({ world, site, ...contender, ...samples.meter(name) }));
    }
    await afterPause(SUBJECT, world => floor({ world, site, size: TEAM, ...samples.meter('floor') }));
  }
  const names = Object.keys(CONTENDERS);
  const rows = Object.entries(targets).map(([row, wanted]) => {
    const [subject, ...others] = names.map(name => samples.median(row, name));
    const ratios = others.map(other => other / subject);
    return {
      cells: [
        ...[row, subject, ...others, samples.median(row, 'floor') ?? ''],
        ...ratios.map((ratio, index) => `${ratio.toFixed(1)} (${wanted[index]})`),
      ],
      met: ratios.every((ratio, index) => ratio >= wanted[index]),
    };
  });
  return report([`median of ${ROUNDS} rounds`, ...names, 'floor', '× upstream (target)', '× tuned (target)'], rows);
}

export const solo = site => contest(site, soloRound, soloFloor, SOLO_TARGETS);
export const team = site => contest(site, teamRound, teamFloor, TEAM_TARGETS);
