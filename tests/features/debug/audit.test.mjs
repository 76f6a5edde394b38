// browser_audit and browser_marked_screenshot.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { range, refOf } from '../../support/server.mjs';
import { page, useDebugger } from '../../support/debugger.mjs';

const server = useDebugger();
const TALL = '<div style="height:3000px"></div>';
const BOX = 'width:80px;white-space:nowrap';
const LONG = 'A sentence that is far too long';
const shadow = html => `<div><template shadowrootmode=open>${html}</template></div>`;
const covered = `<div style="position:relative"><button>Pay</button><div id=veil style="position:absolute;inset:0"></div></div>`;

const FAULTS = {
  'a wide box': [
    '<div id=wide style="width:1500px"><p>Wide</div>',
    /overflow.*1 element.*\n.*div#wide .*228 px beyond/,
  ],
  'a long word': [`<p>${'w'.repeat(300)}`, /overflow.*\n.*p "w+…"/],
  'a wide box from right to left': [
    '<script>document.dir="rtl"</script><p style="width:1500px">Wide',
    /overflow.*\n.*"Wide"/,
  ],
  'text over the edge of its button': [`<button style="${BOX}">${LONG}</button>`, /overflow.*\n.*runs \d+ px over/],
  'a covered control': [covered, /covered.*\n.*button "Pay" .*under div#veil \[ref=/],
  'a covered control far down': [TALL + covered, /covered.*\n.*button "Pay"/],
  'a covered control in a shadow tree': [shadow(covered), /covered.*\n.*button "Pay"/],
  'text cut sideways': [`<p style="${BOX};overflow:hidden">${LONG}`, /clipped-text.*\n.*px are cut off/],
  'text cut by its parent': [
    `<div id=cut style="width:80px;height:25px;overflow:hidden"><span>${LONG}</span></div>`,
    /cut off by div#cut/,
  ],
  'a broken image': ['<img alt=Logo src=/none.png>', /broken-image.*\n.*img "Logo" .*\/none.png/],
  'a link that differs from its text only in colour': [
    '<p style="color:#222">Read all of our <a href=/terms style="color:#335;text-decoration:none">terms</a> before you pay.',
    /link-in-text-block.*\n.*"terms" .*#333355 beside #222222 is 1.\d+:1, and needs 3:1/,
  ],
  'poor contrast in a shadow tree': [
    shadow('<p style="color:#ccc">Terms'),
    /color-contrast.*\n.*"Terms" .*#cccccc on #ffffff is 1.6/,
  ],
};

const SOUND = {
  'a wide table in a scrolling pane': `<div tabindex=0 style="overflow:auto"><p style="width:1500px">Wide</div>`,
  'an ellipsis': `<p style="${BOX};overflow:hidden;text-overflow:ellipsis">${LONG}`,
  'text for screen readers': `<p style="position:absolute;width:1px;height:1px;overflow:hidden">${LONG}`,
  'a collapsed pane': `<div style="height:0;overflow:hidden"><button>Pay</button></div>`,
  'a control that scrolls under a sticky bar': `<div style="position:fixed;inset:auto 0 0;height:100px;background:white"></div>
    <button style="margin-top:580px">Pay</button>${TALL}`,
  'a box under its own label': `<label style="position:relative"><input type=checkbox><span style="position:absolute;inset:0"></span>Agree</label>`,
  'the page behind a modal dialog': `<button>Pay</button><dialog id=d aria-label=Terms><button>Close</button></dialog><script>d.showModal()</script>`,
  'a frame that cannot run scripts': `<iframe title=Note sandbox srcdoc="<html lang=en><title>Note</title><p>Note"></iframe>`,
};

for (const [name, [html, finding]] of Object.entries(FAULTS)) {
  test(`it finds ${name}`, async () => {
    const { open, say, evaluate } = await server.debug();
    await open(page(html));
    assert.match(await say('audit'), finding);
    assert.equal(await evaluate('() => scrollY'), 0);
  });
}

for (const [name, html] of Object.entries(SOUND)) {
  test(`it raises no alarm over ${name}`, async () => {
    const { open, say } = await server.debug();
    await open(page(html));
    assert.match(await say('audit'), /Result\n- No faults found\.(\n###|$)/);
  });
}

test('refs reach into frames of other sites, and a target narrows the audit', async () => {
  const { open, say, evaluate } = await server.debug();
  server.pages['/inner'] = `<html lang=en><title>Inner</title><button id=mute style="width:40px;height:40px"></button>`;
  await open(
    page(
      `<p id=pale style="color:#ccc">Terms</p><div id=pay><iframe title=Pay src=${server.site.other}/inner></iframe></div>`,
    ),
  );
  assert.equal(await evaluate('it => it.id', { target: refOf(await say('audit'), 'button-name') }), 'mute');
  assert.doesNotMatch(await say('audit', { target: '#pay' }), /color-contrast/);
  assert.match(await say('audit', { target: '#pay' }), /button-name/);
  assert.doesNotMatch(await say('audit', { target: '#pale' }), /button-name/);
  assert.equal(await evaluate('() => typeof axe'), 'undefined');
});

test('a long list fits the answer, and stands whole in a file', async () => {
  const { open, say } = await server.debug('--lean');
  await open(
    page(
      range(200)
        .map(n => `<p style="color:#ccc">Line ${n}</p><input>`)
        .join(''),
    ),
  );
  const answer = await say('audit');
  assert.ok(answer.length < 3000, `${answer.length} characters`);
  assert.match(answer, /label \(critical, 200 elements\)[^]*color-contrast \(serious, 200 elements\)/);
  assert.match(server.linked(answer), /"Line 199"/);
});

test('without axe-core the layout is checked, and the answer names the command', async () => {
  const { env } = server.world;
  server.world.env = { ...env, NODE_PATH: '' };
  const agent = await server.world.agent('--isolated', '--families', 'debug').finally(() => (server.world.env = env));
  server.pages['/page'] = page(covered);
  await agent.call('browser_navigate', { url: `${server.site.origin}/page` });
  assert.match((await agent.call('browser_audit')).raw, /forge-mcp setup audit[^]*covered/);
});

test('a page that navigates meanwhile gives no result', async () => {
  const { open, evaluate, refused } = await server.debug();
  await open(
    page(
      range(3000)
        .map(n => `<p>Line ${n}`)
        .join(''),
    ),
  );
  // The check of the layout scrolls to the button, so this happens in the middle of the audit.
  await evaluate(
    `() => { document.querySelector('main').append(Object.assign(document.createElement('button'), { textContent: 'Pay' })); onscroll = () => { location = '/elsewhere' } }`,
  );
  assert.match(await refused('audit'), /The page navigated meanwhile/);
});

test('a marked screenshot has the refs of the snapshot, and leaves no mark behind', async () => {
  const { open, say, evaluate, client } = await server.debug();
  server.pages['/inner'] = '<button>Inner</button>';
  await open(
    page(`<a href=/>Home</a>${covered}<iframe src=${server.site.other}/inner></iframe>${TALL}<button>Far</button>`),
  );
  const snapshot = await say('snapshot');
  const { content } = await client.callTool({ name: 'browser_marked_screenshot', arguments: {} });
  const legend = ['link "Home"', 'button "Inner"'].map(label => `  - ${label} [ref=${refOf(snapshot, label)}]`);
  assert.ok(content[0].text.endsWith(['- 2 controls marked', ...legend].join('\n')), content[0].text);
  assert.equal(content[1].mimeType, 'image/png');
  assert.equal(await evaluate('() => document.documentElement.children.length'), 2);
});

test('a large page is audited by a sample that finds its one odd row, and says what it left', async () => {
  const { open, say } = await server.debug();
  const row = n => `<tr><td>Order ${n}<td><button>${n === 1400 ? '' : 'Cancel'}</button>`;
  await open(page(`<table>${range(1500).map(row).join('')}</table><p id=end style="color:#ccc">Terms</p>`));
  const answer = await say('audit');
  assert.match(answer, /This audit is partial\. Of 60\d\d elements it checked 4000/);
  assert.match(answer, /button-name \(critical, 1 element\)/);
  assert.match(answer, /color-contrast.*\n.*"Terms"/);
  assert.doesNotMatch(await say('audit', { target: '#end' }), /partial/);
});

test('a page that is too large for axe-core gets the layout checks, and stays usable', async () => {
  const { open, say, evaluate } = await server.debug('--snapshot-mode', 'none');
  await open(page(`${covered}<div hidden>${'<i></i>'.repeat(100_000)}</div>`));
  assert.match(await say('audit'), /too large for axe-core[^]*covered.*\n.*button "Pay"/);
  assert.equal(await evaluate('() => document.title'), 'Shop');
});
