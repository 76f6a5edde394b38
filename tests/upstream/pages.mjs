// Compares the snapshots of upstream and forge-mcp over a few hundred real pages. See README.md.
import fs from 'node:fs';
import path from 'node:path';
import { difference, normalize } from '../support/normalize.mjs';
import { answerOf } from './lib/play.mjs';
import { SUBJECT, TARGET, UPSTREAM } from '../support/programs.mjs';
import { realPages } from './lib/real-pages.mjs';
import { serve } from '../support/site.mjs';
import { withWorld } from '../support/world.mjs';

const REPORTS = path.join(TARGET, 'page-differences');

/** Visits every page with one server process, in a new tab each so that refs start afresh. */
function visitAll(server, pages, site) {
  return withWorld(server, async world => {
    const agent = await world.agent('--isolated');
    await agent.call('browser_navigate', { url: 'about:blank' });
    const texts = [];
    for (const { url, app } of pages) {
      await agent.try('browser_tabs', { action: 'new' });
      let result = await agent.try('browser_navigate', { url: site.origin + url });
      if (app && !result.isError) result = await agent.try('browser_wait_for', { time: 1 });
      texts.push(normalize(answerOf(result, site, world), { app }));
      await agent.try('browser_tabs', { action: 'close' });
    }
    return texts;
  });
}

const pages = realPages(new RegExp(process.argv[2] ?? ''));
const site = await serve();
const expected = await visitAll(UPSTREAM, pages, site);
const actual = await visitAll(SUBJECT, pages, site);
site.close();

fs.rmSync(REPORTS, { recursive: true, force: true });
fs.mkdirSync(REPORTS, { recursive: true });
let differing = 0;
for (const [index, { url }] of pages.entries()) {
  const found = difference(expected[index], actual[index]);
  if (!found) continue;
  differing++;
  console.log(`${url}\n${found.replace(/^/gm, '    ')}`);
  const report = path.join(REPORTS, url.slice(1).replaceAll('/', '_'));
  fs.writeFileSync(`${report}.upstream`, expected[index]);
  fs.writeFileSync(`${report}.subject`, actual[index]);
}
console.log(`${pages.length - differing} of ${pages.length} pages are the same`);
if (differing) console.log(`Both answers for the others are in ${path.relative('.', REPORTS)}`);
process.exit(differing || !pages.length ? 1 : 0);
