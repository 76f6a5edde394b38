// What a lead sees of the fleet, and how they step in.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { slowTest } from '../../support/tier.mjs';
import { eventually, usePerson } from './lib/person.mjs';

const scene = usePerson();
const queued = async world => JSON.parse(await world.cli('status', '--json')).sessions[0].queuedCalls;

test(
  'failed and refused calls show why, and no secret or typed text',
  scene(async ({ agent, person, dashboard, world, site }) => {
    const secrets = `${world.workspace}/secrets.env`;
    fs.writeFileSync(secrets, 'TOKEN=tok-9f3a\n');
    const ada = await agent('--slot', 'ada', '--secrets', secrets, '--families', 'sessions', '--timeout-action', '300');
    await ada.call('browser_type', { target: '#password', text: 'hunter2' });
    const failing = [
      ['browser_click', { element: 'Pay button', target: 'e999' }],
      ['browser_type', { target: 'h1', text: 'private words' }],
      ['browser_press_key', { key: 'swordfish' }],
      ['browser_evaluate', { function: '() => { throw new Error("bad " + password.value) }' }],
      ['browser_evaluate', { function: '() => { throw new Error("expired " + "tok-" + "9f3a") }' }],
      ['browser_navigate', { url: `${site.origin.replace(/\d+$/, '1')}/in?code=77421` }],
      ['browser_click', {}],
      ['browser_fly', {}],
      ['browser_snapshot', { sessionId: 'nowhere' }],
      ['browser_hand_off', { reason: 'Sign in', tab: 'A'.repeat(32) }],
    ];
    for (const [tool, args] of failing) assert.ok((await ada.try(tool, args)).isError, tool);
    const { answer } = await ada.handOff();
    const [{ id }] = JSON.parse(await world.cli('handoff', 'list', '--json'));
    await world.cli('handoff', 'answer', id, 'not-now');
    await answer();

    const pat = await person(await dashboard());
    await pat.reads('declined');
    const shown = await pat.page.locator('main#overview').innerText();
    for (const expected of [
      /ada tried to click Pay button on \S+\s+Ref e999 not found.*\s+error/,
      /ada tried to type into heading "Sign in to the shop".*\s+.*Element is not an <input>/,
      /ada tried to press a key.*\s+Unknown key: "…"/,
      /bad …/,
      /expired <secret>TOKEN/,
      /ada tried to click\.\s+Invalid arguments.*target.*\s+refused/,
      /ada tried to call browser_fly\.\s+Tool "browser_fly" not found/,
      /ada tried to take a snapshot\.\s+.*nowhere/,
      /ada tried to call browser_hand_off\.\s+You have no tab/,
      /ada asked a person: "Sign in".*\s+declined/,
    ]) {
      assert.match(shown, expected);
    }
    assert.doesNotMatch(shown, /hunter2|private words|swordfish|9f3a|77421/);
  }),
);

test(
  'a person pauses an agent, takes its tab and gives it back, and the agent is told',
  scene(async ({ agent, person, dashboard, world }) => {
    const ada = await agent('--slot', 'ada');
    const pat = await person(await dashboard());
    await pat.presses('Pause ada');
    await pat.reads('paused');
    const typing = ada.call('browser_type', { target: '#password', text: 'a' });
    await eventually('the call to wait', () => queued(world));
    await pat.presses('Resume ada');
    assert.match((await typing).raw, /a person paused you/);

    await pat.page.locator('.tabs a').click();
    await pat.clicks(ada.places.next, 0.05);
    await pat.presses('Take over');
    await pat.reads('You have the tabs of ada');
    const clicking = ada.try('browser_click', { target: '#next' });
    await eventually('the call to wait', () => queued(world));
    await pat.clicks(ada.places.password, 0.9);
    await pat.page.keyboard.type('bc');
    await pat.page.locator('#words').fill('I mended the password');
    await pat.presses('Give back');
    const { isError, raw } = await clicking;
    assert.ok(isError, raw);
    assert.match(raw, /not carried out[^]*took over your tabs.*"I mended the password"/);
    assert.deepEqual(await ada.evaluate('() => [location.pathname, password.value]'), ['/form', 'abc']);
  }),
);

slowTest(
  'a new hand-off shows from another view, closed sessions fold away, and notices go',
  scene(async ({ agent, person, dashboard }) => {
    const ada = await agent('--slot', 'ada');
    const bob = await agent('--slot', 'bob', '--families', 'sessions');
    await bob.call('create_session', { name: 'yesterday', profileMode: 'isolated' });
    await bob.call('browser_snapshot', { sessionId: 'yesterday' });
    await bob.call('close_session', { sessionId: 'yesterday' });
    await ada.handOff('First');
    const pat = await person(await dashboard());
    await pat.reads('Closed sessions (1)');
    assert.ok(await pat.page.getByText('yesterday').first().isHidden());
    await pat.page.getByRole('link', { name: 'Open: First' }).click();
    await bob.handOff('Second');
    await pat.reads('bob is waiting for you: Second');
    await pat.presses('Done');
    await pat.reads('The agent has your answer.');
    await pat.page.locator('#notice').waitFor({ state: 'hidden' });
  }),
);

slowTest(
  'old state does not look live while the connection hangs, or after the daemon stops',
  scene(async ({ agent, person, dashboard, world }) => {
    await agent();
    const pat = await person(await dashboard());
    await pat.reads(/opened http/);
    const { pid } = JSON.parse(await world.cli('status', '--json'));
    process.kill(pid, 'SIGSTOP');
    try {
      await pat.reads(/There is no connection to forge-mcp. What you see is from \d/);
      await pat.page.locator('body.stale .pause[inert]').waitFor();
    } finally {
      process.kill(pid, 'SIGCONT');
    }
    await pat.page.locator('#offline').waitFor({ state: 'hidden' });
    await world.cli('stop');
    await pat.reads('Not connected');
  }),
);
