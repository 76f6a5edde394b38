// How a person holds and stops a flow, and what they see of it.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, usePerson } from './lib/person.mjs';

const scene = usePerson();

/** Records a flow that books a name, and starts it on the names. The second page of the run waits for `proceed`. */
async function startBooking({ agent, pages, site }, names) {
  const booked = [];
  let proceed;
  const gate = new Promise(resolve => (proceed = resolve));
  let loads = 0;
  pages['/book'] = async (request, response) => {
    const name = new URLSearchParams(await text(request)).get('name');
    if (name && name !== 'Full') booked.push(name);
    if (!name && ++loads === 3) await gate;
    const form = '<form method=post><input name=name aria-label=Name><button>Book</button></form>';
    response
      .writeHead(name === 'Full' ? 409 : 200, { 'content-type': 'text/html' })
      .end(name ? '<h1>Booked</h1>' : form);
  };
  const ada = await agent('--slot', 'ada', '--families', 'flows');
  await ada.call('browser_navigate', { url: `${site.origin}/book` });
  await ada.call('browser_type', { target: 'input', text: 'Recorded' });
  await ada.call('browser_click', { target: 'button' });
  await ada.call('flow_save', { name: 'book', from: 3, parameters: { name: 'Recorded' } });
  booked.length = 0;
  const running = ada.try('flow_run', { name: 'book', rows: names.map(name => ({ name })), parallel: 1 });
  await eventually('the second row to begin', () => loads === 3);
  return { booked, running, proceed };
}

for (const [whose, button] of Object.entries({ "the caller's": /^Pause ada$/, "a row's": /^Pause book-/ })) {
  test(
    `pausing ${whose} session holds a run before its next step`,
    scene(async stage => {
      const { booked, running, proceed } = await startBooking(stage, ['Ann', 'Ben', 'Cy']);
      const pat = await stage.person(await stage.dashboard());
      await pat.page.getByRole('button', { name: button }).dblclick({ delay: 400 });
      await pat.page.locator('.run header').getByText('paused').waitFor();
      proceed();
      await sleep(1500);
      assert.deepEqual(booked, ['Ann']);
      await pat.presses('Resume the run of book');
      assert.ok(!(await running).isError);
      assert.deepEqual(booked, ['Ann', 'Ben', 'Cy']);
    }),
  );
}

test(
  'a person stops a run, and its card has each row with its values, its reason and its picture',
  scene(async stage => {
    const { booked, running, proceed } = await startBooking(stage, ['Full', 'Ben', 'Cy']);
    const pat = await stage.person(await stage.dashboard());
    await pat.reads('name: Ben');
    await pat.presses('Stop the run of book');
    await pat.reads('stopping');
    proceed();
    assert.match((await running).raw, /A person has stopped the run/);
    assert.deepEqual(booked, []);
    await pat.reads('0 of 3 rows done, 1 stopped, 2 not finished');
    assert.equal(await pat.page.locator('.unlisted').textContent(), '');
    const row = pat.page.locator('.rows li').first();
    assert.match(await row.innerText(), /Row 1\s+name: Full\s+Step 3: .*409[^]*stopped/);
    await eventually('its picture', () => row.locator('img').evaluate(image => image.naturalWidth === 1280));
    await pat.reads(/ada clicked button "Book" on .*, as a step of the flow book, row 1/);
  }),
);
