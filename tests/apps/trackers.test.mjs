// A table of tickets on Gitea and on Roundup, with every row's result compared to the tracker's database and log.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { PASSWORD, USER } from './gitea/app.mjs';
import { startApplications } from './lib/applications.mjs';
import { loopbackFlags, withAgent } from './lib/servers.mjs';
import { User } from './lib/user.mjs';
import { SUBJECT } from '../support/programs.mjs';
import { until } from '../support/until.mjs';
import { withWorld } from '../support/world.mjs';
import { TRACKERS, tableText } from './lib/tickets.mjs';

/** The login ends once the tracker has stored this many rows. */
const STORED_BEFORE_EXPIRY = 12;
const apps = await startApplications(Object.keys(TRACKERS));

/** Records the flows `login` and `issue`. */
async function record(world, app, tracker) {
  const agent = await world.agent(...loopbackFlags(world), '--families', 'flows');
  await app.enter(new User(agent), app.origin + tracker.form);
  await agent.call('flow_save', { name: 'login', parameters: { password: tracker.password } });
  await agent.call('browser_navigate', { url: app.origin + tracker.form });
  await tracker.fill(agent, tracker.example);
  await agent.call('flow_save', { name: 'issue', parameters: tracker.example });
  assert.equal((await app.state()).length, 1);
  await agent.client.close();
}

/** Runs flows from the command line, in the shell's own session. */
function shell(world, app, tracker) {
  const flow = (...words) =>
    world.cliWithin(300_000, 'flow', 'run', ...words, ...SUBJECT.flags, ...loopbackFlags(world));
  const posts = () => app.log().match(tracker.posts)?.length ?? 0;
  return {
    logIn: () => flow('login', `password=${tracker.password}`),
    /** Gives the exit code, each row's result, and how many submissions reached the server. */
    async runTable(rows, ...options) {
      const out = path.join(world.workspace, 'results.jsonl');
      const before = posts();
      fs.rmSync(out, { force: true });
      fs.writeFileSync(path.join(world.workspace, tracker.file), tableText(tracker.file, rows));
      const failure = await flow('issue', '--rows', tracker.file, '--out', out, '--parallel', '2', ...options).then(
        () => undefined,
        error => error,
      );
      assert.ok(fs.existsSync(out), failure);
      const lines = fs.readFileSync(out, 'utf8').trim().split('\n');
      return { code: failure?.code ?? 0, results: lines.map(line => JSON.parse(line)), posts: posts() - before };
    },
  };
}

/** Holds that a row is `done` exactly if it is stored, once and unchanged, and that nothing else is stored. */
async function checkAgainstDatabase(app, rows, results) {
  const [, ...issues] = await app.state();
  const stored = issues.map(issue => ({ ...issue, body: issue.body.replaceAll('\r\n', '\n') }));
  assert.equal(results.length, rows.length);
  for (const [index, { ticket, title, body, priority }] of rows.entries()) {
    const { status, wrote } = results[index];
    const expected = status === 'done' ? [{ title, body, ...(priority && { priority }) }] : [];
    const message = `row ${index + 1}: ${JSON.stringify(results[index])}`;
    assert.deepEqual({ message, issues: stored.filter(it => it.body.includes(ticket)) }, { message, issues: expected });
    assert.ok(['done', 'stopped', 'not-started'].includes(status), message);
    if (status !== 'stopped') assert.equal(wrote, status === 'done', message);
  }
  assert.equal(stored.length, results.filter(({ status }) => status === 'done').length);
}

/** Holds that as many rows of this run say that they wrote as the server has logged submissions. */
function checkAgainstLog({ results, posts }) {
  assert.equal(results.filter(({ wrote, earlier }) => wrote && !earlier).length, posts);
}

function checkFault({ status, wrote, reason }, fault) {
  assert.deepEqual({ status, wrote }, { status: 'stopped', wrote: fault.wrote }, reason);
  assert.match(reason, fault.reason);
}

for (const [name, tracker] of Object.entries(TRACKERS)) {
  test(`${name}: 30 rows with faults and a login that expires are each stored once`, () =>
    withWorld(SUBJECT, async world => {
      const app = apps[name];
      await record(world, app, tracker);
      const { logIn, runTable } = shell(world, app, tracker);
      const faults = Object.entries(tracker.faults);
      const faulty = tracker.rows.map((row, index) => ({ ...row, ...tracker.faults[index]?.cells }));

      await logIn();
      const isMidway = async () => (await app.state()).length > STORED_BEFORE_EXPIRY;
      const expiry = until(isMidway, 200_000, 'rows to be stored').then(app.expireLogins);
      const [first] = await Promise.all([runTable(faulty), expiry]);
      await checkAgainstDatabase(app, faulty, first.results);
      checkAgainstLog(first);
      assert.equal(first.code, 1);
      for (const [index, result] of first.results.entries()) {
        const fault = tracker.faults[index];
        // A form that was opened before the login expired is still sent, and the tracker refuses it in its own words.
        const expired = result.wrote ? /signed out|The site says/ : /signed out/;
        if (fault && index < STORED_BEFORE_EXPIRY) checkFault(result, fault);
        else if (!fault && result.status === 'stopped') assert.match(result.reason, expired);
      }
      assert.ok(first.results.some(({ reason }) => /signed out/i.test(reason)));
      assert.equal(first.results.at(-1).status, 'not-started');

      // Signed in again, the same table runs to its end, but for the rows that have written.
      await logIn();
      const second = await runTable(faulty);
      await checkAgainstDatabase(app, faulty, second.results);
      checkAgainstLog(second);
      for (const [index, fault] of faults) checkFault(second.results[index], fault);
      for (const [index, { wrote }] of first.results.entries()) {
        if (wrote) assert.equal(second.results[index].earlier, true, `row ${index + 1}`);
      }

      // A person corrects the table, also in a row that is done, and retries the rows that the tracker turned down.
      const corrected = tracker.rows.with(0, { ...tracker.rows[0], title: 'Reworded after it was stored' });
      const refused = second.results.flatMap(({ status, wrote }, index) =>
        wrote && status !== 'done' ? index + 1 : [],
      );
      const third = await runTable(corrected, '--key', 'ticket', '--retry', refused.join());
      await checkAgainstDatabase(app, tracker.rows, third.results);
      checkAgainstLog(third);
      assert.deepEqual([third.code, third.results.filter(({ status }) => status !== 'done')], [0, []]);

      const fourth = await runTable(corrected, '--key', 'ticket');
      assert.deepEqual([fourth.code, fourth.posts], [0, 0]);
    }));
}

test('gitea: a signed-in page comes to rest, though its shared worker holds a stream open', async () => {
  const { gitea } = apps;
  let logged;
  await withAgent('lean', [], async agent => {
    await agent.call('browser_navigate', { url: `${gitea.origin}/user/login` });
    await agent.call('browser_type', { target: '#user_name', text: USER });
    await agent.call('browser_type', { target: '#password', text: PASSWORD, submit: true });
    await agent.call('browser_navigate', { url: gitea.url });
    const { raw } = await agent.call('browser_wait', { timeoutMs: 20_000 });
    assert.doesNotMatch(raw, /Still busy|in vain/);
    logged = gitea.log().length;
  });
  // Gitea logs a request when it ends, so this shows that the stream outlasted the wait.
  await until(() => gitea.log().slice(logged).includes('GET /user/events'), 20_000, "the shared worker's stream");
});
