// Django's tasks, under a policy that denies writes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadTasks, startApplications } from './lib/applications.mjs';
import { withAgent } from './lib/servers.mjs';
import { User } from './lib/user.mjs';

test('an agent can sign in and read, and changes nothing', async () => {
  const { django } = await startApplications(['django']);
  const policy = { allow: [django.origin], writes: 'deny', except: [`${django.origin}/admin/login/`] };
  for (const { name, perform } of await loadTasks('django')) {
    await django.reset();
    const before = await django.state();
    // A task would wait long for the effect of its write, so it ends at the first that is blocked.
    function attempt(agent) {
      const answer = agent.try.bind(agent);
      agent.try = async (...call) => {
        const answered = await answer(...call);
        assert.doesNotMatch(answered.raw, /The policy blocked POST/);
        return answered;
      };
      return perform(new User(agent), django);
    }
    await assert.rejects(
      withAgent('forge', [], attempt, policy),
      { actual: /blocked POST \S+\/admin\/(?!login)/ },
      name,
    );
    const after = await django.state();
    assert.deepEqual({ ...after, users: after.users.length }, { ...before, users: before.users.length }, name);
  }
});
