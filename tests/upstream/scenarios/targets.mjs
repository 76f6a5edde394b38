import { anyError, click, evaluate, fixture, snapshot, type } from '../lib/steps.mjs';

const page = fixture('selectors');
/** Hovering shows what a target resolves to, and upstream does not pause after it. */
const hover = target => ['hover', { target }];

export default {
  'core: selectors as targets': {
    page,
    steps: [
      click("getByTestId('blue')"),
      click("getByRole('listitem').filter({ hasText: 'Red' }).getByRole('button', { name: 'Pick' })"),
      click('li:has-text("Blue") >> button'),
      click('xpath=//li[1]/button'),
      click('text=Pick >> nth=1'),
      type("getByLabel('Note')", 'a'),
      type("getByPlaceholder('Write')", 'b'),
      click('button'),
      click('#absent'),
    ],
  },
  'core: selector engines and locator calls': {
    fast: true,
    page,
    steps: [
      'role=button[name="Pick"] >> nth=-1',
      'text="Tag" >> visible=true',
      'text=/^blue/i',
      '.tag:visible',
      'li:has(button[data-testid])',
      ':nth-match(button, 2)',
      'h2:text("quoted")',
      '//h2',
      'id=plain',
      'data-testid=blue',
      "getByAltText('Logo')",
      "getByTitle('Home')",
      'getByText(/quoted/)',
      "getByRole('heading', { level: 2 })",
      "getByRole('button', { name: 'Pick', exact: true }).last()",
      "locator('li').filter({ hasNotText: 'Red' }).first()",
      "locator('li').filter({ has: getByTestId('blue') })",
      "locator('iframe').contentFrame().getByRole('button')",
    ].map(hover),
  },
  'core: what :scope means inside other pseudo-classes': {
    page: '<article id=bill><h2>Bill</h2><p class=due>Due today</p></article><article id=note><h2>Note</h2></article>',
    steps: [
      'article:has(> .due)',
      'article:has(+ article)',
      'article:has(:is(:scope) > .due)',
      '#note:has(:is(:scope, .due))',
      '#bill >> :has-text("Due"):is(:scope)',
      '#bill >> :is(:scope + article)',
    ].map(target => ['snapshot', { target }]),
  },
  'core: the locator shown for a ref': {
    page,
    steps: [
      '@button "Pick"',
      '@listitem',
      '@textbox',
      '@img',
      '@heading',
      '@Tag',
      '@button "Framed"',
      '@paragraph',
    ].map(hover),
  },
  'core: targets that cannot resolve': {
    page,
    steps: [
      click('e999'),
      click('li['),
      click('nosuchengine=x'),
      evaluate('el => el.id', { target: '#absent' }),
      snapshot,
    ],
  },
  'core: wrong arguments are refused, and the session goes on': {
    page,
    steps: [
      anyError(['click']),
      anyError(['navigate']),
      anyError(['resize', { width: 'wide', height: 1 }]),
      anyError(['tabs', { action: 'shuffle' }]),
      anyError(['no_such_tool']),
      snapshot,
    ],
  },
};
