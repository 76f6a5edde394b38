// What `--lean` costs: the tokens of a first look beside agent-browser's, and a click on a large page.
import assert from 'node:assert/strict';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { SUBJECT, UPSTREAM } from '../../support/programs.mjs';
import { withWorld } from '../../support/world.mjs';
import { ADAPTERS, installPeers } from './adapters.mjs';
import { bareClicker } from './floor.mjs';
import { ROUNDS, Samples, afterPause, range, report } from '../../support/measure.mjs';
import { TODO_APP } from './pages.mjs';

const WINDOW = ['--isolated', '--viewport-size', '1280x720'];
const MOST_TOKENS = 2000;
/** Ten times the rows may cost this many times as much, or else this many times what Chromium alone takes. */
const MOST_GROWTH = 3;
const MOST_OVER_FLOOR = 1.25;
const SIZES = [5000, 50_000];
const FIRST_LOOKS = {
  "Rust's `Vec`": '/rust/std/vec/struct.Vec.html',
  'a chapter of the Rust book': '/rust/book/ch04-01-what-is-ownership.html',
  'a table of 300 rows': '/rows?300',
  TodoMVC: TODO_APP,
};

/** The tokens of what `look` gives for each page. */
async function eachPage(site, look) {
  const counts = [];
  for (const path of Object.values(FIRST_LOOKS))
    counts.push((await look(site.origin + path)).map(text => countTokens(text)));
  return counts;
}

async function firstLooks(site) {
  const navigating = (server, ...flags) =>
    withWorld(server, async world => {
      const agent = await world.agent(...WINDOW, ...flags);
      return eachPage(site, async url => [(await agent.call('browser_navigate', { url })).text]);
    });
  const peer = ADAPTERS['agent-browser'];
  const columns = [
    await navigating(SUBJECT, '--lean'),
    await navigating(UPSTREAM),
    await withWorld(peer.server, async world => {
      const browser = await peer.connect(world);
      return eachPage(site, url => browser.open(url).then(browser.shortLooks));
    }),
  ];
  const rows = Object.keys(FIRST_LOOKS).map((name, index) => {
    const counts = columns.flatMap(column => column[index]);
    return { cells: [name, ...counts.map(count => count.toLocaleString('en-US'))], met: counts[0] <= MOST_TOKENS };
  });
  return report(
    ['first look (tokens)', '`--lean`', 'upstream', 'agent-browser `snapshot -i`', 'agent-browser `read`'],
    rows,
  );
}

/** Each opens the page, and gives a function that clicks and returns what is then shown. */
const CLICKERS = {
  async lean(world, url) {
    const agent = await world.agent(...WINDOW, '--lean');
    await agent.call('browser_navigate', { url });
    // A ref, since a selector would search the page.
    const target = agent.ref('button "Add');
    return async () => (await agent.call('browser_click', { target })).text;
  },
  async floor(world, url) {
    const click = await bareClicker(world, url);
    return () => click('#add', '#count');
  },
};

async function clicks(site) {
  const samples = new Samples();
  for (const _ of range(ROUNDS)) {
    for (const [name, open] of Object.entries(CLICKERS)) {
      for (const size of SIZES) {
        await afterPause(SUBJECT, async world => {
          const click = await open(world, `${site.origin}/counter?${size}`);
          for (const count of range(9))
            assert.match(await samples.meter(name).time(size, click), new RegExp(`Added ${count + 1}`));
        });
      }
    }
  }
  const [ours, floor] = Object.keys(CLICKERS).map(name => SIZES.map(size => samples.median(size, name)));
  const cells = (label, [small, large]) => [label, small, large, (large / small).toFixed(1)];
  const met = ours[1] <= Math.max(MOST_GROWTH * ours[0], MOST_OVER_FLOOR * floor[1]);
  return report(
    ['a click (ms)', '5,000 rows', '50,000 rows', '×'],
    [
      { cells: cells('`--lean`', ours), met },
      { cells: cells('floor', floor), met: true },
    ],
  );
}

export async function lean(site) {
  installPeers();
  return [...(await firstLooks(site)), ...(await clicks(site))];
}
