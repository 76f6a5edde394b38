// Holds the activity record against the applications' own access logs, over all of their tasks.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SUBJECT } from '../support/programs.mjs';
import { withWorld } from '../support/world.mjs';
import { NAMES, loadTasks, startApplications } from './lib/applications.mjs';
import { eventually, leavePage } from './lib/attempt.mjs';
import { loopbackFlags } from './lib/servers.mjs';
import { User } from './lib/user.mjs';

const ACCESS = /^access: (?<method>POST|PUT|PATCH|DELETE|SOCKET) (?<path>[^\s?]+)/gm;
/**
 * `pattern` matches a write in the application's log. Messages on a WebSocket are compared only with `logsMessages`.
 * With `hasTimers`, pages also write by themselves, so the time of a line does not tell which call caused it.
 */
const LOGS = {
  django: { pattern: /"(?<method>POST|PUT|PATCH|DELETE) (?<path>[^ ?]+)\S* HTTP\/1.1" \d+/g },
  jupyter: { pattern: /\] \d+ (?<method>POST|PUT|PATCH|DELETE) (?<path>[^ ?]+)/g, hasTimers: true },
  streamlit: { pattern: ACCESS, logsMessages: true },
  react: { pattern: ACCESS },
};
const ACTING =
  /^browser_(click|type|press_key|select_option|fill_form|file_upload|drag|navigate|handle_dialog)$|^page$/;

/** Gives a list that gets each of the agent's calls, with the length that the application's log had at its start. */
function followCalls(agent, app) {
  const calls = [];
  const send = agent.try.bind(agent);
  agent.try = (tool, args) => {
    calls.push({ tool, logLength: app.log().length });
    return send(tool, args);
  };
  return calls;
}

/** The writes in the application's log, each with the index of the last call that had acted by then. */
function loggedWrites(app, calls) {
  const writes = [...app.log().matchAll(LOGS[app.name].pattern)]
    .filter(({ index }) => index >= calls[0].logLength)
    .map(({ index, groups }) => ({
      ...groups,
      call: calls.findLastIndex(({ tool, logLength }) => tool !== 'browser_snapshot' && logLength <= index),
    }));
  // One call's messages on a socket are one write.
  const isFurtherMessage = ({ method, path, call }, at) =>
    method === 'SOCKET' && writes.findIndex(it => it.method === method && it.path === path && it.call === call) < at;
  return writes.filter((write, at) => !isFurtherMessage(write, at));
}

/** The writes that the record has as sent, each with its entry's tool and the index of its call. */
async function recordedWrites(world, app, calls) {
  const lines = (await world.cli('log', '--json')).split('\n').filter(Boolean);
  const entries = lines.map(line => JSON.parse(line));
  const ofCalls = entries.filter(({ tool }) => tool !== 'page');
  const tools = list => list.map(({ tool }) => tool);
  assert.deepEqual(tools(ofCalls), tools(calls));
  return entries.flatMap(entry =>
    (entry.writes ?? [])
      .filter(({ method, outcome }) => outcome !== 'not sent' && (method !== 'SOCKET' || LOGS[app.name].logsMessages))
      .map(({ method, url }) => ({
        method,
        path: new URL(url).pathname,
        tool: entry.tool,
        call: ofCalls.indexOf(entry),
      })),
  );
}

for (const name of NAMES) {
  test(`every write that ${name} has logged is in the record once, on the call that caused it`, async t => {
    const app = (await startApplications([name]))[name];
    const describe = ({ method, path, call }) => `${method} ${path}${LOGS[name].hasTimers ? '' : ` by call ${call}`}`;
    for (const task of await loadTasks(name)) {
      await app.reset();
      await withWorld(SUBJECT, async world => {
        const agent = await world.agent(...loopbackFlags(world));
        const calls = followCalls(agent, app);
        await task.perform(new User(agent), app);
        await leavePage(agent);
        await eventually(async () => {
          const logged = loggedWrites(app, calls);
          const recorded = await recordedWrites(world, app, calls);
          assert.ok(logged.length, `${task.name} wrote nothing`);
          assert.deepEqual(recorded.map(describe).sort(), logged.map(describe).sort());
          for (const { tool } of recorded) assert.match(tool, ACTING);
          t.diagnostic(`${task.name}: ${logged.length} writes`);
        });
      });
    }
  });
}
