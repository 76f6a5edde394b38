// Collects a table over 50 pages with one snippet: as a script, as upstream's Playwright code, and over bare CDP.
import assert from 'node:assert/strict';
import { ROUNDS, Samples, range, report } from '../../support/measure.mjs';
import { SUBJECT, UPSTREAM } from '../../support/programs.mjs';
import { serve } from '../../support/site.mjs';
import { withWorld } from '../../support/world.mjs';
import { barePager } from './floor.mjs';

const [PAGES, ROWS, TARGET] = [50, 20, 2.5];
const ROW = `${(PAGES * ROWS).toLocaleString('en')} records from ${PAGES} pages (ms)`;

function listing(request, response) {
  const page = Number(request.url.split('=')[1] ?? 0);
  const rows = range(ROWS).map(row => `<tr><td><a href=#>Part ${page * ROWS + row}</a><td class=stock>${row}`);
  const next = page + 1 < PAGES ? `<a id=next href="?page=${page + 1}">Next</a>` : '';
  response.writeHead(200, { 'content-type': 'text/html' }).end(`<!doctype html><table>${rows.join('')}</table>${next}`);
}

const snippet = url => `async page => {
  await page.goto('${url}');
  const parts = [];
  for (;;) {
    for (const row of await page.locator('tr').all()) parts.push([await row.getByRole('link').innerText(), await row.locator('.stock').innerText()]);
    const next = page.getByRole('link', { name: 'Next' });
    if (!(await next.count())) return new Set(parts.map(([name]) => name)).size;
    await next.click();
    await page.waitForLoadState();
  }
}`;

const asTool = (server, tool, flags) => (url, time) =>
  withWorld(server, async world => {
    const agent = await world.agent('--isolated', ...flags);
    await agent.call('browser_navigate', { url });
    const { raw } = await time(ROW, () => agent.call(tool, { code: snippet(url) }));
    assert.match(raw, new RegExp(`### Result\n${PAGES * ROWS}\\b`));
  });

const WAYS = {
  forge: asTool(SUBJECT, 'browser_script', ['--lean']),
  upstream: asTool(UPSTREAM, 'browser_run_code_unsafe', []),
  floor: (url, time) =>
    withWorld(SUBJECT, async world => {
      const collect = await barePager(world, url);
      assert.equal((await time(ROW, () => collect('td', '#next'))).length, PAGES * ROWS * 2);
    }),
};

export async function script() {
  const site = await serve({ '/parts': listing });
  const samples = new Samples();
  for (const _ of range(ROUNDS)) {
    for (const [way, collect] of Object.entries(WAYS)) await collect(`${site.origin}/parts`, samples.meter(way).time);
  }
  site.close();
  const [ours, theirs, floor] = Object.keys(WAYS).map(way => samples.median(ROW, way));
  return report(
    [`median of ${ROUNDS} rounds`, 'script', 'upstream', 'floor', '× upstream (target)'],
    [{ cells: [ROW, ours, theirs, floor, `${(theirs / ours).toFixed(1)} (${TARGET})`], met: theirs / ours >= TARGET }],
  );
}
