// browser_styles.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { file, page, useDebugger } from '../../support/debugger.mjs';

const server = useDebugger();
const BUTTON = '<div class=panel><button id=save class=big>Save</button></div>';
const host = (css, html = '<button id=save part=b>Save</button>') =>
  `<x-a><template shadowrootmode=open><style>${css}</style>${html}</template></x-a>`;

async function explain(css, html, properties) {
  const { open, say } = await server.debug();
  server.pages['/site.css'] = file('text/css', css);
  await open(page(`<link rel=stylesheet href=/site.css>${html}`));
  return say('styles', { target: '#save', properties });
}

/** In each, the rule that says red wins, and the browser agrees. */
const CASCADES = {
  specificity: ['#save { color: red }\n.big { color: blue }', BUTTON, 1],
  importance: [
    'button { color: red !important }\n#save { color: blue }',
    '<button id=save style="color:green">Save</button>',
    1,
  ],
  'a later layer': ['@layer a, b;\n@layer b { button { color: red } }\n@layer a { #save { color: blue } }', BUTTON, 2],
  'no layer': ['button { color: red }\n@layer a { #save { color: blue } }', BUTTON, 1],
  'an earlier layer, when important': [
    '@layer a { button { color: red !important } }\n@layer b { #save { color: blue !important } }\n#save { color: green !important }',
    BUTTON,
    1,
  ],
  'revert-layer': ['@layer a { button { color: red } }\n#save { color: revert-layer }', BUTTON, 1],
  inheritance: [
    'body { color: blue }\n.panel { color: red }',
    '<div class=panel><p><span id=save>Save</span></div>',
    2,
  ],
  'the keyword inherit': ['.panel { color: red }\nbutton { color: inherit }', BUTTON, 1],
  'a value that is not understood': ['.big { color: red }\n#save { color: bleu }', BUTTON, 1],
  'a nested rule': ['.panel {\n  & .big { color: red } }', BUTTON, 2],
  'a part': ['x-a::part(b) { color: red }', host('#save { color: blue }'), 1],
  'inheritance into a shadow tree': ['x-a { color: red }', host(':host { color: blue }', '<i id=save>Save</i>'), 1],
};

for (const [name, [css, html, line]] of Object.entries(CASCADES)) {
  test(`the winner by ${name}`, async () => {
    const winner = RegExp(`color: rgb\\(255, 0, 0\\), from [^;]*{ color: red( !important)? } at /site.css:${line}\\b`);
    assert.match(await explain(css, html, ['color']), winner);
  });
}

test('an important rule inside a shadow tree beats one outside', async () => {
  const answer = await explain('x-a::part(b) { color: blue !important }', host('#save { color: red !important }'), [
    'color',
  ]);
  assert.match(answer, /rgb\(255, 0, 0\), from #save { color: red !important }.*; beats x-a::part\(b\)/);
});

test('shorthands, variables and logical properties count for their longhands', async () => {
  const css = ':root { --gap: 7px }\n#save { margin: var(--gap) }\n#save { margin-inline-start: 3px }';
  const answer = await explain(css, BUTTON, ['margin-top', 'margin-left', '--gap', 'z-index']);
  assert.match(answer, /margin-top: 7px, from #save { margin: var\(--gap\) } at \/site.css:2/);
  assert.match(answer, /margin-left: 3px, from #save { margin-inline-start: 3px } at \/site.css:3; beats/);
  assert.match(answer, /:root { --gap: 7px } at \/site.css:1, inherited from html/);
  assert.match(answer, /z-index: auto, and no rule sets it/);
});

const UNSEEN = {
  '.panel { display: none }':
    /Hidden by display: none: div.panel \[ref=\w+\]\n.*\.panel { display: none } at \/site.css:1/,
  '.panel { visibility: hidden }':
    /Hidden by visibility.*\n.*\.panel { visibility: hidden } at \/site.css:1, inherited/,
  '@media (width > 1px) { .panel { opacity: 0 } }':
    /Transparent: div.panel.*\n.*@media \(width > 1px\) \.panel { opacity: 0 }/,
  '.panel { height: 0; overflow: hidden }': /Clipped by 100%: div.panel.*\n.*\.panel { overflow: hidden } at/,
  '.panel { position: absolute; left: -9999px }': /outside the page: div.panel.*\n.*{ left: -9999px } at/,
  '.big { transform: scale(0) }': /no area\n.*\.big { transform: scale\(0\) } at/,
  '.big { pointer-events: none }': /Clicks go through it\n.*\.big { pointer-events: none }/,
  'h1 { position: fixed; inset: 0; margin: 0; z-index: 5 }':
    /Covered \(position: fixed, z-index: 5\): heading "Shop" \[ref=/,
  '.big { color: red }': /Nothing hides, clips or covers it/,
};

for (const [css, cause] of Object.entries(UNSEEN)) {
  test(`it explains ${css}`, async () => assert.match(await explain(css, BUTTON), cause));
}

test('places count in the document for a style element, and in the source for a mapped sheet', async () => {
  assert.match(await explain('', `\n\n<style>\n.big { color: red }</style>${BUTTON}`), /{ color: red } at \/page:4\b/);
  const css = '.big{color:red}\n/*# sourceMappingURL=site.css.map */';
  server.pages['/site.css.map'] = file(
    'text/plain',
    JSON.stringify({ version: 3, sources: ['src/_buttons.scss'], names: [], mappings: 'AAWA' }),
  );
  assert.match(await explain(css, BUTTON), /{ color: red } at \/src\/_buttons.scss:12\b/);
  server.pages['/site.css.map'] = file('text/plain', 'nothing');
  assert.match(await explain(css, BUTTON), /at \/site.css:1\b[^]*cannot be read.*\n.*\/site.css: it is no source map/);
});

test('it works in a frame of another site, and names a wrong property', async () => {
  const { open, say, refused } = await server.debug();
  server.pages['/inner'] = `<style>.panel { opacity: 0 }</style>${BUTTON}`;
  await open(page(`<iframe src=${server.site.other}/inner></iframe>`));
  const target = "frameLocator('iframe').locator('#save')";
  assert.match(await say('styles', { target }), /\.panel { opacity: 0 } at .*\/inner:1/);
  assert.match(await refused('styles', { target, properties: ['colour'] }), /"colour" is no CSS property/);
});
