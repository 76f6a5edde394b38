// The live view: history, tabs and popups, and what the person has prepared.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { slowTest } from '../../support/tier.mjs';
import { eventually, usePerson } from './lib/person.mjs';

const scene = usePerson();
const upper = (width, height) => ({ x: 0, y: 0, width, height: height / 2 });
const lower = (width, height) => ({ x: 0, y: height / 2, width, height: height / 2 });

test(
  'Back, Forward and Reload work, and a form is sent again only after a question',
  scene(async ({ agent, person, pages }) => {
    let sendings = 0;
    pages['/sent'] = (_, response) =>
      response.setHeader('content-type', 'text/html').end(`<title>Sent ${++sendings}</title>`);
    const ada = await agent();
    const pat = await person((await ada.handOff()).link);
    const isAt = path => pat.page.locator('#address', { hasText: path }).waitFor();
    await pat.clicks(ada.places.next, 0.05);
    await isAt('/next');
    await pat.presses('Back');
    await isAt('/form');
    await pat.presses('Forward');
    await pat.reads('Next page');
    await pat.presses('Forward');
    await pat.reads('This tab has no later page.');
    await pat.clicks(lower(1280, 720));
    await pat.reads('Sent 1');
    const questions = [];
    pat.page.on('dialog', dialog => (questions.push(dialog.message()) > 1 ? dialog.accept() : dialog.dismiss()));
    await pat.presses('Reload');
    await pat.presses('Reload');
    await pat.reads('Sent 2');
    assert.deepEqual([sendings, questions.length], [2, 2]);
  }),
);

slowTest(
  'the view returns to the opener of a popup, and a dialog in another tab gives a sign',
  scene(async ({ agent, person, pages }) => {
    const ada = await agent();
    const pat = await person((await ada.handOff()).link);
    const gate = new Promise(resolve => (pages['/gate'] = (_, response) => resolve(response)));
    await pat.clicks(ada.places.later);
    await pat.clicks(ada.places.popup);
    await pat.sees(500);
    await pat.clicks(lower(500, 400));
    await pat.sees(400);
    await pat.clicks(upper(400, 300));
    await pat.sees(500);
    (await gate).end();
    await pat.presses('Sign in has a dialog');
    await pat.reads('Delete all?');
  }),
);

slowTest(
  'a popup that was handed over and closes itself is a normal ending',
  scene(async ({ agent, person }) => {
    const ada = await agent();
    await ada.call('browser_click', { target: '#popup' });
    const { link, answer } = await ada.handOff('Allow it', 1);
    const pat = await person(link);
    await pat.sees(500);
    await pat.page.locator('#words').fill('All went well');
    await pat.clicks(upper(500, 400));
    await pat.reads('The window has closed, so the agent goes on. Your words were not sent: “All went well”');
    const { isError, raw } = await answer();
    assert.ok(!isError && /The popup has closed/.test(raw), raw);
  }),
);

slowTest(
  'boxes move and resize, and outlast a reload and a look at another tab with their notes and words',
  scene(async ({ agent, person, dashboard }) => {
    const ada = await agent('--caps', 'devtools');
    assert.match((await ada.call('browser_annotate', { waitSeconds: 0 })).raw, /Still waiting/);
    const pat = await person(await dashboard());
    const open = () => pat.page.getByRole('link', { name: 'Open: Mark up this page' }).click();
    const at = (x, y) => pat.point({ x, y, width: 0, height: 0 });
    await open();
    await pat.drags(await at(100, 100), await at(300, 200));
    await pat.page.keyboard.type('Too tall');
    await pat.drags(await at(200, 150), await at(400, 250));
    await pat.drags(await at(500, 300), await at(600, 400));
    await pat.page.locator('#words').fill('See the box');
    await pat.page.reload();
    await pat.page.getByRole('link', { name: 'All sessions' }).click();
    await pat.page.locator('.tabs a').click();
    await pat.reads('This session is waiting for you: Mark up this page');
    await open();
    await pat.sees();
    await pat.presses('Send');
    await pat.reads('The agent has your answer.');

    const { raw } = await ada.call('browser_annotate', {});
    assert.match(raw, /### Result\nSee the box\n/);
    const boxes = [...raw.matchAll(/x: (\d+), y: (\d+), width: (\d+), height: (\d+) }: (.*)/g)];
    assert.equal(boxes.length, 1, raw);
    assert.deepEqual(
      boxes[0].slice(1, 5).map(side => Math.round(side / 10) * 10),
      [300, 200, 300, 200],
    );
    assert.equal(boxes[0][5], 'Too tall');
  }),
);

test(
  'a cancelled call leaves a hand-off that somebody has open, and its words go with Not now',
  scene(async ({ agent, person, world }) => {
    const ada = await agent();
    const [tab] = await ada.pageIds();
    const { link, answer } = await ada.handOff();
    const pat = await person(link);
    await pat.sees();
    const call = { name: 'browser_hand_off', arguments: { reason: 'Sign in', tab } };
    await assert.rejects(ada.client.callTool(call, undefined, { timeout: 500 }), /timed out/);
    await pat.page.locator('#words').fill('Tomorrow');
    assert.match((await ada.call(call.name, { ...call.arguments, waitSeconds: 0 })).raw, new RegExp(link));
    await pat.presses('Not now');
    assert.match((await answer()).raw, /"not now".*"Tomorrow"/);

    const unattended = await person((await ada.handOff()).link);
    await unattended.sees();
    await unattended.page.close();
    await eventually('the hand-off to be withdrawn', async () => {
      await ada.client.callTool(call, undefined, { timeout: 200 }).catch(() => {});
      return (await world.cli('handoff', 'list')).includes('No hand-off');
    });
  }),
);
