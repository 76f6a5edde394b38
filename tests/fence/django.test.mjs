// Django's tasks, under a policy that denies writes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadTasks, startApplications } from '../apps/lib/applications.mjs';
import { withAgent } from '../apps/lib/servers.mjs';
import { User } from '../apps/lib/user.mjs';

test('an agent can sign in and read, and changes nothing', async () => {
  const { django } = await startApplications(['django']);
  const policy = { allow: [django.origin], writes: 'deny', except: [`${django.origin}/admin/login/`] };
  for (const { name, perform } of await loadTasks('django')) {
    await django.reset();
    const before = await django.state();
    async function attempt(agent) {
      const user = new User(agent);
      await perform(user, django).catch(() => {});
      return user.answers.join('\n');
    }
    assert.match(await withAgent('forge', [], attempt, policy), /The policy blocked POST \S+\/admin\/(?!login)/, name);
    assert.deepEqual(await django.state(), before, name);
  }
});
