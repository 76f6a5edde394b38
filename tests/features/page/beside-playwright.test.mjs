// Locators, snapshots and selectors must be Playwright's, on the fixtures and on seeded random pages.
// `SEEDS=2000` tries more pages.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import { compareLocators, startBeside } from './lib/beside.mjs';
import { randomPage, randomSelectors } from './lib/random.mjs';

/* global ours, playwright, everyElement */

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 60) }, (_, seed) => seed);
const FIXTURES = ['fixtures/names', 'fixtures/quoting', 'fixtures/shadow', ...['awkward-targets', 'form', 'landmarks', 'selectors', 'states', 'table'].map(name => `../../upstream/fixtures/${name}`)];

let beside;
before(async () => {
  const pages = FIXTURES.map((name, index) => [`/${index}`, fs.readFileSync(new URL(`${name}.html`, import.meta.url), 'utf8')]);
  beside = await startBeside({ '/': '<body>', ...Object.fromEntries(pages) });
});
after(() => beside?.close());

/** Calls `check` with each random page in turn. */
async function onRandomPages(seeds, check) {
  const page = await beside.open('/');
  for (const seed of seeds) {
    await page.evaluate(html => document.body.setHTMLUnsafe(html), randomPage(seed));
    await check(page, seed);
  }
}

test("every element of the fixtures gets Playwright's locator", async () => {
  for (const [index, name] of FIXTURES.entries()) {
    const { compared, differing } = await compareLocators(await beside.open(`/${index}`));
    assert.ok(compared > 5, name);
    assert.deepEqual(differing, [], name);
  }
});

test("every element of a random page gets Playwright's locator", () => onRandomPages(SEEDS, async (page, seed) => {
  const { compared, differing } = await compareLocators(page);
  assert.ok(compared > 0);
  assert.deepEqual(differing, [], `seed ${seed}`);
}));

test('a locator is written as Playwright writes it, in each language', () => onRandomPages(SEEDS.slice(0, SEEDS.length / 4), async (page, seed) => {
  const [own, upstream] = await page.evaluate(() => {
    const inEach = write => everyElement().flatMap(element => ['javascript', 'python', 'java', 'csharp'].map(language => write(element, language)));
    return [inEach((element, language) => ours.word({ selector: ours.generateFor(element), language }).code), inEach(playwright.generateLocator)];
  });
  assert.deepEqual(own, upstream, `seed ${seed}`);
}));

test("a random page gets Playwright's snapshot, at any depth", () => onRandomPages(SEEDS, async (page, seed) => {
  const snapshots = await page.evaluate(depth => {
    // Chromium measures the text of a closed `details` only from the second time that it is asked.
    playwright.ariaSnapshot(document.body, { mode: 'ai' });
    return [ours.snapshot({ depth }).text, playwright.ariaSnapshot(document.body, { mode: 'ai', depth })];
  }, seed % 4);
  const [own, upstream] = snapshots.map(text => text.replace(/\[ref=\w+\]/g, '[ref]'));
  assert.equal(own, upstream, `seed ${seed}`);
}));

test('a random selector matches the same elements as in Playwright, in the same order', async () => {
  let matched = 0;
  await onRandomPages(SEEDS, async (page, seed) => {
    const results = await page.evaluate(selectors => {
      const all = everyElement();
      const ownMatches = selector => Array.from({ length: ours.count({ selector }) }, (_, nth) => ours.element({ selector: `${selector} >> nth=${nth}` }));
      return selectors.map(selector => [selector, ...[ownMatches, playwright.$$].map(find => find(selector).map(element => all.indexOf(element)))]);
    }, randomSelectors(seed, 30));
    for (const [selector, own, upstream] of results) {
      assert.deepEqual(own, upstream, `seed ${seed}: ${selector}`);
      matched += Math.sign(own.length);
    }
  });
  assert.ok(matched > SEEDS.length, 'too few selectors match anything');
});
