// The dashboard's timeline, and the views in which a person could be misled about what has happened.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { slowTest } from '../../support/tier.mjs';
import { PHONE, eventually, usePerson } from './lib/person.mjs';

const scene = usePerson();
const PAY = `<script>pay = amount => void fetch('/pay', { method: 'POST', body: new URLSearchParams({ a: 1, b: 2, c: 3, d: 4, amount }) })</script>
  <button onclick="pay(1)">Pay &lt;b&gt;now</button>`;

async function askingAgent({ agent, world, site, pages }, html) {
  const sent = [];
  Object.assign(pages, {
    '/own': html,
    '/pay': (request, response) => void (sent.push(request.method), response.end('Paid')),
  });
  fs.writeFileSync(`${world.workspace}/policy.json`, '{"writes": "ask"}');
  const ada = await agent('--slot', 'ada', '--policy', 'policy.json');
  await ada.call('browser_navigate', { url: `${site.origin}/own` });
  return { ada, sent };
}

test(
  'the timeline and the report show agents that have gone, by agent and by writes',
  scene(async ({ agent, person, dashboard, world, site, pages }) => {
    Object.assign(pages, { '/own': PAY, '/pay': 'Paid' });
    const [ada, bob] = [await agent('--slot', 'ada', '--activity-pictures'), await agent('--slot', 'bob')];
    await ada.call('browser_navigate', { url: `${site.origin}/own` });
    await ada.call('browser_click', { target: 'button' });
    const { answer } = await bob.handOff('Sign in, please');
    const [{ id }] = JSON.parse(await world.cli('handoff', 'list', '--json'));
    await world.cli('handoff', 'answer', id, 'not-now', 'After lunch');
    await answer();
    await Promise.all([ada.client.close(), bob.client.close()]);
    await world.cli('log', '--html', 'report.html');

    for (const link of [pathToFileURL(`${world.workspace}/report.html`).href, await dashboard()]) {
      const pat = await person(link);
      await pat.reads('bob asked a person: "Sign in, please"');
      await pat.reads('After lunch');
      const lines = pat.page.locator('.timeline > li:visible');
      await pat.page.getByLabel('Only writes').check();
      await eventually('one line', async () => (await lines.count()) === 1);
      assert.match(
        await lines.innerText(),
        /ada clicked button "Pay <b>now" on \S+\/own\.\s+Sent: POST \S+\/pay => 200/,
      );
      await eventually('its picture', () => lines.locator('img').evaluate(image => image.naturalWidth === 1280));
      if (link.startsWith('file')) continue;
      await pat.page.getByLabel('Agent', { exact: true }).selectOption('bob');
      await pat.reads('The record has no such entry.');
    }
  }),
);

test(
  'a person who signs in through a link is shown that their form is held, and the agent is told if it never went',
  scene(async stage => {
    const form = '<form method=post action=/pay><button style="position: fixed; inset: 0">Sign in</button></form>';
    const { ada, sent } = await askingAgent(stage, form);
    const { link, answer } = await ada.handOff();
    const pat = await stage.person(link);
    await pat.sees();
    await pat.clicks({ x: 0, y: 0, width: 40, height: 20 });
    await pat.reads(/This session is waiting for you: Approve POST/);
    await pat.presses('Done');
    await pat.reads('it waits for your approval. Answer that first.');
    await pat.page.getByRole('link', { name: /^Open: Approve/ }).click();
    await pat.presses('Deny');
    await pat.presses('Done');
    assert.match((await answer()).raw, /may be incomplete: POST \S+\/pay was not sent \(denied\)/);
    assert.deepEqual(sent, []);
    await pat.reads('The agent has your answer.');
    await stage.world.cli('stop');
    assert.ok(await pat.page.getByText('Live').isHidden());
  }),
);

test(
  'like writes can be told apart, and allowing all like one sends those that wait',
  scene(async stage => {
    const { ada, sent } = await askingAgent(stage, PAY);
    await ada.evaluate('() => { pay(10); pay(9000); pay(5) }');
    const pat = await stage.person(await stage.dashboard());
    await pat.page.locator('.session .status').getByText('waiting').waitFor();
    await pat.page.locator('.ask', { hasText: 'amount=9000' }).getByRole('link').click();
    await pat.presses('Deny');
    await pat.page.locator('.ask', { hasText: 'amount=10' }).getByRole('link').click();
    await pat.presses('Allow all like it');
    await eventually('both writes', () => sent.length === 2);
    const { raw } = await ada.call('browser_snapshot');
    for (const told of [/was declined.*amount=9000/, /has been sent.*amount=10/, /has been sent.*amount=5/]) {
      assert.match(raw, told);
    }
    await pat.reads(/A person declined POST \S+\/pay for ada/);
  }),
);

test(
  'the watch view follows the agent, and Give back on the overview takes the words along',
  scene(async ({ agent, person, dashboard, site }) => {
    const ada = await agent('--slot', 'ada');
    const pat = await person(await dashboard());
    await pat.page.locator('.tabs a').click();
    await pat.sees();
    await ada.call('browser_tabs', { action: 'new', url: `${site.origin}/next` });
    await pat.page.locator('#address').getByText('/next').waitFor();
    await ada.call('browser_tabs', { action: 'close' });
    await pat.page.locator('#address').getByText('/form').waitFor();
    await pat.presses('Take over');
    await pat.page.locator('#words').fill('Use the second card');
    await pat.page.locator('#back').click();
    await pat.presses('Give back ada');
    await pat.reads('has been told');
    assert.match((await ada.call('browser_snapshot')).raw, /They say: "Use the second card"/);
  }),
);

slowTest(
  'a page that is to be marked up scrolls until it has a box',
  scene(async ({ agent, person }) => {
    const ada = await agent('--caps', 'devtools');
    const { raw } = await ada.call('browser_annotate', { waitSeconds: 0 });
    const pat = await person(/http:\S+/.exec(raw)[0]);
    await pat.sees();
    const picture = () => pat.page.locator('#view').evaluate(view => view.toDataURL());
    const before = await picture();
    await pat.page.locator('#boxes').hover();
    await pat.page.mouse.wheel(0, 300);
    await eventually('the page to scroll', async () => (await picture()) !== before);
    await pat.presses('Add a box');
    await pat.presses('Scroll down');
    await pat.reads('Remove them to scroll.');
    await pat.presses('Send');
    await ada.call('browser_annotate');
    assert.equal(await ada.evaluate('() => scrollY'), 300);
  }),
);

slowTest(
  'a phone opens on the login form, wherever that is, and offers the whole of a long request',
  scene(async ({ agent, person, pages, site }) => {
    pages['/login'] = `<body style="margin: 0"><div style="padding: 12px; background: #123; color: #fff">Shop</div>
      <form style="position: absolute; left: 820px; top: 530px; display: grid; gap: 8px"><h2>Sign in to go on</h2>
      <input placeholder="Your name"><input id=password placeholder="Your password"><button>Sign in</button></form>`;
    const ada = await agent();
    await ada.call('browser_navigate', { url: `${site.origin}/login` });
    const place = await ada.evaluate('() => password.getBoundingClientRect().toJSON()');
    const pat = await person((await ada.handOff(`${'Please sign in. '.repeat(30)}Never pay.`)).link, PHONE);
    await pat.sees();
    const [{ x, y }, pane] = [await pat.point(place), await pat.page.locator('#pane').boundingBox()];
    assert.ok(x > pane.x && x < pane.x + pane.width && y > pane.y && y < pane.y + pane.height, `${x}, ${y}`);
    await pat.presses('Show all of it');
    assert.ok(await pat.page.locator('#reason').evaluate(it => it.scrollHeight <= it.clientHeight + 1));
  }),
);
