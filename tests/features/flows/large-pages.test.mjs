// A large page is not read again between two recorded steps unless it has changed. The steps are as on a small one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { FIELD, button, post, rowsOf, statuses, useShop } from './lib/shop.mjs';

const server = useShop();
const BALLAST = Array.from({ length: 600 }, (_, number) => `<p>Order ${number} <a href=/o/${number}>Open</a>`).join('');
const SEND = `<p>${button(`${post()}.then(() => (said.textContent = 'Order placed'))`)}</p>`;
const lastStep = shop => JSON.parse(shop.read()).steps.at(-1);

const LATE_NOTICES = {
  'a script': `<p id=notice></p><script>c.oninput = () => setTimeout(() => (notice.textContent = 'Back soon'), 1200)</script>`,
  'an animation': `<style>p.notice { visibility: hidden } label:has(:not(:placeholder-shown)) ~ .notice {
    animation: show 1ms 1.2s forwards } @keyframes show { to { visibility: visible } }</style>
    <p class=notice>Back soon</p><script>c.placeholder = ' '</script>`,
};

for (const [cause, notice] of Object.entries(LATE_NOTICES)) {
  test(`a line that ${cause} shows between two steps is not the second step's message`, async () => {
    const shop = await server.shop();
    server.pages['/form'] = `${FIELD}${notice}${SEND}<p id=said></p>${BALLAST}`;
    await shop.open();
    await shop.do('type', { target: '#c', text: 'Acme' });
    await sleep(1800);
    await shop.do('click', { target: 'button' });
    await shop.save({ customer: 'Acme' });
    const { after, then } = lastStep(shop);
    assert.deepEqual([after, then.says], ['Back soon', ['Order placed']]);
  });
}

test('an error message that was there before a step is not held against it, and a new one stops the row', async () => {
  const shop = await server.shop();
  const refusing = button(`${post()}.then(() => (said.textContent = c.value === 'Elm' ? 'Elm cannot order' : ''))`);
  await shop.record(`${FIELD}${refusing}<p class=error>Stock is low</p><p role=alert id=said></p>${BALLAST}`);
  assert.equal(lastStep(shop).then.errors, undefined);
  const run = await shop.run(rowsOf('Ash', 'Elm'));
  assert.deepEqual(statuses(run), ['done', 'stopped']);
  assert.match(run.rows[1].reason, /Elm cannot order/);
});

test('controls that say the same in another way count as look-alikes', async () => {
  const shop = await server.shop();
  const alikes = `<button id=first>Sign in</button><a href=/in>Log in</a><button aria-label="Sign in">Enter</button>
    <button><span aria-hidden=true>key</span>Sign in</button><button>Please sign in!</button><button>Sign out</button>`;
  server.pages['/form'] = alikes + BALLAST;
  await shop.open();
  await shop.do('click', { target: await shop.agent.ref('button "Sign in"') });
  await shop.save({});
  assert.equal(lastStep(shop).arguments.target.alike, 5);
});

test('a selector finds what is in a shadow tree that came with no mutation, or with a new element', async () => {
  const shop = await server.shop();
  server.pages['/form'] = `<div id=host></div><button>Early</button>${BALLAST}`;
  await shop.open();
  await shop.do('click', { target: 'button' });
  const attach = (host, id) =>
    shop.agent.evaluate(`() => void (${host}.attachShadow({ mode: 'open' }).innerHTML =
      '<button id=${id} onclick="document.title = this.id">Late</button>')`);
  for (const [host, id] of [
    ['host', 'one'],
    ["document.body.appendChild(document.createElement('div'))", 'two'],
  ]) {
    await attach(host, id);
    await shop.do('click', { target: `#${id}` });
    assert.equal(await shop.agent.evaluate('() => document.title'), id);
  }
});
