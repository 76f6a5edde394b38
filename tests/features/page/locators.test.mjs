// The parts of the inspection script that need no DOM: reading targets and writing locators.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { isMadeUp } from '../../../crates/browser-driver/page/inspect/strings.js';
import { wordingsOf } from '../../../crates/browser-driver/page/inspect/locators/choice/wordings.js';
import { renderLocator } from '../../../crates/browser-driver/page/inspect/locators/notation/write.js';
import { parseTarget } from '../../../crates/browser-driver/page/inspect/locators/target.js';
import { parseConditions } from '../../../crates/browser-driver/page/inspect/selectors/conditions.js';
import { parseCss } from '../../../crates/browser-driver/page/inspect/selectors/css-parse.js';
import { spellCondition, spellText } from '../../../crates/browser-driver/page/inspect/selectors/spell.js';
import { Chain, ENTER_FRAME } from '../../../crates/browser-driver/page/inspect/selectors/steps.js';
import { escapePattern } from '../../../crates/browser-driver/page/inspect/strings.js';

const SEEDED = { seed: 83, numRuns: 3000 };

test('a target becomes a selector', () => {
  const check = (target, selector) => assert.equal(parseTarget(target).selector, selector);
  check('li:has-text("a >> b") >> nth=1', 'li:has-text("a >> b") >> nth=1');
  check(`getByRole('button', { name: 'Say "hi"', exact: true, pressed: false })`, 'internal:role=button[name="Say \\"hi\\""s][pressed=false]');
  check("page.getByText(/it's/i).last()", "internal:text=/it\\'s/i >> nth=-1");
  check("getByLabel('a\\nb')", 'internal:label="a\\nb"i');
  check("getByTestId('x').describe('Save')", 'internal:testid=[data-testid="x"s] >> internal:describe="Save"');
  check("locator('li', { hasText: 'a', has: locator('b') })", 'li >> internal:has-text="a"i >> internal:has="b"');
  check("locator('a').or(getByTitle('t'))", 'a >> internal:or="internal:attr=[title=\\"t\\"i]"');
});

test('a target may be spelled in Python, Java or C#', () => {
  const check = (javascript, ...others) => {
    for (const other of others) assert.equal(parseTarget(other).selector, parseTarget(javascript).selector, other);
  };
  check("getByRole('heading', { level: 2, includeHidden: true }).first()",
    'page.get_by_role("heading", level=2, include_hidden=True).first',
    'getByRole(AriaRole.HEADING, new Page.GetByRoleOptions().setLevel(2).setIncludeHidden(true)).first()',
    'Page.GetByRole(AriaRole.Heading, new PageGetByRoleOptions { Level = 2, IncludeHidden = true, }).First');
  check(String.raw`locator('li', { hasText: /\d+/is })`,
    String.raw`locator("li", has_text=re.compile("\d+", flags=re.S | re.I))`,
    String.raw`locator("li").filter(new Locator.FilterOptions().setHasText(Pattern.compile("\\d+", Pattern.CASE_INSENSITIVE | Pattern.DOTALL)))`,
    String.raw`Locator("li", new() { HasTextRegex = new Regex(@"\d+", RegexOptions.IgnoreCase | RegexOptions.Singleline) })`,
    String.raw`locator('li', { hasText: new RegExp('\\d+', 'is') })`);
  check(`getByText('say "hi"')`, String.raw`get_by_text("s\x61y \"hi\"")`, `get_by_text(r'say "hi"')`, 'GetByText(@"say ""hi""")');
  check("frameLocator('#f').first().locator('a').or(locator('b'))", 'locator("#f").content_frame.first.locator("a").or_(locator("b"))');
  check("locator('ul').locator(getByRole('listitem').first()).last()", "getByRole('listitem').first().within(locator('ul')).last()");
  check('aria-ref=e2', "getByRef('e2')", 'get_by_ref("e2")');
});

test('a target is split at frames', () => {
  const check = (target, hops) => assert.deepEqual(parseTarget(target).hops, hops);
  check("text=it's >> b", ["text=it's >> b"]);
  check("frameLocator('iframe').nth(1).locator('b')", ['iframe >> nth=1', 'b']);
  check("locator('#a').contentFrame().frameLocator('#b').locator('//i')", ['#a', '#b', '//i']);
  check("frameLocator('#a').locator('li').filter({ has: frameLocator('#a').locator('b') })", ['#a', 'li >> internal:has="b"']);
});

test('a bad target is refused with the reason', () => {
  const check = (target, message) => assert.throws(() => parseTarget(target), message);
  check('foo=bar', /Unknown engine "foo" while parsing selector foo=bar$/);
  check('a::before', /Unexpected token ":" while parsing css selector "a::before"/);
  check("getByRole('button', { nme: 'x' })", /getByRole\(\) has no option "nme"/);
  check("getByText(alert('x'))", /Expected a string/);
  check('get_by_text(re.compile("a", re.VERBOSE))', /The flag re.VERBOSE is not supported/);
  check(`locator('a')${".within(locator('b'))".repeat(40)}`, /nested too deeply/);
  check("frameLocator('iframe')", /cannot end with entering frame/);
  check(`${':is('.repeat(5000)}a${')'.repeat(5000)}`, /Too much nesting/);
  check(`${'and('.repeat(5000)}${')'.repeat(5000)}`, /less nesting/);
});

test('a selector is written in each language', () => {
  const selector = `#f >> ${ENTER_FRAME} >> internal:role=button[name="it's"s][include-hidden=true] >> internal:has-text=/a/i >> nth=0`;
  const check = (language, code) => assert.equal(renderLocator(selector, language), code);
  check('javascript', "locator('#f').contentFrame().getByRole('button', { name: 'it\\'s', exact: true, includeHidden: true }).filter({ hasText: /a/i }).first()");
  check('python', 'locator("#f").content_frame.get_by_role("button", name="it\'s", exact=True, include_hidden=True).filter(has_text=re.compile(r"a", re.IGNORECASE)).first');
  check('java', 'locator("#f").contentFrame().getByRole(AriaRole.BUTTON, new FrameLocator.GetByRoleOptions().setName("it\'s").setExact(true).setIncludeHidden(true))'
    + '.filter(new Locator.FilterOptions().setHasText(Pattern.compile("a", Pattern.CASE_INSENSITIVE))).first()');
  check('csharp', 'Locator("#f").ContentFrame.GetByRole(AriaRole.Button, new() { Name = "it\'s", Exact = true, IncludeHidden = true })'
    + '.Filter(new() { HasTextRegex = new Regex("a", RegexOptions.IgnoreCase) }).First');
});

test('wordings leave out counts and long tails', () => {
  const check = (text, phrases) => assert.deepEqual(wordingsOf(text).filter(({ exact }) => !exact).map(wording => wording.text), phrases);
  check('Save', ['Save']);
  check('12 new', ['new', '12 new']);
  check('Inbox 1,024', ['Inbox', 'Inbox 1,024']);
  check('The quick brown fox jumps over a dog', ['The quick brown fox jumps over a dog', 'The quick brown fox jumps']);
});

test('made-up ids are told from chosen ones', () => {
  assert.deepEqual(['new-todo', 'mainContent', 'a1B2c3D4', ':r1:'].map(isMadeUp), [false, false, true, true]);
});

const SYNTAX = [' ', '>>', '>', '"', "'", '`', '\\', '/', '(', ')', '[', ']', '{', '}', ',', '.', ':', '=', '*', '#', '\n', 'a', 'i', '1', '😀', '\\u{110000}',
  'text=', 'css=', 'internal:has=', 'internal:role=', ENTER_FRAME, ':has(', ':not(', 'name', 'locator(', 'getByRole(', 'filter(', 'has:', 'constructor',
  'get_by_text(', 'new ', 'Options()', '.set', 're.compile(', 'AriaRole.', '@', 'r', '.within('];
const soup = fc.array(fc.constantFrom(...SYNTAX), { maxLength: 14 }).map(pieces => pieces.join(''));
const anyText = fc.oneof(soup, fc.string({ unit: 'binary' }));

test('the parsers fail only with a plain error', () => {
  fc.assert(fc.property(anyText, source => {
    for (const parse of [parseTarget, text => new Chain(text), parseCss, parseConditions]) {
      try {
        parse(source);
      } catch (error) {
        assert.equal(error.constructor, Error, error.stack);
      }
    }
    assert.equal(typeof renderLocator(source, 'java'), 'string');
  }), SEEDED);
});

const pattern = soup.map(text => new RegExp(`^${escapePattern(text.replaceAll('>>', ''))}`, 'i'));
const wording = fc.tuple(fc.oneof(anyText, pattern), fc.boolean());
const finder = fc.oneof(
  fc.constantFrom('div > a', '//li[1]', '[title="a >> b"]', 'text=Save'),
  fc.tuple(fc.constantFrom('text', 'label'), wording).map(([engine, text]) => `internal:${engine}=${spellText(...text)}`),
  fc.tuple(fc.constantFrom('alt', 'title', 'placeholder'), wording).map(([name, text]) => `internal:attr=${spellCondition(name, ...text)}`),
  fc.tuple(wording, fc.constantFrom('', '[level=2]', '[checked=mixed]')).map(([text, state]) => `internal:role=row${spellCondition('name', ...text)}${state}`),
  wording.map(([text]) => `internal:testid=${spellCondition('data-testid', text, true)}`),
);
const refiner = fc.oneof(
  finder,
  fc.constantFrom('nth=0', 'nth=-1', 'nth=3', 'visible=true', 'visible=false'),
  wording.map(([text]) => `internal:has-text=${spellText(text, false)}`),
  fc.tuple(fc.constantFrom('has', 'has-not', 'and', 'or', 'chain'), finder).map(([engine, inner]) => `internal:${engine}=${JSON.stringify(inner)}`),
  finder.map(inner => `${ENTER_FRAME} >> ${inner}`),
);

test('a selector written as JavaScript reads back the same', () => {
  fc.assert(fc.property(finder, fc.array(refiner, { maxLength: 4 }), (first, rest) => {
    const selector = [first, ...rest].join(' >> ');
    const code = renderLocator(selector, 'javascript');
    assert.notEqual(code, selector);
    assert.equal(parseTarget(code).selector, selector);
  }), SEEDED);
});

test('a selector written in another language reads back as the same locator', () => {
  // A raw Python string keeps the backslash of an escaped quote, so patterns are compared as they are shown.
  const shown = selector => renderLocator(selector, 'javascript');
  fc.assert(fc.property(finder, fc.array(refiner, { maxLength: 4 }), fc.constantFrom('python', 'java', 'csharp'), (first, rest, language) => {
    const selector = [first, ...rest].join(' >> ');
    assert.equal(shown(parseTarget(renderLocator(selector, language)).selector), shown(selector));
  }), SEEDED);
});
