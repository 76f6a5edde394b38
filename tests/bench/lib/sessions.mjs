// What a fork costs, and how many logins a few desks serve. Upstream has neither, so the subject runs alone.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { memoryOf } from '../../support/processes.mjs';
import { SUBJECT } from '../../support/programs.mjs';
import { withWorld } from '../../support/world.mjs';
import { ROUNDS, Samples, growth, range, report } from '../../support/measure.mjs';

const LOGINS = Number(process.env.LOGINS ?? 1000);
const DESKS = 8;
const MAX_FORK_RATIO = 1.5;
const MAX_DAEMON_MIB = 100;

const everywhere = user => ({ cookie: user, local: user, session: user, database: user });

/** An agent with the sessions family, and the steps of a visit. Each session is a `{ sessionId }`. */
async function visitor(world, site) {
  const agent = await world.agent('--families', 'sessions');
  const open = (session, page) => agent.call('browser_navigate', { url: site.origin + page, ...session });
  const make = async (tool, args) => ({
    sessionId: (await agent.json(tool, { profileMode: 'isolated', ...args })).sessionId,
  });
  return {
    create: name => make('create_session', { name }),
    fork: (source, name) => make('fork_session', { sourceSessionId: source.sessionId, name }),
    list: () => agent.call('list_sessions'),
    discard: session => agent.call('close_session', { ...session, discard: true }),
    openAccount: session => open(session, '/account'),
    who: session => agent.evaluate('() => who', session),
    async signIn(session, user) {
      await open(session, `/login?user=${user}`);
      await agent.call('browser_wait_for', { text: 'Account', ...session });
    },
  };
}

async function forkCost(world, site) {
  const visit = await visitor(world, site);
  const source = await visit.create('source');
  await visit.signIn(source, 'ada');
  const samples = new Samples();
  const kinds = {
    empty: { make: name => visit.create(name), user: '' },
    fork: { make: name => visit.fork(source, name), user: 'ada' },
  };
  for (const turn of range(5 * ROUNDS)) {
    for (const [kind, { make, user }] of Object.entries(kinds)) {
      // Lets the browser finish closing the previous session.
      await sleep(500);
      const session = await samples.meter(kind).time('first page', async () => {
        const session = await make(`${kind}-${turn}`);
        await visit.openAccount(session);
        return session;
      });
      assert.deepEqual(await visit.who(session), everywhere(user));
      await visit.discard(session);
    }
  }
  const [empty, fork] = Object.keys(kinds).map(kind => samples.median('first page', kind));
  const figure = `${fork.toFixed(0)} ms against ${empty.toFixed(0)} ms: ${(fork / empty).toFixed(2)}×`;
  return [
    {
      cells: ["a fork's first page, against an empty session's", figure, `${MAX_FORK_RATIO}× or less`],
      met: fork / empty <= MAX_FORK_RATIO,
    },
  ];
}

async function manyLogins(world, site, outcomes) {
  fs.mkdirSync(world.env.FORGE_HOME, { mode: 0o700 });
  fs.writeFileSync(path.join(world.env.FORGE_HOME, 'config.toml'), `desks = ${DESKS}\n`);
  const visit = await visitor(world, site);
  const start = performance.now();
  let daemon;
  let peak = 0;
  const watchMemory = async () => {
    daemon ??= JSON.parse(await world.cli('status', '--json'));
    const now = memoryOf([daemon]);
    assert.ok(now > 0, 'the daemon has ended');
    peak = Math.max(peak, now);
  };

  const sessions = new Map();
  const samples = new Samples();
  const counts = [Math.ceil(LOGINS / 10), LOGINS];
  let right;
  for (const count of counts) {
    const { time } = samples.meter(count);
    while (sessions.size < count) {
      const user = `user${sessions.size}`;
      sessions.set(user, await time('create a session', () => visit.create(user)));
      await visit.signIn(sessions.get(user), user);
      await watchMemory();
    }
    right = 0;
    for (const [user, session] of sessions) {
      await time('reopen one', () => visit.openAccount(session));
      if (isDeepStrictEqual(await visit.who(session), everywhere(user))) right++;
      await watchMemory();
    }
    for (const _ of range(5)) await time('list all', visit.list);
  }
  const rows = Object.entries({ 'create a session': 1, 'reopen one': 1, 'list all': 10 });
  const grown = rows.map(([row, factor]) => growth(row, counts.map(count => samples.median(row, count)), factor));
  outcomes.push(...report(['among (ms)', ...counts.map(count => `${count} sessions`), '× (limit)'], grown));
  const seconds = Math.round((performance.now() - start) / 1000);
  return [
    {
      cells: [`logins over ${DESKS} desks that come back whole`, `${right}, in ${seconds} s`, `${LOGINS}`],
      met: right === LOGINS,
    },
    {
      cells: ["the daemon's peak memory meanwhile (MiB)", peak, `under ${MAX_DAEMON_MIB}`],
      met: peak < MAX_DAEMON_MIB,
    },
  ];
}

export async function sessions(site) {
  const rows = [];
  const outcomes = [];
  for (const part of [forkCost, manyLogins]) {
    rows.push(...(await withWorld(SUBJECT, world => part(world, site, outcomes))));
  }
  return [...outcomes, ...report(['sessions', 'measured', 'target'], rows)];
}
