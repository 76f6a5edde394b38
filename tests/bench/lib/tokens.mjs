// What an agent reads on the TodoMVC task, if it wants to see the page after each action.
import { SUBJECT, UPSTREAM } from '../../support/programs.mjs';
import { withWorld } from '../../support/world.mjs';
import { report } from '../../support/measure.mjs';
import { assertDone, todoActions } from './todo.mjs';

const TARGETS = { calls: 2, characters: 3 };

async function read(world, site, { flags, asksForSnapshots }) {
  const agent = await world.agent('--isolated', ...flags);
  const answers = [];
  const reader = {
    async call(tool, args) {
      answers.push((await agent.call(tool, args)).raw);
      if (asksForSnapshots) answers.push((await agent.call('browser_snapshot')).raw);
    },
    ref(text) {
      agent.snapshot = answers.toReversed().join('\n');
      return agent.ref(text);
    },
  };
  await todoActions(reader, site);
  assertDone((await agent.call('browser_snapshot')).text);
  if (process.env.SHOW) console.log(answers.join('\n\n'));
  return { calls: answers.length, characters: answers.join('').length };
}

export async function tokens(site) {
  const ours = await withWorld(SUBJECT, world => read(world, site, { flags: ['--snapshot-mode', 'diff'] }));
  const theirs = await withWorld(UPSTREAM, world => read(world, site, { flags: [], asksForSnapshots: true }));
  const rows = Object.entries(TARGETS).map(([row, wanted]) => {
    const ratio = theirs[row] / ours[row];
    return { cells: [row, `${ours[row]}`, `${theirs[row]}`, `${ratio.toFixed(2)} (${wanted})`], met: ratio >= wanted };
  });
  return report(['TodoMVC task', 'subject, diff', 'upstream, with snapshots', '× upstream (target)'], rows);
}
