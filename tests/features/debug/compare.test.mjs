// browser_compare.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { refOf } from '../../support/server.mjs';
import { page, useDebugger } from '../../support/debugger.mjs';

const server = useDebugger();
const SPIN = '<style>@keyframes spin { to { rotate: 1turn; translate: 300px } }</style>';
const eachFrame = code => `<script>(function draw(time = 0) { ${code}; requestAnimationFrame(draw) })()</script>`;

const RESTLESS = {
  'a caret': '<input autofocus>',
  'an endless animation': `${SPIN}<p style="width:50px;animation:spin 3s infinite">Wait`,
  'a long animation': `${SPIN}<p style="width:50px;animation:spin 30s forwards">Wait`,
  'an animation in a frame': `<iframe srcdoc='${SPIN}<p style="width:50px;animation:spin 3s infinite">Wait'></iframe>`,
  'an animation of SVG':
    '<svg><circle r=9 cy=20><animate attributeName=cx to=300 dur=7s repeatCount=indefinite /></circle></svg>',
  'a box that a script moves': `<p id=box style="width:50px">Wait</p>${eachFrame('box.style.translate = `${(time / 10) % 900}px`')}`,
  'a canvas': `<canvas id=c></canvas>${eachFrame("c.width = 300; c.getContext('2d').fillRect((time / 20) % 280, 0, 20, 20)")}`,
  'a lazy image far down': '<div style="height:4000px"></div><img loading=lazy src=/slow.svg width=50 height=50>',
};

for (const [name, html] of Object.entries(RESTLESS)) {
  test(`no false alarm from ${name}`, async () => {
    const { open, say, evaluate } = await server.debug();
    server.pages['/slow.svg'] = (_, response) =>
      setTimeout(
        () =>
          response
            .writeHead(200, { 'content-type': 'image/svg+xml' })
            .end('<svg xmlns="http://www.w3.org/2000/svg"><circle r="40"/></svg>'),
        700,
      );
    await open(page(`<nav style="position:fixed;right:0">Menu</nav>${html}`));
    assert.match(await say('compare', { baseline: 'new/folder/shop.png', update: true }), /Wrote the baseline/);
    await evaluate('() => scrollTo(0, 1e5)');
    assert.match(await say('compare', { baseline: 'new/folder/shop.png' }), /No differences\./);
  });
}

test('it waits for a font, and leaves the page as it was', async () => {
  const { open, say, evaluate } = await server.debug();
  server.pages['/font'] = (_, response) => setTimeout(() => response.writeHead(404).end(), 2500);
  await open(page(`${SPIN}<p style="width:50px;animation:spin 3s infinite">Wait<div style="height:3000px"></div>`));
  await say('compare', { baseline: 'font.png' });
  await evaluate(
    `() => { document.fonts.add(new FontFace('Late', 'url(/font)', { display: 'block' })); document.body.style.fontFamily = 'Late, "Times New Roman"'; scrollTo(0, 500) }`,
  );
  assert.match(await say('compare', { baseline: 'font.png' }), /No differences\./);
  const state =
    '() => [scrollY, document.getAnimations().map(it => it.playbackRate), document.adoptedStyleSheets.length]';
  assert.deepEqual(await evaluate(state), [500, [1], 0]);
});

test('differences are named by their refs, in frames and below the fold too', async () => {
  const { open, say, evaluate, refused } = await server.debug();
  server.pages['/inner'] = '<p>Price: <b>7</b>';
  await open(
    page(
      `<iframe src=${server.site.other}/inner></iframe><div style="height:3000px"></div><button id=pay>Pay</button>`,
    ),
  );
  const ref = refOf(await say('snapshot'), 'button "Pay"');
  await say('compare', { baseline: 'shop.png' });
  const before = fs.readFileSync(server.path('shop.png'));
  await evaluate('() => { pay.style.color = "crimson" }');
  await evaluate('it => { it.textContent = 8 }', { target: "frameLocator('iframe').locator('b')" });
  const answer = await refused('compare', { baseline: 'shop.png' });
  assert.match(
    answer,
    RegExp(`2 regions\\n.*button "Pay" \\[ref=${ref}\\]\\n.*b "8" \\[ref=f[^]*The differences in red`),
  );
  assert.deepEqual(fs.readFileSync(server.path('shop.png')), before);
  await evaluate('() => pay.remove()');
  assert.match(await refused('compare', { baseline: 'shop.png' }), /The page is 1280x\d+, and the baseline 1280x\d+/);
});

test('a file that is no PNG is refused, and stays', async () => {
  const { open, refused } = await server.debug();
  await open(page(''));
  const file = server.write('notes.png', 'my notes');
  assert.match(await refused('compare', { baseline: 'notes.png' }), /notes.png cannot be read as a PNG/);
  assert.equal(fs.readFileSync(file, 'utf8'), 'my notes');
  assert.match(await refused('compare', { baseline: 'package.json', update: true }), /name of a .png file/);
  assert.match(await refused('compare', { baseline: '../../outside.png' }), /outside allowed roots/);
});

test('as a step of a flow it checks each size', async () => {
  const agent = await server.world.agent('--isolated', '--families', 'debug,flows');
  const look = css => (server.pages['/page'] = page(`<style>${css}</style><button>Pay</button>`));
  look('');
  await agent.call('browser_navigate', { url: `${server.site.origin}/page` });
  await agent.call('browser_resize', { width: 1000, height: 600 });
  await agent.call('browser_compare', { baseline: 'looks/1000.png', update: true });
  await agent.call('flow_save', { name: 'looks', parameters: { width: { value: '1000', steps: [2, 3] } } });
  const run = async () => {
    const { content } = await agent.try('flow_run', { name: 'looks', rows: [{ width: '1000' }, { width: '400' }] });
    return JSON.parse(content[0].text).rows;
  };
  assert.match(JSON.stringify(await run()), /Wrote the baseline .*looks\/400.png/);
  look('@media (width < 500px) { button { color: red } }');
  const rows = await run();
  assert.deepEqual(
    rows.map(row => row.status),
    ['done', 'stopped'],
  );
  assert.match(JSON.stringify(rows[1]), /The page differs from .*400.png/);
});

test('a page that is too large is refused before it is touched', async () => {
  const { open, refused, evaluate } = await server.debug();
  const watch =
    '<script>let events = 0; scrollTo(0, 500); setTimeout(() => (onscroll = onresize = () => events++), 30)</script>';
  await open(page(`<div style="height:60000px"></div>${watch}`));
  await evaluate('() => new Promise(done => setTimeout(done, 200)).then(() => { events = 0 })');
  assert.match(await refused('compare', { baseline: 'tall.png' }), /1280x600\d\d is over the limit of 50 megapixels/);
  assert.equal(await evaluate('() => events'), 0);
});
