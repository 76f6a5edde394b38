// A view with its folds loses nothing that a person can see or reach, keeps to its budget, and is YAML.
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

/**
 * Runs in the page, and gives the numbered words that the browser does not draw. An intersection observer knows what is
 * clipped, and shares no code with the view.
 */
const UNSEEN_WORDS = `async () => {
  const under = root => [...root.querySelectorAll('*')].flatMap(it => [it, ...(it.shadowRoot ? under(it.shadowRoot) : [])]);
  const elements = under(document.body);
  const entries = await new Promise(done => {
    const observer = new IntersectionObserver(done, { root: document, rootMargin: '1000000px' });
    for (const element of elements) observer.observe(element);
  });
  const clipped = new Set(entries.filter(({ boundingClientRect: whole, intersectionRect: part }) => whole.width && !(part.width && part.height)).map(it => it.target));
  const isClipped = it => !!it && (getComputedStyle(it).display === 'contents' ? isClipped(it.assignedSlot ?? it.parentElement ?? it.parentNode.host) : clipped.has(it));
  const isDrawn = text => {
    const range = new Range();
    range.selectNode(text);
    return range.getClientRects().length > 0 && !isClipped(text.assignedSlot ?? text.parentElement ?? text.parentNode.host);
  };
  const texts = elements.flatMap(it => [...it.childNodes, ...(it.shadowRoot?.childNodes ?? [])]).filter(it => it instanceof Text);
  const isValue = text => text.parentElement?.closest('textarea, select, svg') && !isClipped(text.parentElement.closest('textarea, select, svg'));
  return [...texts.filter(it => !isValue(it) && !isDrawn(it)).map(it => it.data), ...elements.filter(isClipped).map(it => it.cloneNode().outerHTML)]
    .join(' ').match(/[A-Za-z]+\\d+x/g) ?? [];
}`;

async function assertWhole(chars, load, label, unseen = []) {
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
  const lost = [...wanted].filter(
    piece => !all.includes(piece) && !unseen.some(word => word.endsWith(piece) || piece.includes(word)),
  );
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
    const { open, evaluate } = await server.agent();
    const unseen = [];
    for (const html of [outer, inner]) {
      await open(html);
      unseen.push(...(await evaluate(UNSEEN_WORDS)));
    }
    const load = agent => agent.open(`<iframe src=$OTHER/inner></iframe>${outer}`);
    await assertWhole(seed % 2 ? 1000 : 6000, load, `seed ${seed}`, unseen);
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
