// Holds the activity record against the access logs of the applications that keep one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SUBJECT } from '../support/programs.mjs';
import { withWorld } from '../support/world.mjs';
import { loadTasks, startApplications } from './lib/applications.mjs';
import { eventually, leavePage } from './lib/attempt.mjs';
import { loopbackFlags } from './lib/servers.mjs';
import { User } from './lib/user.mjs';

/** How each application logs a write. */
const LOGGED = {
  django: /"(?<method>POST|PUT|PATCH|DELETE) (?<path>[^ ?]+)\S* HTTP\/1.1" (?<status>\d+)/g,
  jupyter: /\] (?<status>\d+) (?<method>POST|PUT|PATCH|DELETE) (?<path>[^ ?]+)/g,
};
const ACTING =
  /^browser_(click|type|press_key|select_option|fill_form|file_upload|drag|navigate|handle_dialog)$|^page$/;

for (const [name, pattern] of Object.entries(LOGGED)) {
  test(`every write that ${name} has logged is in the record once`, async () => {
    const app = (await startApplications([name]))[name];
    for (const task of await loadTasks(name)) {
      await app.reset();
      const start = app.log().length;
      await withWorld(SUBJECT, async world => {
        const agent = await world.agent(...loopbackFlags(world));
        await task.perform(new User(agent), app);
        await leavePage(agent);
        await eventually(async () => {
          const logged = [...app.log().slice(start).matchAll(pattern)].map(({ groups }) => groups);
          const entries = (await world.cli('log', '--json', '--writes'))
            .trim()
            .split('\n')
            .map(line => JSON.parse(line));
          const writes = entries
            .flatMap(entry => entry.writes)
            .filter(it => it.method !== 'SOCKET' && it.outcome !== 'not sent');
          const recorded = writes.map(({ method, url }) => `${method} ${new URL(url).pathname}`);
          assert.ok(logged.length, task.name);
          assert.deepEqual(recorded.sort(), logged.map(({ method, path }) => `${method} ${path}`).sort(), task.name);
          // Django's pages write only when a form is sent.
          for (const { tool } of entries) assert.match(tool, name === 'django' ? /click|type|press_key/ : ACTING);
        });
      });
    }
  });
}
