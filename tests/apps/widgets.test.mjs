// Tasks on real widget libraries, done from lean answers alone and judged by what the widgets then hold.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, before, test } from 'node:test';
import { dice } from '../features/page/lib/random.mjs';
import { seedCount } from '../support/tier.mjs';
import { LeanUser } from './lib/lean-user.mjs';
import { withAgent } from './lib/servers.mjs';
import { WIDGETS, serveWidgets } from './widgets/site.mjs';

const STEPS = 12;
/** Edges are smoothed differently from frame to frame, by up to this many levels. */
const NOISE = 6;
const CARET_PIXELS = 60;
const PYTHON = 'def f(a):\n    if a:\n        return ("x", [1])\n    return 2';

let site;
before(async () => (site = await serveWidgets()));
after(() => site.close());

function onWidgets(name, body) {
  return withAgent('lean', ['--viewport-size', '1280x720'], async agent => {
    const user = new LeanUser(agent);
    const [view] = await user.enter(`${site.origin}/${name}`, /[^]*\[ref=[^]*/);
    await body({ user, view, agent, state: () => agent.evaluate('() => state()') });
  });
}
const task = (name, title, body) => test(`${name}: ${title}`, () => onWidgets(name, body));
const drag = (user, element, end) => ['drag', { startTarget: user.ref(element), ...end }];

task('ant-design', 'book a crossing', async ({ user, view, state }) => {
  assert.match(view, /~~€95~~.* €60/);
  assert.deepEqual(view.match(/\w+ offer/g), ['Spring offer']);
  await user.do([user.on(/combobox "Port"/, 'select_option', { values: ['Port 57'] })], /Port 57/);
  await user.do([user.on(/combobox "Meals"/, 'select_option', { values: ['Tea', 'Dinner'] })], /Tea.*Dinner/);
  await user.do([user.on(/radio "Return"/), user.on(/switch "Cabin"/)], /"Return" \[checked\][^]*"Cabin" \[checked\]/);
  await user.do([user.on(/textbox "Character 1/, 'type', { text: '481516' })], /"Character 6.*: 6/);
  await user.do([user.on(/button "Next slide"/)], /Summer offer/);
  await user.do([drag(user, /Map/, { by: { x: 100, y: 0 } })], /moved or resized/);
  await user.do([user.on(/button "Seat"/)], /dialog "Choose a seat"/);
  await user.do(
    [user.on(/combobox "Side"/, 'select_option', { values: ['Aisle'] }), user.on(/button "OK"/)],
    /- dialog/,
  );
  await user.do([user.on(/button "Pay"/), ['wait_for', { time: 3 }]], /Shown meanwhile: Card declined/);
  const booking = {
    port: 'port 57',
    meals: ['tea', 'dinner'],
    ticket: 'Return',
    cabin: true,
    code: '481516',
    side: 'aisle',
  };
  assert.deepEqual(await state(), { ...booking, slide: 1, sizes: [400, 200] });
});

task('element-plus', 'hire a room', async ({ user, view, state }) => {
  assert.doesNotMatch(view, /fireworks|Choir/);
  await user.do([user.on(/switch "Catering"/)], /"Catering" \[checked\]/);
  await user.do([user.on(/combobox "Room"/, 'select_option', { values: ['Hall'] })], /Hall/);
  await user.do([user.on(/checkbox "Dance"/), user.on(/radio "Large"/)], /"Dance" \[checked\][^]*"Large" \[checked\]/);
  await user.do([user.on(/"Pinned"/)], /"Pinned" \[checked/);
  await user.do([user.on(/button "Terms"/)], /No fireworks/);
  const { catering, room, kinds, size, pinned } = await state();
  assert.deepEqual([catering, room, kinds, size, pinned], [true, 'Hall', ['Dance'], 'Large', true]);
});

task('ag-grid', 'select the scarcest part, and look up one that is not drawn', async ({ user, state }) => {
  const [, scarcest] = await user.do([user.on(/generic "Stock"/)], /sort=ascending.*\n.*?gridcell "(Part \d+)"/);
  await user.do([user.on(new RegExp(`"${scarcest}".*?checkbox`))], /\[selected\]/);
  const [, stock] = await user.do([['find', { text: 'Part 250' }]], /"Part 250".*?gridcell "(\d+)"/);
  await user.do([['read', { maxChars: 300 }]], /of 15 columns are drawn/);
  const { rows, selected } = await state();
  assert.deepEqual(selected, [rows.toSorted((a, b) => a.stock - b.stock)[0].part]);
  assert.equal(Number(stock), rows[249].stock);
});

task('monaco', 'find a function, and replace the program', async ({ user, view, state }) => {
  assert.match(view, /" {4}return 0"/);
  await user.do([user.on(/textbox "Editor/, 'click', { select: 'step2' })], /5 characters are selected/);
  assert.equal((await state()).selected, 'step2');
  await user.do([['find', { text: 'step33' }]], /def step33/);
  await user.do([user.on(/textbox "Editor/, 'type', { text: PYTHON })], /if a:/);
  assert.equal((await state()).text, PYTHON);
});

task('codemirror', 'replace a program that is mostly not drawn', async ({ user, view, state }) => {
  assert.match(view, /only a part of its text is drawn/);
  await user.do([user.on(/textbox/, 'type', { text: PYTHON })], /if a:/);
  assert.equal((await state()).text, PYTHON);
});

task('quill', 'make a word bold and a line a heading', async ({ user, state }) => {
  await user.do([user.on(/textbox/, 'click', { select: 'Friday' }), user.on(/button "bold"/)], /on \*\*Friday\*\*/);
  const heading = user.on(/button "Normal"/, 'select_option', { values: ['Heading 2'] });
  await user.do([user.on(/textbox/, 'click', { select: 'coat' }), heading], /## Bring a coat/);
  const formatted = (await state()).filter(({ attributes }) => attributes);
  assert.deepEqual(formatted, [
    { insert: 'Friday', attributes: { bold: true } },
    { insert: '\n', attributes: { header: 2 } },
  ]);
});

task('dnd-kit', 'reorder a list by its handles, and move a card', async ({ user, state }) => {
  await user.do([['drag', { startTarget: 'text=Dover', endTarget: 'text=Ostend' }]], /Dover" is now after ".*Ostend"/);
  await user.do(
    [drag(user, /Mend nets/, { endTarget: user.ref(/Buy rope/) })],
    /"Mend nets" is now .*under "Finished"/,
  );
  const { stops, cards } = await state();
  assert.deepEqual([stops, cards['Mend nets']], [['Calais', 'Ostend', 'Dover', 'Hook'], 'Finished']);
});

task('fullcalendar', 'move an event to the day after another has ended', async ({ user, view, state }) => {
  const [, start, days] = /March (\d+), 2024\) generic "Boat show" \[spans=(\d)\]/.exec(view);
  const day = Number(start) + Number(days);
  await user.do(
    [drag(user, /"Audit"/, { endTarget: `text="${day}"` })],
    new RegExp(`March ${day}, 2024\\) generic "Audit"`),
  );
  assert.equal((await state()).Audit, '2024-03-15');
});

/** The screen once it has come to rest, as a byte of brightness for each pixel. */
async function screenOf(agent) {
  await agent.call('browser_wait', {});
  const { data } = (await agent.call('browser_take_screenshot', {})).content.find(({ type }) => type === 'image');
  const decoding = ['-loglevel', 'error', '-i', '-', '-f', 'rawvideo', '-pix_fmt', 'gray', '-'];
  return execFileSync('ffmpeg', decoding, { input: Buffer.from(data, 'base64') });
}

for (const name of WIDGETS) {
  test(`${name}: a seeded walk says "No changes." only where the pixels are as they were`, async () => {
    for (let seed = 0; seed < seedCount(1); seed++) {
      const { pick } = dice(seed);
      await onWidgets(name, async ({ agent }) => {
        for (let step = 0; step < STEPS; step++) {
          const [line, target] = pick([
            ...(await agent.call('browser_snapshot')).raw.matchAll(/.{0,50}?\[ref=(\w+)\]/g),
          ]);
          // With the pointer and the focus there beforehand, hover effects and focus rings are in both pictures.
          if ((await agent.try('browser_hover', { target })).isError) continue;
          await agent.try('browser_evaluate', {
            target,
            function: 'it => { document.activeElement.blur(); it.focus({ focusVisible: false }) }',
          });
          const before = await screenOf(agent);
          const { raw } = await agent.try('browser_click', { target });
          if (!raw.includes('No changes.')) continue;
          const later = (await agent.call('browser_wait', {})).raw;
          if (!later.includes('No changes.')) continue;
          const changed = (await screenOf(agent)).filter(
            (level, index) => Math.abs(level - before[index]) > NOISE,
          ).length;
          assert.ok(
            changed <= CARET_PIXELS,
            `seed ${seed}, step ${step}: ${changed} pixels changed after a click on ${line}`,
          );
        }
      });
    }
  });
}
