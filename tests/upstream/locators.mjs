// Compares the locator that we choose with Playwright's, element by element, over the real pages. See README.md.
import { compareLocators, startBeside } from '../features/page/lib/beside.mjs';
import { realPages } from './lib/real-pages.mjs';
import { fixture } from './lib/steps.mjs';

/** Playwright searches the whole page several times for each element, so a large page is sampled. */
const MOST_ELEMENTS = Number(process.env.ELEMENTS ?? 150);

const pattern = new RegExp(process.argv[2] ?? '');
// Polymer's polyfill replaces the DOM's methods in the page's own world, which is where both sides run here.
const pages = [...realPages(pattern).filter(({ url }) => !url.includes('/polymer/')), ...(pattern.test('/swagger') ? [{ url: '/swagger', app: true }] : [])];
const beside = await startBeside({ '/swagger': fixture('swagger') });
let total = 0;
let wrong = 0;
for (const { url, app } of pages) {
  const { compared, differing } = await compareLocators(await beside.open(url, app ? 500 : 0), MOST_ELEMENTS);
  total += compared;
  wrong += differing.length;
  for (const { upstream, ours } of differing) console.log(`${url}\n    upstream: ${upstream}\n    ours:     ${ours}`);
}
await beside.close();
console.log(`${total - wrong} of ${total} locators on ${pages.length} pages are the same`);
process.exit(wrong || !total ? 1 : 0);
