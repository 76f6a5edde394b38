// A view follows the screen where the markup disagrees with it, and leaves out nothing that a person could get to.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, foldsOf, range, refOf, shownIn, useServer } from '../../support/server.mjs';
import { until } from '../../support/until.mjs';

const server = useServer();
/** Elements that make a page large enough to be read again only where it is stale. */
const BALLAST = `<div>${'<i></i>'.repeat(1100)}</div>`;

test('what nobody can see or reach is left out, and what scrolling or pointing brings is kept', async () => {
  const { open, say } = await server.lean();
  const view = await open(`<style>.tools { opacity: 0 } li:hover .tools { opacity: 1 }</style>
    <div style="width:200px;overflow:hidden"><div style="display:flex;transform:translateX(-200px)">
      <p style="flex:0 0 200px">Gone slide<p style="flex:0 0 200px">Kept slide<p style="flex:0 0 200px">Gone too</div></div>
    <div style="height:0;overflow:hidden"><input aria-label="Gone field"><p style="position:fixed;top:0;right:0">Kept toast</div>
    <input aria-label="Gone trap" style="position:absolute;left:-9999px"><button style="opacity:0">Gone button</button>
    <div inert><button>Gone inert</button></div><ul><li>Anchor <button class=tools>Kept edit</button></ul>
    <label><span style="position:absolute;width:1px;height:1px;overflow:hidden"><input type=checkbox></span> Kept box</label>
    <table><tr><td>Build<td><svg width=9 height=9></svg><span style="position:absolute;width:1px;height:1px;overflow:hidden">Kept status</span></table>
    <div><template shadowrootmode=open>Kept tree</template>Gone unslotted</div>
    <div style="height:50px;overflow:auto"><p style="margin-top:400px">Kept pane</div>
    <a href=#end style="position:absolute;left:-999px">Kept skip</a><p style="margin-top:2000px;opacity:0">Kept fade`);
  for (const text of [view, await say('read')]) {
    assert.deepEqual(
      text.match(/Kept \w+/g),
      ['slide', 'toast', 'edit', 'box', 'status', 'tree', 'pane', 'skip', 'fade'].map(word => `Kept ${word}`),
    );
    assert.doesNotMatch(text, /Gone/);
  }
});

test('a drawer comes and goes with a class of its ancestor, on a large page too', async () => {
  const { open, say } = await server.lean();
  await open(`<style>aside { position: fixed; top: 0; left: 100%; width: 200px } .open aside { translate: -100% }</style>
    <button onclick="document.body.classList.toggle('open')">Toggle</button><div><aside><a href=#>Basket</a></aside></div>${BALLAST}`);
  assert.match(await say('click', { target: 'button' }), /\+ +link "Basket"/);
  assert.match(await say('click', { target: 'button' }), /^- complementary/m);
});

test('items are listed as they are drawn, with pinned columns in their rows', async () => {
  const { open } = await server.lean();
  const part = (row, text) => `<div role=row aria-rowindex=${row}><span role=cell>${text}</span></div>`;
  const view = await open(`<div style="display:flex;flex-direction:column-reverse"><p>Older<p>Newer</div>
    <div role=table style="display:flex"><div>${part(1, 'Oar')}${part(2, 'Mast')}</div><div>${part(1, 7)}${part(2, 9)}</div></div>`);
  assert.match(view, /Newer[^]*Older[^]*row: Oar \| 7\n +- row: Mast \| 9/);
});

test('a state is certain only if a class and the look agree on it', async () => {
  const { open } = await server.lean();
  const view = await open(`<style>.is-current, .x9 { color: red }</style>
    <nav><a href=#1>Inbox</a> <a href=#2 class=is-current>Sent</a> <a href=#3 class="inactive not-selected hover:active">Spam</a></nav>
    <nav><a href=#4>Day</a> <a href=#5 class=x9>Week</a> <a href=#6>Month</a></nav>
    <p><a href=#7 class=selected>Alone</a></p><div><button>Back</button> <button class=x9>Save</button> <button>Help</button></div>`);
  assert.deepEqual(view.match(/"\w+" \[(?!ref)[^\]]*\]/g), [
    '"Sent" [selected]',
    '"Week" [selected?]',
    '"Alone" [selected?]',
  ]);
});

test('a change that no line shows is still a change, and a hover effect is none', async () => {
  const { open, say } = await server.lean();
  await open(`<style>button:hover, button:focus { color: blue }</style><button id=idle>Idle</button>
    <div id=swatch style="cursor:pointer" onclick="style.background = 'gold'">Swatch</div><p id=lamp>Lamp</p>
    <button id=far onclick="lamp.style.marginLeft = '90px'">Push</button>
    <canvas onclick="getContext('2d').fillRect(5, 5, 9, 9)"></canvas>`);
  assert.match(await say('click', { target: '#idle' }), /No changes/);
  assert.match(await say('click', { target: '#swatch' }), /~ generic "Swatch".*\(looks different\)/);
  assert.match(await say('click', { target: '#far' }), /~ paragraph: Lamp \(moved or resized\)/);
  assert.match(await say('click', { target: 'canvas' }), /~ canvas.*\(shows another picture\)/);
  const batch = await say('batch', { calls: ['#idle', '#swatch'].map(target => call('click', { target })) });
  assert.match(
    batch,
    /calls\[0\] browser_click: done, on button "Idle", changed nothing\n.*on generic "Swatch", changed nothing/,
  );
});

test('a toast that came and went is in the next answer, once', async () => {
  const { open, say, evaluate } = await server.lean();
  await open('<p>Shop</p>');
  await evaluate(`() => void setTimeout(() => {
    const toast = document.body.appendChild(Object.assign(document.createElement('div'), { textContent: 'Out of stock', style: 'position:fixed;top:0' }));
    setTimeout(() => { toast.remove(); fetch('/gone') }, 900) }, 900)`);
  let isGone = false;
  server.pages['/gone'] = (_, response) => response.end(`${(isGone = true)}`);
  await until(() => isGone, 10_000, 'the toast to go');
  assert.match(await say('snapshot'), /Shown meanwhile: Out of stock/);
  assert.doesNotMatch(await say('snapshot'), /Out of stock/);
});

test('a redrawn control keeps its ref only where it is the same beyond doubt', async () => {
  const { open, say, refused, evaluate } = await server.lean();
  const draw = html => evaluate(`() => { app.innerHTML = ${JSON.stringify(html)} }`);
  const cards = (...names) =>
    names.map(name => `<div><button onclick="say('${name}')">Delete</button><h3>${name}</h3></div>`).join('');
  const first = await open(`<div id=app>${cards('Oar', 'Mast', 'Keel')}</div><aside>$LOG</aside>`);
  const [oar, , keel] = first.match(/(?<="Delete" \[ref=)\w+/g);
  await draw(cards('Oar', 'Mast', 'Keel', 'Sail'));
  assert.match(await say('click', { target: keel }), /complementary: Keel/);
  await draw(cards('Mast', 'Keel', 'Sail'));
  assert.match(
    await refused('click', { target: oar }),
    /no control is that one beyond doubt.*\n- button "Delete" \[ref=/,
  );

  const order = number => `<p>Order ${number}</p><div role=toolbar aria-label=Tools><button>Refund</button></div>`;
  const refund = refOf(await open(`<div id=app>${order(17)}</div>`), 'Refund');
  await draw(order(18));
  assert.match(await refused('click', { target: refund }), /not found/);
});

test('a ref follows a redraw that no answer has shown', async () => {
  const { open, say } = await server.lean();
  const first = await open(
    `<ul id=list onmouseover="onmouseover = null; innerHTML = innerHTML"><li>Oar <button onclick="say('hit')">Pick</button></ul>$LOG`,
  );
  assert.match(
    await say('batch', { calls: [call('hover', { target: 'li' }), call('click', { target: refOf(first, 'Pick') })] }),
    /paragraph: hit/,
  );
});

test('a menu that the agent has seen is one fold, until it changes or a snapshot is asked for', async () => {
  const { open, say } = await server.lean();
  const menu = count =>
    `<nav>${range(12)
      .map(n => `<a href=/s/${n}>Shelf ${n}</a> `)
      .join('')}<a href=/cart>Cart ${count}</a></nav>`;
  await open(`${menu(1)}<main>First</main>`);
  const second = await open(`${menu(1)}<main>Second</main>`);
  assert.match(shownIn(second), /- navigation: as before \[more=\w+\]\n- main: Second/);
  assert.match(await say('snapshot', { target: foldsOf(second)[0] }), /link "Shelf 11"/);
  assert.match(await say('snapshot'), /Shelf 11/);
  assert.match(await open(`${menu(2)}<main>Third</main>`), /Cart 2/);
});

test('a batch that ends in a reading adds no view, and the next action does', async () => {
  const { say } = await server.lean();
  server.pages['/long'] = `<button>Order</button>${range(30)
    .map(n => `<p>Ferry number ${n} leaves at noon.`)
    .join('')}`;
  const answer = await say('batch', {
    calls: [call('navigate', { url: `${server.site.origin}/long` }), call('find', { text: 'number 29' })],
  });
  assert.match(shownIn(answer), /^```yaml\n- the page \[more=\w+\]\n```$/);
  assert.match(await say('click', { target: 'button' }), /Ferry number 3 /);
});

test('areas of a map, shapes of a drawing and controls in a closed tree can be clicked', async () => {
  const { open, say } = await server.lean();
  const view =
    await open(`<img usemap=#m width=200 height=100 alt=Coast src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">
    <map name=m><area shape=circle coords="160,30,20" href=# alt=Dover onclick="say('Dover'); return false"></map>
    <svg width=300 height=100><g><rect id=pump width=90 height=40 /><text y=20 fill=red style="pointer-events:none">Pump</text></g><path d="M0 60H90"/><path d="M0 70H90"/></svg>
    <div id=host></div><h2>Log</h2>$LOG<script>pump.addEventListener('mousedown', () => say('Pump'));
    host.attachShadow({ mode: 'closed' }).innerHTML = '<button onclick="say(this.textContent)">Inner</button>'</script>`);
  assert.match(view, /img \[ref=\w+\] \(only a screenshot shows it\)/);
  for (const name of ['Dover', 'Pump', 'Inner'])
    assert.match(await say('click', { target: refOf(view, `"${name}"`) }), new RegExp(`paragraph: ${name}`));
});

test('a code goes into its boxes, and an editor that keeps something else is reported and not submitted', async () => {
  const { open, say, refused, evaluate } = await server.agent();
  await open(`<form onsubmit="say('sent'); return false"><div>${'<input maxlength=1 value=0>'.repeat(4)}</div><button hidden></button></form>
    <pre id=code contenteditable oninput="textContent = textContent.slice(0, 6)" onkeydown="if (event.key == 'Enter') say('sent')">old</pre>$LOG`);
  await say('type', { target: 'input >> nth=0', text: '48-15' });
  assert.equal(await evaluate('() => Array.from(document.querySelectorAll("input"), it => it.value).join("")'), '4815');
  assert.match(await refused('type', { target: 'input >> nth=0', text: '48151' }), /has 4 boxes, and the text has 5/);
  assert.match(await refused('type', { target: '#code', text: 'select 42', submit: true }), /now holds "select"/);
  assert.equal(await evaluate('() => log.textContent'), 'idle');
});

test('a click waits for the redraw that its scrolling causes, and says if it was lost', async () => {
  const { open, say } = await server.agent();
  await open(`<div style="height:100px;overflow:auto" onscroll="innerHTML = innerHTML"><p style="height:900px"></p><button id=far onclick="say('far')">Far</button></div>
    <div onmousedown="innerHTML = innerHTML"><button id=near>Near</button></div><button id=option onmousedown="remove()">Option</button>$LOG`);
  assert.doesNotMatch(await say('click', { target: '#far' }), /Notes/);
  assert.match(await say('snapshot'), /paragraph.*: far/);
  assert.match(await say('click', { target: '#near' }), /got the press and no click/);
  assert.doesNotMatch(await say('click', { target: '#option' }), /no click/);
});

test('a list with no role at all is chosen from, and a failure shows what it opened', async () => {
  const { open, say, refused } = await server.lean();
  await open(`<div id=pick style="cursor:pointer" onclick="list.hidden = false">Choose</div>
    <ul id=list hidden onclick="pick.textContent = event.target.textContent; hidden = true"><li>Ash<li>Elm</ul><button onclick="say('pressed')">Send</button>$LOG`);
  assert.match(await say('select_option', { target: '#pick', values: ['Elm'] }), /~ generic "Elm"/);
  assert.match(
    await refused('select_option', { target: '#pick', values: ['Oak'] }),
    /It shows \["Ash","Elm"\][^]*\+ +listitem: Ash/,
  );
  assert.doesNotMatch(await refused('select_option', { target: 'button', values: ['Ash'] }), /pressed/);
});

test('the added arguments are checked before anything is done', async () => {
  const { open, refused } = await server.lean();
  await open('<p id=a>Some words</p>');
  assert.match(await refused('click', { target: '#a', at: { x: 1.5, y: 0 } }), /at.x: it is between 0 and 1/);
  assert.match(await refused('click', { target: '#a', select: 'other' }), /does not have the text "other"/);
  assert.match(await refused('drag', { startTarget: '#a' }), /either endTarget.*or by/);
});
