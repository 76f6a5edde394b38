// The planted faults of the React application are each found in one call, and none once it is mended.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { startApplications } from './lib/applications.mjs';
import { call } from '../support/server.mjs';
import { useDebugger } from '../support/debugger.mjs';

const server = useDebugger();
const lineOf = (file, text) =>
  fs
    .readFileSync(new URL(`./react/src/planted/${file}`, import.meta.url), 'utf8')
    .split('\n')
    .findIndex(line => line.includes(text)) + 1;

test('five faults are found at their place, and none once mended', async () => {
  const { react } = await startApplications(['react']);
  const { say, evaluate } = await server.debug('--timeout-navigation', '120000');
  async function examine(query) {
    await say('navigate', { url: `${react.origin}/planted.html${query}` });
    await say('wait_for', { text: 'Prices exclude tax' });
    await say('wait_for', { text: 'No. 1' });
    return {
      load: await say('profile'),
      click: await say('profile', { calls: [call('click', { target: 'text=Rank' })] }),
      audit: await say('audit'),
      styles: await say('styles', { target: '#export' }),
    };
  }

  const found = await examine('');
  const source = text => `/src/planted/Report.jsx:${lineOf('Report.jsx', text)}\\b`;
  assert.match(found.click, RegExp(`ms rankOrders at ${source('function rankOrders')}, called by Report`));
  assert.match(found.load, RegExp(`GET /src/stock.json => 404.*from ${source('return fetch')}`));
  assert.match(
    found.styles,
    RegExp(`\\.draft \\.actions { display: none } at .*report.css:${lineOf('report.css', '.draft')}\\b`),
  );
  for (const [rule, text] of [
    ['color-contrast', 'Prices exclude tax'],
    ['overflow', 'Totals by month'],
  ]) {
    const [, target] = RegExp(`- ${rule} .*\\n.*?\\[ref=(\\w+)\\]`).exec(found.audit) ?? assert.fail(found.audit);
    assert.equal(await evaluate('element => element.textContent', { target }), text);
  }

  const mended = await examine('?mended');
  assert.doesNotMatch(mended.click, /rankOrders/);
  assert.doesNotMatch(mended.load, /Failed requests/);
  assert.match(mended.audit, /No faults found/);
  assert.match(mended.styles, /Nothing hides/);
});

test("Gitea's logo and avatars are no difference from themselves", async () => {
  const { gitea } = await startApplications(['gitea']);
  const { say } = await server.debug();
  for (const [index, path] of ['/', '/ada/shop', '/ada/shop/issues'].entries()) {
    await say('navigate', { url: gitea.origin + path });
    assert.match(await say('compare', { baseline: `gitea-${index}.png` }), /Wrote the baseline/);
    assert.match(await say('compare', { baseline: `gitea-${index}.png` }), /No differences/);
  }
});
