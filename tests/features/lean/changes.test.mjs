// What an action's answer says has changed, gone wrong, or is still under way.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, foldsOf, range, refOf, shownIn, table, unfold, useServer } from '../../support/server.mjs';

const server = useServer();
const diffOf = answer =>
  shownIn(answer)
    .replace(/ (\[active\] )?\[ref=\w+\]/g, '')
    .split('\n')
    .slice(1, -1);
const script = (body, headers) => ({ headers: { 'content-type': 'text/javascript', ...headers }, body });
/** Maps the first line of a script to line 16 of a source. */
const MAP = JSON.stringify({ version: 3, sources: ['src/money.ts'], names: [], mappings: 'AAeA' });

test('every kind of action shows its effect, also one that comes late', async () => {
  const { open, say } = await server.lean();
  await open(`<input oninput="setTimeout(() => say('found ' + value), 300)"><button onclick="confirm('Sure?') && say('agreed')">Ask</button>
    <p><i onmouseover="say('hovered')">tip</i>$LOG<script>onresize = () => say('wide ' + innerWidth)</script>`);
  assert.deepEqual(diffOf(await say('type', { target: 'input', text: 'tea' })), [
    '~ textbox: tea',
    '~ paragraph: found tea',
  ]);
  assert.match(await say('hover', { target: 'i' }), /hovered/);
  assert.match(await say('evaluate', { function: '() => say("scripted")' }), /~ paragraph: scripted/);
  assert.match(await say('click', { target: 'button' }), /### Modal state/);
  assert.match(await say('handle_dialog', { accept: true }), /agreed/);
  assert.match(await say('resize', { width: 1000, height: 720 }), /wide 1000/);
  await say('resize', { width: 1280, height: 720 });
  assert.equal(shownIn(await say('hover', { target: 'button' })), 'No changes.');
  assert.match(await say('press_key', { key: 'Shift+Tab' }), /textbox \[active\]/);
});

test('far below the screen of a large page, what only a style rule or a property changes is shown', async () => {
  const { open, say, evaluate } = await server.lean();
  await open(`<style>.hint { display: none } #box:checked ~ p .hint { display: inline } .night .day { visibility: hidden }
    #box:checked ~ .sum::after { content: "ticked" }</style><input type=checkbox id=box aria-label=Box><button>Act</button>${table(600)}
    <p>Note: <span class=hint>fragile</span></p><p class=day>Daylight</p><p class=sum>Box is </p><p class=later>Offer</p><input id=total aria-label=Total>`);
  assert.deepEqual(diffOf(await say('click', { target: '#box' })), [
    '~ checkbox "Box" [checked]',
    '~ paragraph: "Note: fragile"',
    '~ paragraph: Box is ticked',
  ]);
  const after = async source => diffOf(await say('evaluate', { function: `() => { ${source} }` }));
  assert.deepEqual(await after('document.body.className = "night"'), ['- paragraph: Daylight']);
  assert.deepEqual(await after('document.styleSheets[0].insertRule(".later { display: none }")'), [
    '- paragraph: Offer',
  ]);
  assert.deepEqual(await after('document.styleSheets[0].cssRules[0].style.display = "block"'), ['+ paragraph: Offer']);
  assert.deepEqual(await after('total.value = 42'), ['~ textbox "Total": 42']);
  assert.equal(await evaluate('() => scrollY'), 0);
});

test('a large change is folded, and the odd line in it is not', async () => {
  const lean = await server.lean();
  await lean.open(
    `<button onclick="document.querySelectorAll('input').forEach(box => box.checked = true); say('300 selected')">All</button>${table(300)}$LOG`,
  );
  const answer = await lean.say('click', { target: 'button' });
  assert.ok(answer.length < 6500 && foldsOf(answer).length > 0);
  assert.match(answer, /300 selected/);
  assert.equal(new Set((await unfold(lean, answer)).join().match(/"Pick \d+" \[checked\]/g)).size, 300);
});

test('an addition is placed, and a wrapper that begins to scroll leaves its lines alone', async () => {
  const { open, say } = await server.lean();
  await open(
    `<ul id=list><li>Ant<li>Cow</ul><div id=pane style="max-height:90px;overflow:auto"><p>One<p>Two</div>${'<p>Filler that stays as it is.'.repeat(9)}`,
  );
  const after = async source => diffOf(await say('evaluate', { function: `() => { ${source} }` }));
  assert.deepEqual(await after('list.firstChild.insertAdjacentHTML("afterend", "<li>Bee")'), [
    '  listitem: Ant',
    '+ listitem: Bee',
  ]);
  assert.deepEqual(await after('pane.insertAdjacentHTML("beforeend", "<p>Three<p>Four")'), [
    '+ generic [scrolls]:',
    '+   paragraph: Three',
    '+   paragraph: Four',
  ]);
  assert.equal(shownIn(await say('evaluate', { function: '() => { list.innerHTML += "" }' })), 'No changes.');
});

test('the rows that a sorting keeps show the new order', async () => {
  const { open, say } = await server.lean();
  await open(`<ul id=list><li>Ant<li>Bee<li>Cow<li>Dog<li>Eel</ul>${'<p>Filler that stays as it is.'.repeat(9)}`);
  const source = '() => { const [ant, bee, cow, dog] = list.children; bee.remove(); dog.remove(); list.append(bee) }';
  const lines = diffOf(await say('evaluate', { function: source }));
  assert.equal(lines.pop(), '  ("Bee" is now after "Eel")');
  const standing = lines.filter(line => !line.startsWith('-')).map(line => line.split(': ')[1]);
  assert.deepEqual(standing, ['Ant', 'Cow', 'Eel', 'Bee']);
});

test('a jump within the page shows where it lands, and a form that is not sent says why', async () => {
  const { open, say } = await server.lean();
  await open(
    `<form><input required aria-label=Name><button>Send</button></form><a href=#end>Down</a>${table(300)}<div id=end>${range(
      40,
    )
      .map(n => `<p>Closing words ${n}`)
      .join('')}</div>`,
  );
  assert.match(await say('click', { target: 'button' }), /textbox "Name" \[invalid\].*\(Please fill/);
  assert.match(await say('click', { target: 'text=Down' }), /```yaml[^]*Closing words 5/);
});

test('exceptions and console stacks name their source, by an inline map, a linked one or a header', async () => {
  const { open, say } = await server.lean();
  const code = 'function gross() { console.error(new Error("logged")); return undefined.rate }';
  server.pages['/app.js.map'] = { body: MAP };
  const scripts = [
    script(`${code}\n//# sourceMappingURL=data:application/json;charset=utf-8;base64,${btoa(MAP)}`),
    script(`${code}\n//# sourceMappingURL=app.js.map`),
    script(code, { sourcemap: '/app.js.map' }),
  ];
  for (const [index, served] of scripts.entries()) {
    server.pages[`/app${index}.js`] = served;
    await open(`<script src=/app${index}.js></script><button onclick=gross()>Total</button>`);
    assert.match(
      await say('click', { target: 'button' }),
      /- Exception: TypeError: .*'rate'\) at \/src\/money\.ts:16\n- Console error: Error: logged/,
    );
    const log = await say('console_messages');
    assert.equal(log.match(/\/src\/money\.ts:16/g).length, 3, log);
    assert.doesNotMatch(await say('hover', { target: 'button' }), /Exception/);
  }
  server.pages['/broken.js'] = script(`${code}\n//# sourceMappingURL=data:application/json;base64,e30`);
  await open('<script src=/broken.js></script><button onclick=gross()>Total</button>');
  assert.match(await say('click', { target: 'button' }), /Exception: .* at \/broken\.js:1/);
});

test('a failed request is told once, with the start of its body', async () => {
  const { open, say } = await server.lean();
  server.pages['/save'] = {
    status: 500,
    headers: { 'content-type': 'text/plain' },
    body: `out of disk ${'x'.repeat(9000)}`,
  };
  server.pages['/cut'] = request => request.destroy();
  await open(`<button onclick="fetch('/save', { method: 'POST' }); fetch('/cut').catch(() => {})">Save</button>`);
  const answer = await say('click', { target: 'button' });
  assert.match(answer, /Request failed: POST \/save => 500 out of disk x+…/);
  assert.match(answer, /Request failed: GET \/cut => net::ERR_/);
  assert.ok(answer.length < 600);
  assert.doesNotMatch(await say('hover', { target: 'button' }), /failed/);
});

test('a page at work says so, and one with a stream or a still bar does not', async () => {
  const { open, say, refused, evaluate } = await server.lean();
  assert.match(await open('<div id=app></div><script>0</script>'), /Still busy: the page has drawn nothing yet/);
  assert.match(await open('<a href=#m>Skip</a><main id=m></main><script>0</script>'), /drawn nothing yet/);
  const shell = `${'<button>Tool</button>'.repeat(30)}<main aria-label=Work><div role=presentation></div></main>`;
  assert.match(await open(`${shell}<script>0</script>`), /drawn nothing yet/);
  assert.match(await open('<progress aria-label=Import></progress>'), /Still busy: a progress bar "Import"/);
  assert.match(await refused('wait', { timeoutMs: 700 }), /in vain for the page to be quiet[^]*Still busy/);

  let answerReport;
  server.pages['/report'] = (_, response) => (answerReport = () => response.end('Report ready'));
  server.pages['/events'] = (_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(':\n\n');
  await open(
    `<progress value=3 max=10></progress><button onclick="fetch('/report').then(it => it.text()).then(say)">Run</button>$LOG<script>new EventSource('/events')</script>`,
  );
  assert.doesNotMatch(await say('wait'), /Still busy/);
  assert.match(await say('click', { target: 'button' }), /Still busy: GET \/report \(for \d+ s\)/);
  const waiting = say('wait');
  answerReport();
  assert.match(await waiting, /Report ready/);
  assert.equal(await evaluate('() => log.textContent'), 'Report ready');
});

test('a ref outlasts a new name, and what a search saw first is still told as a change', async () => {
  const { open, say } = await server.lean();
  const target = refOf(
    await open(`<button onclick="textContent += '!'; setTimeout(() => say('later'), 900)">Go</button>$LOG`),
    'button',
  );
  await say('click', { target });
  while (/No matches/.test(await say('find', { text: 'later' })));
  assert.deepEqual(diffOf(await say('batch', { calls: [call('click', { target })] })), [
    '~ button "Go!!"',
    '~ paragraph: later',
  ]);
});

test('--snapshot-mode diff shows silent actions, and a portal as a small change', async () => {
  const { open, say } = await server.agent('--snapshot-mode', 'diff');
  await open(`<div id=root><main><input oninput="say(value)"><button id=b>Date</button>$LOG${range(40)
    .map(n => `<button>Item ${n}</button>`)
    .join('')}</main></div><script>
    b.onclick = () => { root.ariaHidden = 'true'; document.body.insertAdjacentHTML('beforeend', '<div role=dialog><button onclick="root.ariaHidden = null; parentNode.remove()">15</button></div>') }</script>`);
  assert.match(await say('type', { target: 'input', text: 'typed' }), /```diff[^]*paragraph.*typed/);
  const answers = (await say('click', { target: '#b' })) + (await say('click', { target: '[role=dialog] button' }));
  assert.match(answers, /\+.*dialog[^]*-.*dialog/);
  assert.doesNotMatch(answers, /Item 20/);
});

test('--max-answer-chars keeps the main content before the menus', async () => {
  const { open, say } = await server.agent('--max-answer-chars', '3000');
  const links = range(200)
    .map(n => `<a href=/s/${n}>Shelf ${n}</a>`)
    .join('');
  for (const page of [
    `<nav>${links}</nav><h1>Article</h1><p>Its text`,
    `<div>${links}</div><main><h1>Article</h1><p>Its text</main>`,
  ]) {
    await open(page);
    assert.match(await say('snapshot'), /heading "Article"[^]*Its text[^]*characters of menus/);
  }
});

test('the first view of a very long table counts all rows, and what follows misses none and invents none', async () => {
  const { open, say } = await server.lean();
  const hidden = '<style>tbody tr:nth-child(2000) { display: none }</style>';
  const mark = "document.querySelectorAll('tbody tr')[1500].cells[2].textContent = 'sold'";
  const page = `${hidden}<button onclick="${mark}">Sell</button><button id=idle>Idle</button>${table(3000)}`;
  const first = await open(page);
  const shown = first.match(/link "Book \d+"/g).length;
  assert.match(first, RegExp(`${2999 - shown} rows, "Book ${shown}" to "Book 2999"`));
  const changed = diffOf(await say('click', { target: 'text=Sell' })).filter(line => /^[-+~]/.test(line));
  assert.equal(changed.length, 1, changed.join('\n'));
  assert.match(changed[0], /^~ .*Book 1500.*sold/);

  const [fold] = foldsOf(await open(page));
  assert.doesNotMatch(await say('snapshot', { target: fold }), /has changed/);
  await open(page);
  assert.match(await say('find', { text: 'Book 1700' }), /link "Book 1700" \[ref=/);
  assert.doesNotMatch(await say('click', { target: '#idle' }), /Book/);
});
