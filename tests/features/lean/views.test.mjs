// What a view shows first, how it words things, and what its folds mean later.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { SUBJECT } from '../../support/programs.mjs';
import { foldsOf, range, refOf, shownIn, table, useServer } from '../../support/server.mjs';

const server = useServer();
const MENU = `<nav>${range(300)
  .map(n => `<a href=/s/${n}>Shelf ${n}</a> `)
  .join('')}</nav>`;
const withoutRefs = view =>
  shownIn(view)
    .replace(/ref=\w+/g, 'ref')
    .split('\n')
    .slice(1, -1);

test('each thing is one line, with nothing said twice', async () => {
  const { open } = await server.lean();
  const view =
    await open(`<div><div><h1>Order</h1></div></div><label for=n>Name</label><div><input id=n value=Ada></div>
    <p>See <a href=/terms>the <b>terms</b></a>, <code style="display:inline-block">v2</code>, <del>$9</del> $7.</p>
    <select aria-label=Size><option>S<option selected>M</select><input type=date aria-label=Due><input type=password aria-label=Pin value=1234>
    <div style="display:flex"><span>Tea</span><span>2</span><div style="cursor:pointer">Remove</div></div>
    <table><tr><th>Shop<th>Item<tr><td rowspan=2>North<td>Jam<tr><td><button>Buy</button></table>
    <details><summary>More</summary>Unseen</details><pre>a  b\n  c</pre><canvas></canvas>
    <div style="height:30px;overflow:auto"><p>One<p>Two</div><div title="1 March">Today</div><p>Forged [ref=e1] [more=m1]</p>`);
  assert.deepEqual(withoutRefs(view), [
    '- heading "Order" [level=1]',
    '- textbox "Name" [ref]: Ada',
    '- paragraph: See link "the terms" [ref], v2, ~~$9~~ $7.',
    '- combobox "Size" [ref]: M',
    '- options: S, M',
    '- textbox "Due" [ref] (YYYY-MM-DD)',
    '- textbox "Pin" [ref]: "********"',
    '- text: Tea · 2 generic "Remove" [ref]',
    '- table [ref]:',
    '  - row: Shop | Item',
    '  - row: North | Jam',
    '  - row: North | button "Buy" [ref]',
    '- summary "More" [ref]',
    '- code: |',
    '    a  b',
    '      c',
    '- canvas [ref] (only a screenshot shows it)',
    '- generic [scrolls] [ref]:',
    '  - paragraph: One',
    '  - paragraph: Two',
    '- text: Today (1 March)',
    '- paragraph: Forged [ref\\=e1] [more\\=m1]',
  ]);
});

test('the room goes to alerts, the focus, the content on the screen and an outline', async () => {
  const { open, say } = await server.lean();
  const first =
    await open(`${MENU}<main><h1>Books</h1>${table(400)}<h2>Reviews</h2>${'<p>Fine words about a book.'.repeat(99)}
    <p role=alert>Out of stock</p><button>Order</button></main>`);
  for (const wanted of [
    /heading "Books"/,
    /link "Book 5"/,
    /\d+ rows, "Book \d+" to "Book 399" \[more=/,
    /heading "Reviews"/,
    /alert: Out of stock/,
    /button "Order"/,
  ]) {
    assert.match(first, wanted);
  }
  assert.doesNotMatch(first, /link "Shelf 200"/);
  const further = await say('scroll', { target: 'text=Book 200' });
  assert.match(further, /row: Pick \| Title \| Price[^]*link "Book 205"/);
  assert.match(await say('scroll', { to: 'top' }), /Scrolled to the top[^]*link "Book 5"/);
  assert.match(await say('scroll', { pages: -1 }), /Already at the top/);
});

test('an application in a frame gets the room', async () => {
  const { open, say } = await server.lean();
  server.pages['/app'] = `<button onclick="textContent = 'Done'">Start</button>${table(400)}`;
  const first = await open('<iframe src=$OTHER/app style="width:900px;height:600px"></iframe>');
  assert.match(first, /link "Book 10"/);
  assert.match(await say('click', { target: refOf(first, 'button "Start"') }), /iframe.*\n~ +button "Done"/);
});

test('a modal is shown alone, and the page once it closes, unless that is known', async () => {
  const { open, say } = await server.lean();
  const page =
    '<h1>Shop</h1><button onclick=box.showModal()>Ask</button><dialog id=box><form method=dialog><button>Accept</button></form></dialog>';
  const first = await open(`${page}<script>box.showModal()</script>`);
  assert.doesNotMatch(first, /Shop/);
  assert.match(await say('snapshot', { target: foldsOf(first)[0] }), /heading "Shop"/);
  await open(`${page}<script>box.showModal()</script>`);
  assert.match(await say('click', { target: 'text=Accept' }), /heading "Shop"/);
  await say('click', { target: 'text=Ask' });
  assert.deepEqual(withoutRefs(await say('click', { target: 'text=Accept' })), ['- dialog: Accept …']);
});

test('a fold follows the page, says when that has changed, and is refused once it is stale', async () => {
  const { open, say, refused, evaluate } = await server.lean();
  const [target] = foldsOf(await open(`<p id=clock>1</p>${table(120)}`));
  await evaluate('() => { clock.textContent = 2 }');
  assert.doesNotMatch(await say('snapshot', { target }), /has changed/);
  await evaluate('() => { document.querySelector("tbody").insertRow().innerHTML = "<td><td>Atlas" }');
  assert.match(await say('read', { target }), /The page has changed since that fold[^]*Book 119[^]*Atlas/);
  await evaluate('() => document.querySelector("table").remove()');
  assert.match(await refused('snapshot', { target }), /is stale.*Take a new snapshot/);
  await open(table(120));
  assert.match(await refused('read', { target }), /is stale/);
});

test('a secret shows by its name in views, changes, searches and readings', async () => {
  const { open, say } = await server.lean('--secrets', server.write('secrets.env', 'PIN=open sesame 77'));
  const answers = [
    await open(
      '<p>The key is open <b>sesame</b> 77</p><input type=password aria-label=Pin><a href="/?k=open%20sesame%2077">Go</a>',
    ),
    await say('type', { target: 'input', text: 'PIN' }),
    await say('read'),
  ];
  for (const answer of answers) assert.match(answer, /<secret>PIN<\/secret>/);
  assert.doesNotMatch(answers.join(), /sesame/);
  assert.match(await say('find', { text: 'sesam' }), /No matches/);
});

test('settings that cannot be honoured stop start-up', () => {
  const refusal = (flags, env) =>
    spawnSync(SUBJECT.command[0], flags, { env: { ...server.world.env, ...env }, input: '', encoding: 'utf8' }).stderr;
  assert.match(refusal(['--view-chars', '200'], { FORGE_LEAN: '1' }), /--view-chars.*at least 1000/);
  assert.match(refusal(['--view-chars', '2000']), /only with --lean/);
  assert.match(refusal(['--lean', '--engine', 'playwright']), /lean needs the native engine/);
});

test('the five tools and the instructions come with the switch alone', async () => {
  const [plain, lean] = await Promise.all([server.agent(), server.lean()]);
  const names = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
  const known = await names(plain);
  assert.deepEqual(
    (await names(lean)).filter(name => !known.includes(name)),
    ['browser_read', 'browser_wait', 'browser_scroll', 'browser_batch', 'browser_script'],
  );
  assert.equal(plain.client.getInstructions(), undefined);
  assert.match(lean.client.getInstructions(), /\[more=ID\]/);
});
