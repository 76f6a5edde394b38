// The API of scripts, held against real Playwright: each snippet has to give the same result in both.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { BROWSER } from '../../support/programs.mjs';
import { useServer } from '../../support/server.mjs';

const server = useServer();
let browser;
before(async () => (browser = await chromium.launch({ executablePath: BROWSER })));
after(() => browser.close());

const PAGE = `<title>Orders</title><h1>Orders</h1>$LOG
  <table><tr><th>Name<th>Total<tr data-id=1><td><a href="/other?id=1">Ash</a><td>12<tr data-id=2><td>Birch "B"<td>7</table>
  <label>Customer <input id=c placeholder=Who></label><label><input type=checkbox> Rush</label>
  <select aria-label=Size><option value=s>Small<option value=l>Large</select>
  <label for=file>Attach</label><input id=file type=file hidden onchange="say(files[0].name)">
  <button onclick="say(confirm('Sure?'))">Delete</button><button disabled title=Later>Ship</button>
  <button onclick="setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<p id=late>Here'), 1200)">Load</button>
  <p hidden data-testid=note>  Unseen </p><b ondblclick="say('twice')" onmouseover="say('over')">Word</b>
  <i draggable=true>Card</i> <u ondragover="event.preventDefault()" ondrop="say('dropped')">Bin</u>
  <iframe src=$OTHER/other></iframe><img alt=Logo>`;

/* eslint-disable no-undef -- Some of these functions run in the page. */
const SNIPPETS = {
  'rows and their cells': async page => {
    const rows = await page
      .getByRole('row')
      .filter({ hasNot: page.locator('th') })
      .all();
    return Promise.all(
      rows.map(async row => [await row.getAttribute('data-id'), await row.locator('td').allInnerTexts()]),
    );
  },
  'a loop over rows sees what changes between its reads': async page => {
    const fill = () => (document.querySelector('table').innerHTML = '<tr><td>a<td><b>1</b>'.repeat(30) + '<tr><td>z');
    await page.evaluate(fill);
    const seen = [];
    for (const [index, row] of (await page.locator('tr').all()).entries()) {
      if (index === 5) await page.evaluate(() => (document.querySelectorAll('td b')[5].textContent = 'changed'));
      if (index === 8)
        await page.evaluate(() => void setTimeout(() => document.querySelectorAll('td b')[12].append('0'), 40));
      if (index === 12) await page.waitForTimeout(90);
      seen.push(await row.locator('td').first().innerText());
      seen.push(
        await row
          .locator('b')
          .innerText({ timeout: 300 })
          .catch(error => error.name),
      );
    }
    return seen;
  },
  'ways to make a locator': page =>
    Promise.all([
      page.getByText('Birch "B"', { exact: true }).count(),
      page.getByRole('row', { name: /ash/i }).getByRole('cell').last().textContent(),
      page.locator('tr', { hasText: '7' }).getAttribute('data-id'),
      page.getByTestId('note').textContent(),
      page.getByTitle('Later').isEnabled(),
      page.getByAltText('Logo').getAttribute('src'),
      page.getByPlaceholder('Who').or(page.locator('h1')).count(),
      page.locator('//td').nth(-1).innerText(),
      page.frameLocator('iframe').getByRole('heading').innerText(),
    ]),
  'what is not there': page =>
    Promise.all([
      page.locator('.none').count(),
      page.locator('.none').isVisible(),
      page.locator('.none').allTextContents(),
      page.frameLocator('.none').locator('a').count(),
      page.$('.none'),
      page.getByTestId('note').isVisible(),
      page
        .locator('.none')
        .click({ timeout: 100 })
        .catch(error => error.name),
      page
        .locator('.none')
        .innerText({ timeout: 100 })
        .catch(error => error.name),
      page
        .locator('td')
        .innerText()
        .catch(error => /strict mode violation/.test(error.message)),
    ]),
  'a form': async page => {
    await page.getByLabel('Customer').fill('Ash');
    await page.getByLabel('Customer').press('Backspace');
    await page.keyboard.type('pen');
    await page.getByLabel('Rush').check();
    await page.getByLabel('Rush').check();
    await page.getByLabel('Size').selectOption({ label: 'Large' });
    const size = await page.getByLabel('Size').inputValue();
    await page.selectOption('select', { index: 0 });
    return [
      await page.inputValue('#c'),
      await page.getByLabel('Rush').isChecked(),
      size,
      await page.inputValue('select'),
    ];
  },
  'the pointer, a file and a dialog': async page => {
    const said = [];
    page.once('dialog', dialog => dialog.accept());
    for (const act of [
      () => page.getByText('Word').hover(),
      () => page.getByText('Word').dblclick(),
      () => page.getByText('Card').dragTo(page.getByText('Bin')),
      () => page.getByText('Attach').setInputFiles('$FILE'),
      () => page.click('text=Delete'),
    ]) {
      await act();
      said.push(await page.textContent('#log'));
    }
    return said;
  },
  'functions in the page': async page => [
    await page.evaluate(({ a }) => [a, document.title], { a: "it's `${1}`" }),
    await page.evaluate('1 + 1'),
    String(await page.evaluate(() => {})),
    await page.locator('h1').evaluate((heading, suffix) => heading.textContent + suffix, '!'),
    await page.locator('td').evaluateAll(cells => cells.map(cell => cell.textContent)),
    await page
      .frameLocator('iframe')
      .locator('h1')
      .evaluateAll(all => all.length),
    await page.$$eval('.none', all => all),
  ],
  'waits, raced and beside a click': async page => {
    await page.getByRole('button', { name: 'Load' }).click();
    const first = await Promise.race(['#never', '#late'].map(id => page.waitForSelector(id).then(() => id, String)));
    await Promise.all([page.waitForURL('**/other?*'), page.getByRole('link').click()]);
    const id = new URL(page.url()).searchParams.get('id');
    await page.reload();
    await page.goBack();
    await page.waitForLoadState('networkidle');
    return [first, id, await page.title(), (await page.goto('$ORIGIN/missing')).status()];
  },
  'requests with the login, also to another origin and under a content security policy': async page => {
    const answers = [await page.request.post('$ORIGIN/echo', { data: { a: 'é' }, params: { q: 'a b' } })];
    await page.goto('$ORIGIN/closed');
    answers.push(await page.request.fetch('$ORIGIN/echo', { method: 'PUT', form: { b: '1&2' } }));
    await page.goto('$OTHER/other');
    answers.push(await page.request.get('$ORIGIN/echo', { headers: { 'X-Team': 'blue' } }));
    return Promise.all(answers.map(async it => [it.ok(), it.status(), it.headers()['content-type'], await it.json()]));
  },
};
/* eslint-enable no-undef */

for (const [name, snippet] of Object.entries(SNIPPETS)) {
  test(`a script gets what Playwright gets: ${name}`, async () => {
    const { origin, other } = server.site;
    server.pages['/other'] = '<h1>Other</h1>';
    server.pages['/closed'] = { headers: { 'content-security-policy': "default-src 'none'" }, body: 'Closed' };
    server.pages['/login'] = { headers: { 'set-cookie': 'sid=ada; HttpOnly; SameSite=Strict' }, body: 'In' };
    server.pages['/echo'] = async (request, response) => {
      const { cookie, 'content-type': type, 'x-team': team } = request.headers;
      const echo = [request.method, request.url, cookie, type, team, await text(request)];
      response.writeHead(201, { 'content-type': 'application/json' }).end(JSON.stringify(echo));
    };
    const file = server.write('note.txt', 'Note');
    const code = String(snippet).replaceAll('$ORIGIN', origin).replaceAll('$OTHER', other).replaceAll('$FILE', file);
    const { open, say } = await server.lean();
    await say('navigate', { url: `${origin}/login` });
    await open(PAGE);
    const ours = JSON.parse(/### Result\n(.*)/.exec(await say('script', { code }))[1]);

    const page = await browser.newPage();
    await page.goto(`${origin}/login`);
    await page.goto(`${origin}/page`);
    assert.deepEqual(ours, await (0, eval)(code)(page).finally(() => page.close()));
  });
}
