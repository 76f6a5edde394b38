// What an action waits for on a page that changes by itself.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useServer } from '../../support/server.mjs';

const server = useServer();
const TICK = 'clock.textContent = ++ticks; round()';
const CLOCKS = {
  'an interval': `setInterval(() => { ${TICK} }, 300)`,
  'a chain of timeouts': `(async () => { for (;;) { await new Promise(done => setTimeout(done, 300)); ${TICK} } })()`,
  'a poll': `setInterval(() => fetch('/time').then(reply => reply.text()).then(() => { ${TICK} }), 300)`,
};

/** Opens a page whose clock calls `round`, lets it tick, and gives the answer to a click that runs `code`. */
async function clickBeside(clock, code, inShadow = false) {
  // With so long a window, a clock that is taken for the click's effect would tick many times.
  const agent = await server.lean('--timeout-settle', '4000');
  server.pages['/time'] = server.pages['/save'] = 'ok';
  await agent.open(`<button onclick="atClick = ticks; ${code}">Go</button>$LOG<p id=host></p><script>
    let ticks = 0, atClick, round = () => {};
    const clock = ${inShadow ? "host.attachShadow({ mode: 'open' })" : 'host'};
    ${clock}</script>`);
  await agent.evaluate('() => 0');
  await new Promise(done => setTimeout(done, 1200));
  const answer = await agent.say('click', { target: 'button' });
  return { answer, rounds: await agent.evaluate('() => ticks - atClick') };
}

for (const [name, clock] of Object.entries(CLOCKS)) {
  test(`${name} is not taken for the effect of a click`, async () => {
    const { answer, rounds } = await clickBeside(clock, "say('Added')");
    assert.match(answer, /Added/);
    assert.ok(rounds < 8, `the answer waited for ${rounds} rounds`);
  });

  test(`beside ${name}, an effect that comes late is shown`, async () => {
    const late = "say('Saving'); setTimeout(() => say('Saved'), 700)";
    assert.match((await clickBeside(clock, late)).answer, /Saved/);
    const byClock = "this.className = 'pressed'; round = () => say('Drawn')";
    assert.match((await clickBeside(clock, byClock)).answer, /Drawn/);
  });
}

test('a clock in a shadow tree is not taken for the effect of a click', async () => {
  const { rounds } = await clickBeside(CLOCKS['an interval'], "say('Added')", true);
  assert.ok(rounds < 8, `the answer waited for ${rounds} rounds`);
});

test("a write's result that the next poll brings is shown", async () => {
  const code = "say('Sending'); fetch('/save', { method: 'POST' }).then(() => { round = () => say('Listed') })";
  assert.match((await clickBeside(CLOCKS['a poll'], code)).answer, /Listed/);
});

test('an effect that takes a clock several rounds is waited for to its end', async () => {
  const code = "let left = 3; round = () => left && say(--left ? 'Left ' + left : 'Finished')";
  assert.match((await clickBeside(CLOCKS['an interval'], code)).answer, /Finished/);
});
