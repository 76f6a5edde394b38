// Each path of a person's input, on each kind of browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BROWSER_KINDS, PHONE, eventually, usePerson } from './lib/person.mjs';

const scene = usePerson();
const CODE = '() => boxes.map(box => box.value).join("")';

for (const kind of BROWSER_KINDS) {
  test(
    `${kind}: pastes, composed text, lists, pickers and files reach the field that has the focus`,
    scene(async ({ agent, person }) => {
      const ada = await agent();
      const { password, country, birthday, code, papers, frame } = ada.places;
      const { link, answer } = await ada.handOff();
      const pat = await person(link);
      const picker = pat.page.locator('#picker');

      await pat.clicks(password);
      await pat.pastes('pässword');
      await pat.composes('の');
      await pat.page.keyboard.press('Tab');
      await pat.composes('日');
      await pat.clicks(country);
      await picker.getByRole('option', { name: '日本 Asia', selected: true }).waitFor();
      assert.equal(await picker.getByRole('heading').textContent(), 'Country');
      assert.ok(await picker.getByRole('option', { name: 'Atlantis' }).isDisabled());
      await picker.getByRole('option', { name: 'Nepal' }).click();
      await pat.page.keyboard.press('Alt+ArrowDown');
      await picker.waitFor();
      await pat.page.keyboard.type('aus');
      await pat.page.keyboard.press('Enter');

      for (const value of ['2021-01-01', '1815-12-10']) {
        await pat.clicks(birthday, 0.97);
        await picker.locator('input[aria-label=Birthday]').fill(value);
        await pat.presses('OK');
        await pat.reads('The field does not take that value.');
      }
      await pat.clicks(code, 0.05);
      await pat.pastes('482913');
      await pat.clicks(frame, 0.25);
      await picker.getByRole('option', { name: 'M' }).click();
      await pat.clicks(frame, 0.75);
      await pat.pastes('inside');

      await pat.clicks(papers, 0.1);
      await pat.reads('The page asks for files');
      const file = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
      await pat.page.locator('#dialog-files').setInputFiles([file('a.txt', 'äb'), file('empty.txt', '')]);
      await pat.page.locator('#dialog').waitFor({ state: 'hidden' });
      await pat.presses('Done');

      assert.ok(!(await answer()).isError);
      assert.equal(await ada.evaluate('() => password.value'), 'pässwordの');
      assert.equal(await ada.evaluate(CODE), '482913');
      const files = '() => Promise.all([...papers.files].map(async file => [file.name, await file.text()].join()))';
      assert.deepEqual(await ada.evaluate(files), ['a.txt,äb', 'empty.txt,']);
      const events = await ada.evaluate('() => events');
      assert.deepEqual(
        events.filter(event => /^(country|birthday|size|pasted|has|Escape)/.test(event)),
        [
          'country=日本',
          'country=Nepal',
          'country=Austria',
          'birthday=1815-12-10',
          'size M',
          'pasted inside',
          'has inside',
        ],
      );
    }, kind),
  );

  test(
    `${kind}: on a phone the page can be read, tapped, typed in, scrolled and zoomed`,
    scene(async ({ agent, person }) => {
      const ada = await agent();
      const { password, birthday, code, volume } = ada.places;
      const { link, answer } = await ada.handOff();
      const pat = await person(link, PHONE);
      await pat.sees();
      const width = async () => (await pat.page.locator('#view').boundingBox()).width;
      const hasKeyboard = () => pat.page.evaluate("document.activeElement.id === 'keys'");
      assert.ok(((await width()) / 1280) * 16 >= 12, 'text of 16 px is at least 12 px high');

      await pat.taps(password);
      await eventually('the keyboard', hasKeyboard);
      await pat.composes('unfinished', { commit: false });
      await pat.taps(code, 0.05);
      await eventually('the keyboard', hasKeyboard);
      await pat.composes('135790');
      await pat.taps(birthday, 0.3);
      await pat.page.locator('#picker-field[type=date]').fill('2000-02-29');
      await pat.page.getByRole('button', { name: 'OK' }).tap();
      await pat.touches([[await pat.point(volume, 0.02), await pat.point(volume, 1)]], 600);

      const pane = await pat.page.locator('#pane').boundingBox();
      const at = (across, down) => ({ x: pane.x + pane.width * across, y: pane.y + pane.height * down });
      const before = await width();
      await pat.touches([
        [at(0.4, 0.5), at(0.3, 0.5)],
        [at(0.6, 0.5), at(0.7, 0.5)],
      ]);
      await eventually('the zoom', async () => Math.abs((await width()) / before - 2) < 0.1);
      for (let swipe = 0; swipe < 4; swipe++) await pat.touches([[at(0.5, 0.9), at(0.5, 0.1)]]);
      await pat.page.getByRole('button', { name: 'Done' }).tap();

      assert.ok(!(await answer()).isError);
      const values = await ada.evaluate('() => [password.value, birthday.value, volume.value]');
      assert.deepEqual(values, ['unfinished', '2000-02-29', '100']);
      assert.equal(await ada.evaluate(CODE), '135790');
      await eventually('the page to scroll', () => ada.evaluate('() => scrollY > 0'));
    }, kind),
  );

  test(
    `${kind}: a dialog takes only an answer that is meant for it`,
    scene(async ({ agent, person, pages }) => {
      const ada = await agent();
      const { link, answer } = await ada.handOff();
      const pat = await person(link);
      const dialog = pat.page.locator('#dialog');
      const sent = [];
      await pat.cdp.send('Network.enable');
      pat.cdp.on('Network.webSocketFrameSent', ({ response }) => sent.push(JSON.parse(response.payloadData)));

      await pat.clicks(ada.places.ask);
      await pat.presses('OK');
      // The second half of a double click, however late it lands on the next dialog.
      await pat.page.locator('#dialog-ok:disabled').waitFor();
      await pat.page.locator('#dialog-ok:enabled').waitFor();
      await pat.page.mouse.down({ clickCount: 2 });
      await pat.page.mouse.up({ clickCount: 2 });
      await pat.page.keyboard.press('Space');
      const refusal = await pat.page.evaluate(
        `new Promise(resolve => {
          const socket = new WebSocket(location.href.replace('http', 'ws') + 'socket');
          socket.onopen = () => socket.send(${JSON.stringify(JSON.stringify(sent.find(it => it.type === 'dialog')))});
          socket.onmessage = ({ data }) => data.includes?.('"type":"refused"') && resolve(data);
        })`,
      );
      assert.match(refusal, /That dialog has closed/);
      await pat.presses('Cancel');
      await dialog.waitFor({ state: 'hidden' });

      await pat.clicks(ada.places.named);
      await pat.reads('Your name?');
      await pat.presses('OK');
      await dialog.waitFor({ state: 'hidden' });

      const gate = new Promise(resolve => (pages['/gate'] = (_, response) => resolve(response)));
      await pat.clicks(ada.places.later);
      await pat.page.locator('#words').click();
      await pat.page.keyboard.type('Do not');
      (await gate).end();
      await pat.page.locator('#dialog-ok:enabled').waitFor();
      await pat.page.keyboard.type(' order yet\n');
      await pat.presses('Cancel');
      await pat.presses('Done');

      assert.match((await answer()).raw, /The person is done.*"Do not order yet"/);
      assert.deepEqual(await ada.evaluate('() => answers'), [true, false, 'Ada', false]);
    }, kind),
  );
}
