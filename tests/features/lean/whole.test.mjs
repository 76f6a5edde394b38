// A view with its folds loses nothing of the full snapshot, keeps to its budget, and is YAML.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import yaml from 'js-yaml';
import { randomPage } from '../page/lib/random.mjs';
import { range, shownIn, table, unfold, useServer } from '../../support/server.mjs';
import { seedCount } from '../../support/tier.mjs';

const server = useServer();
const SEEDS = seedCount(24);
const CONTROL =
  /\b(?:link|button|textbox|searchbox|checkbox|radio|combobox|slider|spinbutton|switch|tab|treeitem) "[\w .-]{1,60}"(?=[^:\n]*\[ref=)/g;

const blockOf = view => /^```yaml\n([^]*)\n```$/.exec(shownIn(view))[1];

/** The page's words are few, so each gets a number, by which it is either there or lost. */
function numbered(html) {
  let count = 0;
  return html.replace(/\b(Save|save|Go|Inbox|quick|fence|lines)\b/g, word => `${word}${++count}x`);
}

async function assertWhole(chars, load, label) {
  const [plain, lean] = await Promise.all([server.agent(), server.lean('--view-chars', `${chars}`)]);
  await Promise.all([load(plain), load(lean)]);
  // A snapshot also has the options of a `<select>` that is not drawn.
  const full = blockOf(await plain.say('snapshot')).replace(/^ *- option "(?!choice).*/gm, '');
  const views = (await unfold(lean, await lean.say('snapshot'))).map(blockOf);
  for (const view of views) {
    assert.ok(view.length <= chars, `${label}: a view has ${view.length} characters`);
    assert.doesNotThrow(() => yaml.load(view), `${label}:\n${view}`);
  }
  const all = views.join('\n');
  const wanted = new Set([
    ...(full.match(CONTROL) ?? []),
    ...(full.match(/(?:Save|save|Go|Inbox|quick|fence|lines|prose|code|name|typed|choice|level)\d+x/g) ?? []),
  ]);
  const lost = [...wanted].filter(piece => !all.includes(piece));
  assert.deepEqual(
    lost.map(piece =>
      full
        .split('\n')
        .find(line => line.includes(piece))
        .trim(),
    ),
    [],
    `${label}: these are lost`,
  );
  return views;
}

test('random pages, across frames and shadow trees', async () => {
  for (const seed of range(SEEDS)) {
    const some = (first, count) =>
      range(count)
        .map(n => `<div>${randomPage(seed * 100 + first + n)}</div>`)
        .join('');
    // A snapshot has the text of a closed `<details>`, which nobody sees and a view leaves out.
    const [outer, inner] = numbered(`${some(0, 20)}\0${some(20, 5)}`)
      .replaceAll('<details', '<details open')
      .split('\0');
    server.pages['/inner'] = inner;
    await assertWhole(
      seed % 2 ? 1000 : 6000,
      agent => agent.open(`<iframe src=$OTHER/inner></iframe>${outer}`),
      `seed ${seed}`,
    );
  }
});

test('long lines, long words, deep nesting and a long table', async () => {
  const words = (name, count) =>
    range(count)
      .map(n => `${name}${n}x`)
      .join(' ');
  const page = `<p>${words('prose', 3000)}</p><pre>${words('code', 900).replaceAll(' ', '\n  ')}</pre><p>${'字'.repeat(4000)}</p>
    <button aria-label="${words('name', 100)}"></button><textarea>${words('typed', 900)}</textarea>
    <select>${range(500)
      .map(n => `<option>choice${n}x`)
      .join('')}</select>
    ${range(120)
      .map(n => `<ul><li>level${n}x`)
      .join('')}${'</ul>'.repeat(120)}${table(1500)}`;
  const views = await assertWhole(6000, agent => agent.open(page), 'awkward');
  assert.equal(views.join('').match(/字/g).length >= 4000, true);
});
