// Exported flows, run by Playwright's own test runner.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { BROWSER, MODULES } from '../../support/programs.mjs';
import { slowTest } from '../../support/tier.mjs';
import { FIELD, button, post, useShop } from './lib/shop.mjs';

const server = useShop();

/** Exports the flow, and gives what the test has printed if it fails. */
async function failureOfExport(env) {
  const source = await server.world.cli('flow', 'export', 'f');
  server.write('f.spec.js', source.replace('@playwright/test', 'playwright/test'));
  const config = { expect: { timeout: 1500 }, use: { launchOptions: { executablePath: BROWSER } } };
  server.write('playwright.config.js', `module.exports = ${JSON.stringify(config)}`);
  const options = { cwd: server.world.workspace, env: { ...server.world.env, ...env } };
  return promisify(execFile)(process.execPath, [path.join(MODULES, 'playwright/cli.js'), 'test'], options).then(
    () => undefined,
    error => error.stdout + error.stderr,
  );
}

test('an export passes, with its dialog, its popup and its form', async () => {
  const shop = await server.shop('--caps', 'testing');
  server.pages['/start'] = `<button onclick="confirm('Sure?') && window.open('/form')">Begin</button>`;
  await shop.open('/start');
  await shop.do('click', { target: shop.agent.ref('button') });
  await shop.do('handle_dialog', { accept: true });
  await shop.do('tabs', { action: 'select', index: 1 });
  await shop.do('fill_form', { fields: [{ name: 'c', target: 'input', type: 'textbox', value: "O'Neil" }] });
  await shop.do('press_key', { key: 'Enter' });
  await shop.do('verify_text_visible', { text: 'Order placed' });
  await shop.save({ customer: "O'Neil" });
  assert.deepEqual([await failureOfExport(), server.ordered()], [undefined, ["O'Neil"]]);
});

slowTest('an export fails where the flow would stop', async () => {
  const shop = await server.shop();
  const page = `${FIELD}${button(`${post()}.then(it => it.text()).then(it => out.innerHTML = it)`)}<p id=out>`;
  server.answer = () => [200, ''];
  await shop.record(page);
  assert.equal(await failureOfExport(), undefined);
  server.answer = () => [500, ''];
  assert.match(await failureOfExport(), /"500"/);
  server.answer = () => [200, 'Quota reached'];
  assert.match(await failureOfExport(), /quotareached/);
  server.pages['/form'] = page.replace('<input', '<input maxlength=3');
  assert.match(await failureOfExport(), /toHaveValue/);
});

slowTest('an export opens a URL with no scheme, reads a password from the environment, and tells / from other paths', async () => {
  const shop = await server.shop();
  Object.assign(server.pages, { '/': '<p>Home', '/two-factor': '<p>Home' });
  server.pages['/form'] = '<form method=post action=/orders><input type=password name=customer></form>';
  server.answer = () => [302, '', { location: '/' }];
  await shop.do('navigate', { url: `localhost:${server.site.port}/form` });
  await shop.do('type', { target: 'input', text: 'tulip-Field-77x', submit: true });
  await shop.save();
  assert.deepEqual([await failureOfExport({ password: 'other' }), server.ordered()], [undefined, ['other']]);
  server.answer = () => [302, '', { location: '/two-factor' }];
  assert.match(await failureOfExport({ password: 'other' }), /toHaveURL/);
});

slowTest('an export runs a script with its parameters', async () => {
  const shop = await server.shop('--lean');
  await shop.open();
  await shop.do('script', { code: "await page.fill('input', params.who ?? 'Ash');\nawait page.click('button') // Send" });
  await shop.save({ who: 'Birch' });
  assert.deepEqual([await failureOfExport(), server.ordered()], [undefined, ['Birch']]);
});
