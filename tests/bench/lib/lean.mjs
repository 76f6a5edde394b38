// What `--lean` costs: the tokens of a first look beside agent-browser's, and a click on a large page.
import assert from 'node:assert/strict';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { SUBJECT, UPSTREAM } from '../../upstream/lib/programs.mjs';
import { withWorld } from '../../upstream/lib/world.mjs';
import { ADAPTERS, installPeers } from './adapters.mjs';
import { ROUNDS, Samples, afterPause, range, report } from './measure.mjs';
import { TODO_APP } from './pages.mjs';

const WINDOW = ['--isolated', '--viewport-size', '1280x720'];
const MOST_TOKENS = 2000;
const MOST_GROWTH = 3;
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

/** With no snapshot after it, a click costs what Chromium takes to deliver it and to draw its effect. */
const CLICKERS = { '`--lean`': ['--lean'], 'no snapshot at all': ['--snapshot-mode', 'none'] };

async function clicks(site) {
  const samples = new Samples();
  for (const _ of range(ROUNDS)) {
    for (const [row, flags] of Object.entries(CLICKERS)) {
      for (const size of SIZES) {
        await afterPause(SUBJECT, async world => {
          const agent = await world.agent(...WINDOW, ...flags);
          await agent.call('browser_navigate', { url: `${site.origin}/counter?${size}` });
          // A ref, since a selector would search the page.
          const { raw } = await agent.call('browser_snapshot', { target: '#add' });
          const target = /\[ref=(\w+)\]/.exec(raw)[1];
          for (const count of range(9)) {
            const { text } = await samples.meter(size).time(row, () => agent.call('browser_click', { target }));
            if (flags.includes('--lean')) assert.match(text, new RegExp(`Added ${count + 1}`));
          }
        });
      }
    }
  }
  const rows = Object.keys(CLICKERS).map((row, index) => {
    const [small, large] = SIZES.map(size => samples.median(row, size));
    return { cells: [row, small, large, (large / small).toFixed(1)], met: index > 0 || large <= MOST_GROWTH * small };
  });
  return report(['a click (ms)', '5,000 rows', '50,000 rows', `× (limit ${MOST_GROWTH})`], rows);
}

export async function lean(site) {
  installPeers();
  return [...(await firstLooks(site)), ...(await clicks(site))];
}
