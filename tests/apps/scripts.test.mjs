// The tasks of three applications as scripts, written as one writes Playwright. Each runs in our sandbox and in real
// Playwright, and the application judges both.
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { BROWSER } from '../support/programs.mjs';
import { loadTasks, startApplications } from './lib/applications.mjs';
import { eventually } from './lib/attempt.mjs';
import { withAgent } from './lib/servers.mjs';

const logIn = async (page, url, { password }) => {
  await page.goto(url);
  await page.fill('#id_username', 'admin');
  await page.fill('#id_password', password);
  await Promise.all([page.waitForNavigation(), page.click('input[type=submit]')]);
};
const total = async page => Number((await page.getByText(/Total: \d+/).textContent()).match(/Total: (\d+)/)[1]);

const SCRIPTS = {
  'django: log in, and add a book by a new author in a popup': async (page, url, user) => {
    await logIn(page, `${url}library/author/add/`, user);
    await page.getByLabel('Name:').fill('Author G');
    await page.getByRole('button', { name: 'Save', exact: true }).click();
    await page.goto(`${url}library/book/add/`);
    await page.getByLabel('Title:').fill('Tide Tables');
    await page.getByLabel('Author:').selectOption({ label: 'Author G' });
    await page.locator('input[name=_save]').click();
    await page.waitForSelector('.messagelist .success');
  },
  'django: put off a due date by a month in the calendar': async (page, url, user) => {
    await logIn(page, `${url}library/book/17/change/`, user);
    const day = Number((await page.locator('#id_due').inputValue()).slice(-2));
    await page.locator('#calendarlink0').click();
    await page.locator('.calendarnav-next').click();
    await page.locator('#calendarin0').getByText(String(day), { exact: true }).click();
    await page.locator('#id_title').press('Enter');
    await page.waitForURL(/\/book\/$/);
  },
  'django: lend the longest of 300 books': async (page, url, user) => {
    await logIn(page, `${url}library/book/`, user);
    const books = await page.$$eval('#result_list tbody tr', rows =>
      rows.map(row => ({
        title: row.querySelector('th').innerText,
        pages: +row.querySelector('.field-pages').innerText,
      })),
    );
    const [{ title }] = books.sort((a, b) => b.pages - a.pages);
    await page.locator('tr', { hasText: title }).getByRole('checkbox').check();
    await page.selectOption('select[name=action]', { label: 'Lend selected books' });
    await page.getByRole('button', { name: 'Go' }).click();
    await page.getByText('Books lent').waitFor();
  },
  'django: search for a book and delete it': async (page, url, user) => {
    await logIn(page, `${url}library/book/`, user);
    await page.locator('#searchbar').fill('248');
    await page.keyboard.press('Enter');
    await page.waitForLoadState('networkidle');
    await page.click('a:has-text("Volume 248")');
    await page.getByRole('link', { name: 'Delete' }).click();
    await page.getByRole('button', { name: /yes/i }).click();
    await page.waitForSelector('text=deleted successfully', { timeout: 10_000 });
  },
  'react: add an order with a select and a date picker': async (page, url) => {
    await page.goto(url, { waitUntil: 'networkidle' });
    await page.getByRole('combobox', { name: 'Product' }).click();
    await page.getByRole('option', { name: 'Rivets' }).click();
    await page.getByRole('spinbutton', { name: 'Quantity' }).fill('64');
    await page.getByRole('button', { name: /choose date/i }).click();
    await page.getByRole('button', { name: 'Next month' }).click();
    await page.getByRole('gridcell', { name: '31', exact: true }).waitFor({ state: 'detached' });
    await page.getByRole('gridcell', { name: '18', exact: true }).click();
    await page.getByRole('button', { name: 'Add order' }).click();
    await page.getByText('Added order').waitFor();
  },
  'react: sort the data grid, and double the smallest order': async (page, url) => {
    await page.goto(url);
    await page.getByRole('columnheader', { name: 'Quantity' }).click();
    await page.waitForSelector('[aria-sort=ascending]');
    const cell = page.locator('[data-rowindex="0"] [data-field=quantity]');
    const quantity = parseInt(await cell.innerText());
    await cell.dblclick();
    await cell.locator('input').fill(`${quantity * 2}`);
    await cell.locator('input').press('Enter');
    await page.getByText(/Saved order/).waitFor();
  },
  'react: search the data grid, and delete from its second page': async (page, url) => {
    await page.goto(url);
    await page.getByRole('button', { name: 'Search' }).click();
    await page.getByPlaceholder('Search…').fill('Hinges');
    await page.getByText('of 30').waitFor();
    const next = page.getByLabel('Go to next page');
    while (!(await next.isDisabled())) await next.click();
    await page.getByRole('checkbox', { name: 'Select row' }).first().check();
    await page.getByRole('button', { name: 'Delete selected' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await page.getByText(/Deleted order/).waitFor();
  },
  'streamlit: set a number and a radio button': async (page, url) => {
    await page.goto(url);
    const seats = page.getByRole('spinbutton', { name: 'Seats' });
    await seats.waitFor({ timeout: 60_000 });
    await seats.fill('13');
    await seats.press('Enter');
    await page.getByText('for 13 x Basic').waitFor();
    await page.getByText('Business', { exact: true }).click();
    await page.getByText('for 13 x Business').waitFor();
    return total(page);
  },
  'streamlit: choose from a select and tick a checkbox': async (page, url) => {
    await page.goto(url);
    await page.getByRole('combobox', { name: /Region/ }).click({ timeout: 60_000 });
    await page.getByRole('option', { name: 'West' }).click();
    await page.getByText('Priority support').click();
    await page.waitForFunction(() => /West.*with support/.test(globalThis.document.body.innerText));
    return total(page);
  },
  'streamlit: move a slider': async (page, url) => {
    await page.goto(url);
    await page.waitForSelector('text=Total:', { timeout: 60_000 });
    await page.getByRole('slider').focus();
    await page.keyboard.press('Home');
    for (let months = 1; months < 9; months++) await page.keyboard.press('ArrowRight');
    await page.getByText('North, 9 mo').waitFor();
    return total(page);
  },
};

const NAMES = ['django', 'react', 'streamlit'];
const apps = await startApplications(NAMES);
const tasks = (await Promise.all(NAMES.map(loadTasks))).flat();
let browser;
before(async () => (browser = await chromium.launch({ executablePath: BROWSER })));
after(() => browser.close());

async function inSandbox(code) {
  const { raw } = await withAgent('lean', [], agent => agent.call('browser_script', { code }));
  return Number(/### Result\n(.*)/.exec(raw)[1]);
}

async function inPlaywright(code, origin) {
  const page = await browser.newPage({ locale: 'en-US', timezoneId: 'UTC' });
  await page.route(
    url => url.origin !== origin,
    route => route.abort(),
  );
  return (0, eval)(code)(page).finally(() => page.close());
}

for (const { name, appName, judge } of tasks) {
  for (const run of [inSandbox, inPlaywright]) {
    test(`${name} (${run.name})`, async () => {
      const app = apps[appName];
      await app.reset();
      const state = await app.state();
      const given = [app.url, app.credentials ?? {}].map(value => JSON.stringify(value));
      const code = `page => { const logIn = ${logIn}, total = ${total}; return (${SCRIPTS[name]})(page, ${given}) }`;
      const found = await run(code, app.origin);
      await eventually(async () => judge(await app.state(), state, found));
    });
  }
}
