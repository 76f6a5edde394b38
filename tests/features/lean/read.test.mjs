// `browser_read` and `browser_find`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { foldsOf, range, refOf, table, useServer } from '../../support/server.mjs';

const server = useServer();
const markdownOf = answer => /^(`{3,})markdown\n([^]*)\n\1$/m.exec(answer)[2];

async function readAll({ say }, args) {
  const pages = [await say('read', args)];
  while (foldsOf(pages.at(-1)).length)
    pages.push(await say('read', { ...args, heading: undefined, target: foldsOf(pages.at(-1))[0] }));
  return pages.map(markdownOf);
}

/** Draws the rows near the screen. `row` is the source of a function from a number to markup. */
const virtual = (count, row, { scroller = 'pane', delay = 0 } = {}) => `<h1>Before</h1>
  <div id=pane style="${scroller === 'pane' ? 'height:240px;overflow:auto' : ''}"><div id=all style="height:${count * 30}px;position:relative"></div></div><p>After</p><script>
  const draw = () => {
    const first = Math.max(0, Math.floor(${scroller === 'pane' ? 'pane.scrollTop' : '(scrollY - all.offsetTop)'} / 30));
    all.innerHTML = Array.from({ length: ${scroller === 'pane' ? 10 : 27} }, (_, n) => first + n).filter(n => n < ${count})
      .map(n => '<div style="position:absolute;height:30px;top:' + n * 30 + 'px">' + (${row})(n) + '</div>').join('');
  };
  ${scroller}.onscroll = ${delay ? `() => setTimeout(draw, ${delay})` : 'draw'}; draw()</script>`;

test('the main content reads as Markdown', async () => {
  const { open, say } = await server.lean();
  server.pages['/framed'] = '<p>From a frame';
  await open(`<nav><a href=/>Home</a></nav><main><h1>Guide</h1><p>See <a href="/a (b)">this</a>.<ol start=3><li>Mix<ul><li>well</ul><li><p>Bake</ol>
    <blockquote>Said so</blockquote><h3>Error</h3><pre>if (a)\n\n  \`\`\`</pre><table><tr><th>A<th>B<tr><td colspan=2>wide<tr><td>x | y<td><input type=checkbox checked></table>
    <iframe src=$OTHER/framed></iframe></main>`);
  assert.equal(
    markdownOf(await say('read')),
    [
      '# Guide',
      'See [this](/a%20%28b%29).',
      '3. Mix\n   - well\n4. Bake',
      '> Said so',
      '### Error',
      '````\nif (a)\n\n  ```\n````',
      '| A | B |\n|---|---|\n| wide |\n| x \\| y | [x] |',
      'From a frame',
    ].join('\n\n'),
  );
  assert.equal(markdownOf(await say('read', { target: 'blockquote' })), '> Said so');
});

test('a long text comes in pages, each a whole table or whole code', async () => {
  const lean = await server.lean();
  await lean.open(
    `${table(200)}<pre>${range(200)
      .map(n => `line ${n}`)
      .join('\n')}</pre><p>${range(900)
      .map(n => `w${n}`)
      .join(' ')}`,
  );
  const pages = await readAll(lean, { maxChars: 1000 });
  for (const page of pages) {
    assert.ok(page.length <= 1000);
    if (page.includes('[Book')) assert.match(page, /^\| Pick \| Title \| Price \|\n\|---/);
    assert.equal((page.match(/^```$/gm) ?? []).length, /^line/m.test(page) ? 2 : 0);
  }
  const all = pages.join('\n');
  assert.deepEqual(
    [/Book \d+/g, /line \d+/g, /w\d+/g].map(kind => all.match(kind).length),
    [200, 200, 900],
  );
  assert.match(await lean.refused('read', { maxChars: 5 }), /maxChars: it is between 200 and/);
});

test('a section ends at the next heading of its level, and a wrong heading names the right ones', async () => {
  const { open, say, refused } = await server.lean();
  await open(
    '<h2>Setup tips</h2><p>Early<h2>Setup</h2><p>First<h3>Linux</h3><p>Second<h2>Use</h2><p>Third<h3>Linux</h3>',
  );
  assert.equal(markdownOf(await say('read', { heading: 'setup' })), '## Setup\n\nFirst\n\n### Linux\n\nSecond');
  assert.match(await say('read', { heading: 'Linux' }), /2 headings fit/);
  assert.match(await refused('read', { heading: 'Prices' }), /No heading has "Prices".*"Setup","Linux"/);
});

test('a reading that the page changes under says so', async () => {
  const { open, say, evaluate } = await server.lean();
  await open(table(100));
  const [target] = foldsOf(await say('read', { maxChars: 500 }));
  await evaluate('() => document.querySelector("tbody").replaceChildren()');
  assert.match(await say('read', { target }), /The page has changed since this reading began[^]*Book 99/);
});

test('a virtual list gives each row once, in order, also where rows read alike or come late', async () => {
  const lean = await server.lean();
  const expected = range(90).map(n => `Row ${n >> 2}`);
  for (const options of [{}, { scroller: 'window' }, { delay: 120 }]) {
    await lean.open(virtual(90, 'n => "Row " + (n >> 2)', options));
    const text = (await readAll(lean, { maxChars: 400 })).join('\n');
    assert.deepEqual(text.match(/Before|Row \d+|After/g), ['Before', ...expected, 'After'], JSON.stringify(options));
    assert.deepEqual(await lean.evaluate('() => [scrollY, pane.scrollTop]'), [0, 0]);
  }
  assert.equal((await readAll(lean, { target: '#all' })).join('\n').match(/Row/g).length, 90);
});

test('a grid that has further pages says how many rows are missing', async () => {
  const { open, say } = await server.lean();
  const first = await open(
    virtual(30, 'n => "<div role=row><span role=gridcell>No. " + n + "</span></div>"').replace(
      'id=pane',
      'id=pane role=grid aria-rowcount=75',
    ),
  );
  assert.match(first, /\(10 of 75 rows are drawn\)/);
  assert.match(await say('find', { text: 'No. 50' }), /No matches[^]*searched too/);
  assert.match(await say('find', { text: 'No. 29' }), /row: No\. 29[^]*scrolled to its first match/);
  assert.match(await say('read', { target: refOf(first, 'grid') }), /\| No\. 29 \|\n\n\(These are 30 of 75 rows/);
});

test('a search gives whole rows and cards, and folds a long result', async () => {
  const { open, say } = await server.lean();
  await open(
    `${table(300)}<div><div>Green tea</div><button>Add</button></div><div><div>Black tea</div><button>Add</button></div>`,
  );
  assert.match(
    await say('find', { text: 'book 250' }),
    /^### Result\nFound 1 match.*\n```yaml\n- table.*\n {2}- row: Pick \| Title \| Price\n {2}- row: checkbox "Pick 250".*250\.95\n```$/,
  );
  assert.match(await say('find', { text: 'Green tea' }), /- text: Green tea\n- button "Add" \[ref=\w+\]\n```/);
  assert.match(await say('find', { regex: 'link "Book 1\\d"', maxResults: 2 }), /Found 10 matches.*showing first 2/);
  const all = await say('find', { text: 'Book' });
  assert.ok(all.length < 6200 && foldsOf(all).length > 0);
});
