// The fleet's unit tests of views read recordings of what the in-page script sends. This checks that it still sends
// that. Run it with UPDATE_RECORDINGS=1 to record them again.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { startBeside } from './lib/beside.mjs';

const FOLDER = new URL('../../../crates/browser-fleet/src/view/tests/pages/', import.meta.url);
const NAMES = fs.readdirSync(FOLDER).filter(name => name.endsWith('.html'));

const beside = await startBeside(Object.fromEntries(NAMES.map(name => [`/${name}`, fs.readFileSync(new URL(name, FOLDER), 'utf8')])));
after(() => beside.close());

/** Loads a page, and looks at it before and after `change`, which names a function in its global `changes`. */
async function looksAround(name, change) {
  const page = await beside.open(`/${name}`);
  const looks = await page.evaluate(async change => {
    window.forgeInspect = window.ours;
    const { api } = await import('/view/index.js');
    const first = api.look({ purpose: 'answer' });
    window.changes[change]?.();
    return { first, second: api.look({ ...first, purpose: 'answer' }), changes: Object.keys(window.changes) };
  }, change);
  const stored = look => ({ ...look, document: name, patch: JSON.parse(look.patch) });
  return { ...looks, first: stored(looks.first), second: stored(looks.second) };
}

for (const name of NAMES) {
  test(`the recording of ${name} has the lines that the page sends`, async () => {
    const { first, changes } = await looksAround(name);
    const looks = [['load', first]];
    for (const change of changes) looks.push([change, (await looksAround(name, change)).second]);
    const file = new URL(name.replace('.html', '.json'), FOLDER);
    if (process.env.UPDATE_RECORDINGS)
      fs.writeFileSync(file, `{\n${looks.map(([key, look]) => `"${key}": ${JSON.stringify(look)}`).join(',\n')}\n}\n`);
    // Which lines are on the screen depends on the machine's fonts.
    const patches = all => all.map(([key, look]) => [key, look.patch]);
    assert.deepEqual(patches(looks), patches(Object.entries(JSON.parse(fs.readFileSync(file, 'utf8')))));
  });
}
