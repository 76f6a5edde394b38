// A recorded page is changed at random. SEEDS says how many changes of each kind are tried.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { range } from '../../support/server.mjs';
import { seedCount } from '../../support/tier.mjs';
import { COSMETIC, MISLEADING, USED, find, html, page, seeded } from './lib/redesign.mjs';
import { useShop } from './lib/shop.mjs';

const SEEDS = seedCount(40);
const server = useShop();

async function record() {
  const shop = await server.shop();
  const { source, selectorOf } = html(page());
  server.pages['/form'] = source;
  await shop.open();
  for (const truth of USED)
    await shop.do(truth.endsWith('city') ? 'type' : 'click', {
      target: selectorOf(truth),
      ...(truth.endsWith('city') && { text: 'Oslo' }),
    });
  await shop.save();
  return shop;
}

function restyle(tree, random, count) {
  const names = range(count).map(() => random.pick(Object.keys(COSMETIC)));
  for (const name of new Set(names)) COSMETIC[name](tree, random);
  return names;
}

/** Runs the flow on a changed page. Whatever it has acted on has to be what was recorded, in that order. */
async function replay(shop, tree, label) {
  server.pages['/form'] = html(tree).source;
  const { row } = await shop.run();
  const acted = await shop.agent.evaluate('() => acted');
  assert.deepEqual(acted, USED.slice(0, row.status === 'done' ? USED.length : acted.length), label);
  return row;
}

test('at least 95% of cosmetic changes replay', async context => {
  const shop = await record();
  const stops = [];
  for (const seed of range(SEEDS)) {
    const random = seeded(seed);
    const tree = page();
    const label = `seed ${seed}: ${restyle(tree, random, 1 + (seed % 4))}`;
    const { status, reason } = await replay(shop, tree, label);
    if (status !== 'done') stops.push(`${label}: ${reason}`);
  }
  context.diagnostic([`${SEEDS - stops.length} of ${SEEDS} replayed`, ...stops].join('\n'));
  assert.ok(stops.length <= SEEDS / 20, stops.join('\n'));
});

test('no change has a wrong element acted on', async () => {
  const shop = await record();
  for (const seed of range(SEEDS)) {
    const random = seeded(1000 + seed);
    const tree = page();
    const name = Object.keys(MISLEADING)[seed % Object.keys(MISLEADING).length];
    const victim = random.pick(USED);
    MISLEADING[name](tree, find(tree, victim), random);
    await replay(shop, tree, `seed ${seed}: ${victim} ${name}, ${restyle(tree, random, seed % 3)}`);
  }
});
