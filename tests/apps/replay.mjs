// Records each task as a flow, and has it replayed in one call. See docs/testing.md.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { NAMES, loadTasks, startApplications } from './lib/applications.mjs';
import { eventually, leavePage, warmUp } from './lib/attempt.mjs';
import { LeanUser } from './lib/lean-user.mjs';
import { readOptions } from './lib/options.mjs';
import { withAgent } from './lib/servers.mjs';
import { User } from './lib/user.mjs';

const USAGE = `usage: tests/apps/run replay [OPTIONS] [PATTERN]
  PATTERN    only the tasks whose name matches, such as '^(django|react):'
  --lean     record the scripts for --lean, with their batches
  --upgrade  record Django's tasks on 4.2, and replay them on 5.2`;

const options = readOptions(USAGE, { lean: false, upgrade: false });
const all = (await Promise.all((options.upgrade ? ['django'] : NAMES).map(loadTasks))).flat();
const tasks = all.filter(({ name }) => options.pattern.test(name));
if (!tasks.length) options.refuse(`No task matches ${options.pattern}.`);
const apps = await startApplications([
  ...new Set(tasks.map(({ appName }) => appName)),
  ...(options.upgrade ? ['django-4.2'] : []),
]);
await warmUp('forge', Object.values(apps));

async function recordAndReplay(agent, { appName, perform, performLean, judge }) {
  const app = apps[appName];
  const recordedOn = options.upgrade ? apps['django-4.2'] : app;
  await recordedOn.reset();
  const found = await (options.lean
    ? performLean(new LeanUser(agent), recordedOn)
    : perform(new User(agent), recordedOn));
  await agent.call('flow_save', { name: 'task', parameters: { site: recordedOn.origin } });
  if (process.env.SHOW) console.log(fs.readFileSync(path.join(agent.workspace, '.forge/flows/task.json'), 'utf8'));

  await leavePage(agent);
  await agent.call('browser_close');
  await app.reset();
  const before = await app.state();
  const parameters = { site: app.origin, ...app.credentials };
  const { content, raw } = await agent.try('flow_run', { name: 'task', parameters });
  assert.match(content[0].text, /^{"status":"done"/, raw);
  await eventually(async () => judge(await app.state(), before, found));
  return JSON.parse(content[0].text).rows[0].notes ?? [];
}

let failures = 0;
for (const task of tasks) {
  try {
    const flags = ['--families', 'flows'];
    const notes = await withAgent(options.lean ? 'lean' : 'forge', flags, agent => recordAndReplay(agent, task));
    console.log([`ok   ${task.name}`, ...notes].join('\n       '));
  } catch (error) {
    failures++;
    console.log(`FAIL ${task.name}\n${error.message.slice(0, 1500).replace(/^/gm, '       ')}`);
  }
}
console.log(`${tasks.length - failures} of ${tasks.length} tasks replayed`);
process.exit(failures ? 1 : 0);
