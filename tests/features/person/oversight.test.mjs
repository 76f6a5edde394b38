// What a person sees of a fence's approvals and of a flow's run.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { eventually, usePerson } from './lib/person.mjs';

const scene = usePerson();
const ORDER = `<h1>New order</h1><form method=post action=/orders><input aria-label=Customer name=customer>
  <input name=password type=password value=hunter2><button>Order</button></form>`;

test(
  'a form that is held shows with its page and its fields, and goes when it is allowed',
  scene(async ({ agent, person, site, pages }) => {
    const orders = [];
    pages['/order'] = ORDER;
    pages['/orders'] = async (request, response) => response.end(`${orders.push(await text(request))}`);
    const ada = await agent('--families', 'sessions');
    await ada.call('create_session', { name: 'shop', profileMode: 'isolated', policy: { writes: 'ask' } });
    await ada.call('browser_navigate', { url: `${site.origin}/order`, sessionId: 'shop' });
    const typed = { target: '[name=customer]', text: '<b>Acme</b>', submit: true, sessionId: 'shop' };
    const { raw } = await ada.call('browser_type', typed);

    const pat = await person(/They can open (\S+)/.exec(raw)[1]);
    await pat.reads('customer=<b>Acme</b>');
    await pat.sees();
    assert.doesNotMatch(await pat.page.locator('body').innerText(), /hunter2/);
    assert.deepEqual(orders, []);
    await pat.presses('Allow once');
    await eventually('the order', () => orders.length === 1);
  }),
);

test(
  'the overview shows how far a run has come',
  scene(async ({ agent, person, dashboard, site, pages }) => {
    let release;
    const held = new Promise(resolve => (release = resolve));
    pages['/order'] = ORDER;
    pages['/orders'] = async (request, response) => {
      if ((await text(request)).includes('Slow')) await held;
      response.end('Ordered');
    };
    const ada = await agent('--families', 'flows');
    await ada.call('browser_navigate', { url: `${site.origin}/order` });
    await ada.call('browser_type', { target: '[name=customer]', text: 'Acme', submit: true });
    await ada.call('flow_save', { name: 'order', parameters: { customer: 'Acme' } });
    const pat = await person(await dashboard());
    const rows = ['One', 'Two', 'Slow'].map(customer => ({ customer }));
    const running = ada.call('flow_run', { name: 'order', rows, parallel: 1 });
    await pat.reads(/2 of 3/);
    release();
    await running;
    await pat.reads(/3 of 3/);
  }),
);
