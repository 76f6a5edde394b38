// Locators, snapshots and selectors must be Playwright's, on the fixtures and on seeded random pages.
// `SEEDS=2000` tries more pages.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import { compareLocators, startBeside } from './lib/beside.mjs';
import { randomPage } from './lib/random.mjs';

/* global ours, playwright, everyElement */

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 60) }, (_, seed) => seed);
const FIXTURES = ['fixtures/names', 'fixtures/quoting', 'fixtures/shadow', ...['awkward-targets', 'form', 'landmarks', 'selectors', 'states', 'table'].map(name => `../upstream/fixtures/${name}`)];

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
