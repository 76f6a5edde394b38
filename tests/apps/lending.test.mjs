// A person signs in to Gitea in their own, visible browser, and lends that login from the extension's popup.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { withOwnBrowser } from '../support/own-browser.mjs';
import { SUBJECT } from '../support/programs.mjs';
import { withWorld } from '../support/world.mjs';
import { PASSWORD, USER } from './gitea/app.mjs';
import { startApplications } from './lib/applications.mjs';

test('two workers read a private repository with a login that is lent read-only, until it is revoked', async () => {
  const { gitea } = await startApplications(['gitea']);
  await gitea.query('UPDATE repository SET is_private = 1');
  const repository = `${gitea.origin}/${USER}/shop`;
  assert.equal((await fetch(repository)).status, 404);
  await withWorld(SUBJECT, world =>
    withOwnBrowser(world, { isHeaded: true }, async own => {
      const tab = await own.visit(`${gitea.origin}/user/login`);
      await tab.getByLabel('Username').fill(USER);
      await tab.getByLabel('Password').fill(PASSWORD);
      await tab.getByRole('button', { name: 'Sign In', exact: true }).click();
      await tab.goto(repository);

      const popup = await own.pair();
      await popup.getByRole('button', { name: /^Lend login of/ }).click();
      await popup.getByLabel('To the project').fill('shop');
      await popup.getByLabel('As the session').fill('gitea');
      assert.ok(await popup.getByLabel('Only read').isChecked());
      await popup.getByRole('button', { name: 'Lend this login' }).click();
      await popup.getByText('Agents can only read').waitFor();
      assert.doesNotMatch(await popup.locator('#told').innerText(), /could not be tried/);

      const workers = [];
      for (const name of ['ann', 'ben']) {
        const agent = await world.agent('--project', 'shop', '--slot', name, '--families', 'sessions', '--lean');
        await agent.call('fork_session', { sourceSessionId: 'gitea', name });
        workers.push((tool, args) => agent.try(`browser_${tool}`, { sessionId: name, ...args }));
      }
      for (const worker of workers) assert.match((await worker('snapshot')).raw, /Private[^]*README\.md/);
      await workers[0]('navigate', { url: `${repository}/issues/new` });
      const { raw } = await workers[0]('type', { target: '#issue_title', text: 'Not mine to file', submit: true });
      assert.match(raw, /The policy blocked POST \S+\/issues\/new/);
      assert.deepEqual(await gitea.state(), []);

      const dashboard = await own.visit((await world.cli('dashboard', '--no-open')).trim());
      await dashboard.getByText('Copies in: gitea, ann, ben').waitFor();
      await dashboard.getByRole('button', { name: 'Revoke gitea' }).click();
      await dashboard.getByText('The login gitea is revoked').waitFor();
      for (const worker of workers) assert.match((await worker('snapshot')).raw, /There is no session/);
      assert.equal((await tab.reload()).status(), 200);
    }),
  );
});
