// Seeded random pages and selectors. Both draw on few words, so that elements resemble each other and selectors match.

/** The same seed gives the same draws. */
export function dice(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = count => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  return {
    below,
    oneIn: count => below(count) === 0,
    pick: list => list[below(list.length)],
    upTo: (most, make) => Array.from({ length: below(most + 1) }, make),
  };
}

const words = text => text.trim().split(/\s+/);

const TEXTS = ['Save', 'Save', 'save all', 'Go', 'Go', '12 new', 'Inbox 3', '7', ' ', 'a&nbsp;b', 'it\'s &quot;so&quot; &gt;&gt; \\', '&#xe001;', 'two\nlines', 'Größe 日本',
  'The quick brown fox jumps over a lazy dog', 'The quick brown fox jumps over a lazy dog, and then over the fence, and then runs away 2'];
const TAGS = words(`div div div div span span span p a a button button label ul li ol dl dt dd section header footer nav main article aside form
  h2 b em code details summary fieldset fieldset legend legend figure figcaption x-a x-b slot slot dialog output meter time`);
const LEAVES = ['<input @>', '<input @>', '<input type=checkbox @>', '<input type=radio checked @>', '<input type=submit value=Go @>', '<input type=search list=l @>',
  '<input type=number value=3 @>', '<input type=reset @>', '<input type=button @>', '<input type=date @>', '<progress @></progress>',
  '<input type=file @>', '<input type=image @>', '<input type=hidden @>', '<img width=9 height=9 @>', '<img alt="" width=9 height=9 @>', '<br>', '<hr @>',
  '<textarea @>Go</textarea>', '<select @><option @>Go<optgroup @><option selected>Save</select>', '<select multiple @><option>Go</select>',
  '<svg width=9 height=9 @><title>Go</title><a href=# @><rect width=5 height=5 /></a></svg>', '<datalist id=l><option>Go</datalist>'];
const IDS = words('one two x a1B2c3 main-part');
const ROLES = words('button link none presentation listbox option combobox textbox grid row tab group img region heading checkbox switch treeitem slider generic menu bogus');
const STYLES = words(`display:none display:contents display:contents display:block display:inline display:inline-block display:flex visibility:hidden
  visibility:visible cursor:pointer cursor:pointer pointer-events:none pointer-events:auto height:0;overflow:hidden position:absolute content-visibility:hidden`);
const ATTRIBUTES = [
  ['id', IDS], ['class', ['a', 'b', 'a b', 'c:d', 'before', 'after', 'icon', 'count', 'swap']], ['class', ['a', 'b']], ['role', ROLES], ['role', ROLES], ['style', STYLES], ['style', STYLES],
  ...words('aria-label title placeholder alt aria-description').map(name => [name, TEXTS]),
  ...words('aria-labelledby aria-describedby aria-owns for').map(name => [name, IDS]),
  ...words('aria-hidden aria-checked aria-disabled aria-selected aria-expanded aria-pressed').map(name => [name, ['true', 'false']]),
  ...words('data-testid data-test name').map(name => [name, ['n', 'm']]),
  ['aria-invalid', ['true', 'False', 'spelling', ' ']], ['aria-level', ['2', '-1', '1.5']], ['aria-checked', ['mixed']], ['aria-valuenow', ['4']], ['summary', ['Sum']],
  ['slot', ['n']], ['name', ['n']], ['href', ['#']], ['href', ['#']], ['tabindex', ['0', 'x']], ['disabled', ['']], ['open', ['']], ['hidden', ['']], ['scope', ['row', 'col']], ['contenteditable', ['']],
];
const SHEET = String.raw`<style>.before::before { content: "P\"re / " attr(title) } .after::after { content: "Post"; display: block }
  .icon::before { content: url("data:,a/b") "x" / "Icon" " alt" } .count::after { content: counter(n) "." } .swap { content: url("data:,") / "Swap" }</style>`;

/** Markup for `setHTMLUnsafe`, with shadow roots on every other seed. */
export function randomPage(seed) {
  const { oneIn, pick, upTo } = dice(seed);
  const attributes = () => upTo(2, () => pick(ATTRIBUTES)).map(([name, values]) => `${name}="${pick(values)}"`).join(' ');
  const dressed = markup => markup.replaceAll('@', attributes);
  const nodes = depth => upTo(3, () => node(depth)).join('');
  const cell = depth => dressed(pick(['<td @>', '<th @>'])) + nodes(depth + 2);
  const node = depth => {
    if (depth > 4 || oneIn(4)) return pick(TEXTS);
    if (oneIn(6)) return dressed(pick(LEAVES));
    if (oneIn(25)) return `${dressed(pick(['<table @>', '<table @><caption @>Go</caption>']))}${upTo(2, () => dressed('<tr @>') + upTo(3, () => cell(depth)).join('')).join('')}</table>`;
    const tag = pick(TAGS);
    const hosts = seed % 2 && (tag.startsWith('x-') || (tag === 'div' && oneIn(4)));
    const shadow = hosts ? `<template shadowrootmode=open>${nodes(depth + 1)}${dressed(pick(['<slot @></slot>', '<div @><slot @></slot></div>', '']))}</template>` : '';
    return `<${tag} ${attributes()}>${shadow}${nodes(depth + 1)}</${tag}>`.repeat(oneIn(25) && depth > 1 ? 8 : oneIn(8) ? 2 : 1);
  };
  return SHEET + nodes(0) + nodes(0) + node(0);
}

const SIMPLE_CSS = words('div div span p a button li input slot x-a * * .a .b #one [role] [title] :first-child :nth-child(2) :empty');
const PLAIN_PSEUDOS = [':scope', ':scope', ':visible', ':text("save")', ':text-is("Go")', ':has-text("go")', ':text-matches("^S", "i")'];
const OTHER_STEPS = ['visible=true', 'visible=false', '..', '//span', 'text=Save', 'text="Go"', 'text=/go/i', 'id=one',
  'data-testid=n', 'role=button', 'role=button[name="Go"]', 'internal:role=link[include-hidden=true]', 'internal:role=textbox[disabled=false]', 'internal:text="Go"s',
  'internal:text="save"i', 'internal:label="go"i', 'internal:has-text="Save"i', 'internal:has-not-text=/Go/', 'internal:attr=[title="go"i]'];

function anySelector(seed) {
  const { oneIn, pick, upTo } = dice(seed);
  const list = depth => [complex(depth), ...oneIn(4) ? [complex(depth)] : []].join(', ');
  const pseudo = depth => {
    if (depth > 2 || oneIn(3)) return pick(PLAIN_PSEUDOS);
    if (oneIn(10)) return `:nth-match(${list(depth + 1)}, ${pick([1, 2])})`;
    return `:${pick(oneIn(8) ? words('light near below right-of') : words('is is where not has has'))}(${list(depth + 1)})`;
  };
  const compound = depth => oneIn(2) ? pick(SIMPLE_CSS) : (oneIn(2) ? pick(SIMPLE_CSS) : '') + pseudo(depth) + (oneIn(8) ? pseudo(depth) : '');
  const complex = depth => (oneIn(10) ? pick(['> ', '+ ', '~ ']) : '') + compound(depth) + upTo(oneIn(4) ? 2 : 1, () => pick([' ', ' ', ' > ', ' > ', ' + ', ' ~ ']) + compound(depth)).join('');
  const step = () => oneIn(3) ? pick(OTHER_STEPS) : list(oneIn(2) ? 1 : 2);
  const later = () => oneIn(4) ? `internal:${pick(words('has has-not and or chain'))}=${JSON.stringify(step())}` : oneIn(8) ? `nth=${pick([0, 1, -1, -2])}` : step();
  return oneIn(3) ? list(1) : [`body ${pick(SIMPLE_CSS)}`, later(), ...oneIn(4) ? [later()] : []].join(' >> ');
}

const NAMES_SCOPE = /:scope|(?:[,("]|>>|^) ?[>+~] /g;

/** Leaves out the selectors for which docs/compatibility.md says that we find more: those with `:has()` and two scopes. */
export function randomSelectors(seed, count) {
  return Array.from({ length: count }, (_, index) => anySelector(seed * count + index))
    .filter(selector => !selector.includes(':has(') || (selector.match(NAMES_SCOPE) ?? []).length < 2);
}
