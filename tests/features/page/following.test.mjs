// A large page is read again only where it is stale. Whatever happens to it, that gives the lines of a fresh reading.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { seedCount } from '../../support/tier.mjs';
import { startBeside } from './lib/beside.mjs';
import { dice, randomPage } from './lib/random.mjs';

const SEEDS = seedCount(20);
const STEPS = 40;
const SHEET = `<style>.off .a, .b:has(> .off), :checked + span, [data-off] > p { display: none } .dim { visibility: hidden }
  .off + * > b { visibility: visible } .tag li::before { content: "Tag" }</style>`;
const RULES = [
  'em { display: none }',
  '.a > * { visibility: hidden }',
  'h2::after { content: "New" }',
  '#x { display: none }',
  '[title] { display: none }',
  '.dim > * { visibility: visible }',
  '.tag { & > * { display: none } }',
  '@scope (.off) { span { display: none } }',
  '@media screen { .off ~ p, .b > em { display: none } }',
];
const ATTRIBUTES = [
  ['class', 'off'],
  ['class', 'dim'],
  ['class', 'tag'],
  ['class', ''],
  ['data-off', ''],
  ['hidden', ''],
  ['open', ''],
  ['disabled', ''],
  ['aria-label', 'Renamed'],
  ['role', 'button'],
  ['style', 'display:none'],
  ['style', 'cursor:pointer'],
  ['style', ''],
  ['slot', 'n'],
];

let html;
let beside;
const servePage = (_, response) =>
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(`<!doctype html>${html}`);
before(async () => (beside = await startBeside({ '/random': servePage })));
after(() => beside.close());

/* global ours, everyElement */

/** Runs in the page. Gives the first lines in which the two readings differ. */
async function changeAndCompare({ kind, one, other, rule, attribute: [name, value] }) {
  window.forgeInspect = ours;
  const { readElement, readPage } = await import('/view/follow/page.js');
  const { patchFor } = await import('/view/follow/patch.js');
  const elements = everyElement().filter(
    element => element.localName !== 'style' && !element.closest('head, #spacer') && !element.matches('html, body'),
  );
  const [element, second] = [one, other].map(number => elements[number % elements.length]);
  const inputs = elements.filter(input => input.matches('input:not([type=file]), textarea'));
  const input = inputs[one % inputs.length];
  const changes = {
    none() {},
    attribute: () =>
      element.getAttribute(name) === value ? element.removeAttribute(name) : element.setAttribute(name, value),
    above: () => element.closest('body > div')?.setAttribute(name, value),
    text: () => element.append('More'),
    edit: () => element.firstChild instanceof Text && (element.firstChild.data = 'Edited'),
    remove: () => element.querySelectorAll('*').length < 30 && element.remove(),
    move: () =>
      second.matches('div, p, li, span') &&
      !second.shadowRoot &&
      !element.querySelector('*') &&
      !element.shadowRoot &&
      element !== second &&
      second.prepend(element),
    value: () => Object.assign(input, { value: '5', checked: !input.checked }),
    rule: () => document.styleSheets[0].insertRule(rule),
  };
  changes[kind]();
  const listed = top => JSON.stringify(patchFor(undefined, top), null, 1).split('\n');
  const kept = listed(readPage());
  const fresh = listed(readElement(document.body));
  const at = kept.findIndex((line, index) => line !== fresh[index]);
  return at < 0
    ? null
    : {
        element: element.outerHTML.slice(0, 200),
        kept: kept.slice(at - 6, at + 6).join(''),
        fresh: fresh.slice(at - 6, at + 6).join(''),
      };
}

test('seeded changes below the screen', async () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const { below, pick } = dice(seed);
    // Ids are unique, as they are on real pages. Sizes are not followed below the screen, so none is zero.
    const part = number =>
      randomPage(seed * 200 + number * 2 + (seed % 2)).replace(
        / (id|for|aria-labelledby)="([\w-]+)"/g,
        ` $1="$2${number >> 1}"`,
      );
    const parts = Array.from(
      { length: 12 },
      (_, group) => `<div>${Array.from({ length: 6 }, (_, index) => part(group * 6 + index)).join('')}</div>`,
    );
    html = `${SHEET}<div id=spacer style="height:3000px">${'<i></i>'.repeat(1100)}</div>${parts.join('')}`;
    const page = await beside.open('/random');
    for (let step = 0; step < STEPS; step++) {
      const kind = step
        ? pick(['attribute', 'attribute', 'above', 'text', 'edit', 'remove', 'move', 'value', 'rule'])
        : 'none';
      const change = { kind, one: below(1e6), other: below(1e6), rule: pick(RULES), attribute: pick(ATTRIBUTES) };
      assert.equal(
        await page.evaluate(changeAndCompare, change),
        null,
        `seed ${seed}, step ${step}: ${JSON.stringify(change)}`,
      );
    }
  }
});
