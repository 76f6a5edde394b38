// Locators, snapshots and selectors must be Playwright's, on the fixtures and on seeded random pages.
// `SEEDS=2000` tries more pages.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import { seedCount } from '../../support/tier.mjs';
import { compareLocators, startBeside } from './lib/beside.mjs';
import { randomPage, randomSelectors } from './lib/random.mjs';

/* global ours, playwright, everyElement */

const SEEDS = Array.from({ length: seedCount(60) }, (_, seed) => seed);
const FIXTURES = ['fixtures/names', 'fixtures/quoting', 'fixtures/shadow', ...['awkward-targets', 'form', 'landmarks', 'selectors', 'states', 'table'].map(name => `../../upstream/fixtures/${name}`)];

let beside;
before(async () => {
  const pages = FIXTURES.map((name, index) => [`/${index}`, fs.readFileSync(new URL(`${name}.html`, import.meta.url), 'utf8')]);
  const controls = fs.readFileSync(new URL('fixtures/controls.html', import.meta.url), 'utf8');
  beside = await startBeside({ '/': '<body>', '/controls': controls, ...Object.fromEntries(pages) });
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

test('an error shows an element as Playwright does', async () => {
  const page = await beside.open('/controls');
  const count = await page.locator('body *').count();
  const previews = message => message.match(/(?<=^ +\d+\) ).*(?= aka )/gm);
  for (let nth = 1; nth <= count; nth++) {
    const selector = `html, :nth-match(body *, ${nth})`;
    const [own, upstream] = await Promise.all([
      page.evaluate(selector => ours.focus({ selector }), selector),
      page.locator(selector).focus(),
    ].map(failing => failing.catch(error => previews(error.message))));
    assert.equal(own.length, 2);
    assert.deepEqual(own, upstream);
  }
});

test('filling and choosing end as in Playwright', async () => {
  const page = await beside.open('/controls');
  const [markup, count] = await page.evaluate(() => [document.body.innerHTML, document.querySelectorAll('[data-try]').length]);
  /** The error of an action on fresh controls, and the values and the focus that it leaves. */
  const outcome = async act => {
    await page.evaluate(markup => document.body.setHTMLUnsafe(markup), markup);
    const error = await act().then(answer => answer?.wait, error => error.message.match(/(?<=Error: )(?!.*Error: ).*/)?.[0] ?? error.message);
    const state = await page.evaluate(() => everyElement().map(it => [it.selected ?? it.value ?? it.innerText, it === document.activeElement]));
    return { error, state };
  };
  const check = async (selector, label, ownAction, upstreamAction) => {
    const own = await outcome(ownAction);
    // Playwright names what it waits for only in the log of its timeout.
    const waits = ['readOnly', 'optionDisabled', 'optionMissing'].includes(own.error);
    const upstream = await outcome(() => upstreamAction(page.locator(selector), { timeout: waits ? 1000 : 30_000 }));
    if (waits) assert.match(upstream.error, /Timeout/, label);
    else assert.equal(own.error, upstream.error, label);
    assert.deepEqual(own.state, upstream.state, label);
  };
  const targets = Array.from({ length: count }, (_, nth) => `[data-try] >> nth=${nth}`);
  for (const selector of targets) {
    for (const value of ['7', ' #AABBCC ', '2024-02-29']) {
      const fill = async () => {
        const answer = await page.evaluate(options => ours.fill(options), { selector, value });
        return answer.fill === 'insert' ? page.keyboard.insertText(value) : answer;
      };
      await check(selector, `${selector}: ${value}`, fill, (locator, options) => locator.fill(value, options));
    }
  }
  for (const selector of targets.slice(-3)) {
    for (const values of [['7'], ['Go on', 'Seven'], ['7', 'absent'], ['Off'], []]) {
      const select = () => page.evaluate(options => ours.select(options), { selector, values });
      await check(selector, `${selector}: ${values}`, select, (locator, options) => locator.selectOption(values, options));
    }
  }
});
