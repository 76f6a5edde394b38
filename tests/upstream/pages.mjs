// Compares the snapshots of upstream and forge-mcp over a few hundred real pages. See README.md.
import fs from 'node:fs';
import path from 'node:path';
import { difference, normalize } from './lib/normalize.mjs';
import { answerOf } from './lib/play.mjs';
import { MODULES, SUBJECT, TARGET, UPSTREAM, rustDocs } from './lib/programs.mjs';
import { serve } from './lib/site.mjs';
import { withWorld } from './lib/world.mjs';

const REPORTS = path.join(TARGET, 'page-differences');
const RUST_SECTIONS = ['book', 'cargo', 'nomicon', 'reference', 'rust-by-example', 'std'];
const PAGES_PER_RUST_SECTION = 10;
/** These need a server of their own. */
const HOSTED_TODO_APPS = /derby|firebase|meteor|socketstream/;

const filesIn = (folder, pattern) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter(file => pattern.test(file))
    .sort();

/** Each source lists its pages. An `app` goes on building itself after its load event. */
const SOURCES = {
  govuk() {
    const folder = 'govuk-frontend/dist/govuk/components';
    return filesIn(path.join(MODULES, folder), /template-.*\.html$/).map(file => ({ url: `/npm/${folder}/${file}` }));
  },
  todomvc() {
    const files = filesIn(path.join(MODULES, 'todomvc/examples'), /^[^/]+\/index\.html$/);
    return files
      .filter(file => !HOSTED_TODO_APPS.test(file))
      .map(file => ({ url: `/npm/todomvc/examples/${file}`, app: true }));
  },
  rust() {
    return RUST_SECTIONS.flatMap(section => {
      const folder = path.join(rustDocs(), section);
      // The smallest files only redirect, and the largest hold a whole book.
      const isPage = ({ size }) => size > 5000 && size < 500_000;
      const files = filesIn(folder, /\.html$/).filter(file => isPage(fs.statSync(path.join(folder, file))));
      const stride = Math.ceil(files.length / PAGES_PER_RUST_SECTION);
      return files
        .filter((_, index) => index % stride === 0)
        .map(file => ({ url: `/rust/${section}/${file}`, app: true }));
    });
  },
};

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

const pattern = new RegExp(process.argv[2] ?? '');
const pages = Object.values(SOURCES)
  .flatMap(list => list())
  .filter(({ url }) => pattern.test(url));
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
