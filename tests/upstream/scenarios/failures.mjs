// The ways in which each tool fails. Clients match an error's first line.
import { SHORT_TIMEOUT, anyError, click, evaluate, navigate, press, screenshot, snapshot, tabs, type } from '../lib/steps.mjs';

const CAPS = ['--caps', 'vision,pdf,devtools,storage,network,testing,config'];
const ON_A_PROFILE = ['--user-data-dir', '$WORKSPACE/../profile'];
const FORM = `<title>Form</title><button>Go</button><button>Go</button><p>Words</p><input aria-label=Name>
  <input type=checkbox aria-label=Agree><input type=radio aria-label=One checked><input type=range aria-label=Level>
  <input type=number aria-label=Age><input type=date aria-label=Day><select aria-label=Size><option>S</option></select>
  <ul><li>Apple</li></ul>`;
const UPLOADS = `<input type=file aria-label=One id=one><input type=file multiple aria-label=Many id=many>
  <input type=file webkitdirectory aria-label=Folder id=folder><p id=log></p>
  <script>onchange = ({ target }) => log.append(target.id, [...target.files].map(f => f.webkitRelativePath || f.name).sort(), ';')</script>`;
const FILES = { 'a.txt': 'a', 'b.txt': 'b', 'box/c.txt': 'c', 'box/deep/d.txt': 'd', 'crate/e.txt': 'e' };

const upload = (...paths) => ['file_upload', { paths }];
const fill = (kind, target, value) => ['fill_form', { fields: [{ name: 'Field', type: kind, target, value }] }];

/** Every call that takes an element, on `target`. */
const aimedAt = target => [
  click(target),
  ['hover', { target }],
  type(target, 'a'),
  ['select_option', { target, values: ['a'] }],
  ['drag', { startTarget: target, endTarget: 'p' }],
  ['drag', { startTarget: 'p', endTarget: target }],
  ['drop', { target, data: { 'text/plain': 'a' } }],
  evaluate('element => element.localName', { target }),
  screenshot({ target }),
  ['snapshot', { target }],
  fill('textbox', target, 'a'),
  ['generate_locator', { target }],
  ['verify_list_visible', { element: 'List', target, items: ['a'] }],
  ['verify_value', { type: 'textbox', element: 'Field', target, value: 'a' }],
  ['highlight', { target }],
  ['hide_highlight', { target }],
];

/** Every call that writes a file, to `filename`. */
const writingTo = filename => [
  ['snapshot', { filename }],
  screenshot({ filename: `${filename}.png` }),
  ['pdf_save', { filename }],
  evaluate('() => 1', { filename }),
  ['console_messages', { level: 'info', filename }],
  ['network_requests', { static: true, filename }],
  ['network_request', { index: 1, filename }],
  ['find', { text: 'Go', filename }],
  ['storage_state', { filename }],
];

const UNDER_A_MODAL = [
  snapshot,
  click('button'),
  press('a'),
  evaluate('() => 1'),
  screenshot(),
  ['navigate_back'],
  ['resize', { width: 500, height: 500 }],
  ['console_messages', { level: 'info' }],
  ['network_requests', { static: false }],
  ['network_request', { index: 1 }],
  ['find', { text: 'a' }],
  ['pdf_save'],
  ['mouse_move_xy', { x: 1, y: 1 }],
  ['localstorage_list'],
  ['verify_text_visible', { text: 'a' }],
  ['cookie_list'],
  ['route_list'],
  tabs('list'),
];

/** What a first call finds, when nothing has been opened. */
const FIRST_CALLS = {
  'a new tab': [tabs('new'), tabs('new', { url: '$SITE/' }), tabs('select', { index: 0 })],
  'selecting a tab': [tabs('select', { index: 0 }), tabs('select', { index: 1 })],
  'closing a tab': [tabs('close'), tabs('list')],
  'a wait': [['wait_for', { time: 0.1 }], ['wait_for', { textGone: 'a' }]],
  'cookies and storage': [
    ['cookie_list'],
    ['route_list'],
    ['cookie_set', { name: 'a', value: 'b' }],
    ['localstorage_list'],
    ['sessionstorage_set', { key: 'a', value: 'b' }],
    ['navigate_back'],
  ],
};

const firstCalls = Object.entries(FIRST_CALLS).flatMap(([what, steps]) => [
  [`full: ${what} as the first call`, { page: FORM, start: null, flags: CAPS, steps }],
  [`full: ${what} as the first call on a profile`, { page: FORM, start: null, flags: CAPS, profile: ON_A_PROFILE, steps }],
]);

export default {
  ...Object.fromEntries(firstCalls),
  'full: every tool on a ref that is not there': { fast: true, page: FORM, flags: CAPS, steps: aimedAt('e99') },
  'full: every tool on a selector that matches nothing': { page: FORM, flags: CAPS, steps: aimedAt('#absent') },
  'full: every tool on a selector that matches twice': { page: FORM, flags: CAPS, steps: aimedAt('button') },
  'full: every tool on a selector that does not parse': { page: FORM, flags: CAPS, steps: aimedAt('p[') },
  'full: every tool on an empty target': { page: FORM, flags: [...CAPS, ...SHORT_TIMEOUT], steps: aimedAt('') },
  'full: an element of the wrong kind': {
    page: FORM,
    flags: [...CAPS, ...SHORT_TIMEOUT],
    steps: [
      type('p', 'a'),
      type('[type=checkbox]', 'a'),
      type('[type=number]', 'many'),
      type('[type=date]', 'soon'),
      type('select', 'a'),
      ['select_option', { target: 'p', values: ['a'] }],
      ['select_option', { target: 'select', values: ['XL'] }],
      fill('checkbox', 'p', 'true'),
      fill('radio', '[type=radio]', 'false'),
      fill('slider', '[type=range]', 'high'),
      fill('combobox', 'p', 'a'),
      ['drop', { target: 'p', data: { 'text/plain': 'a' } }],
      ['drop', { target: 'p' }],
      ['verify_value', { type: 'textbox', element: 'Words', target: 'p', value: 'a' }],
      ['verify_value', { type: 'checkbox', element: 'Words', target: 'p', value: 'true' }],
      ['verify_value', { type: 'checkbox', element: 'Agree', target: '[type=checkbox]', value: 'true' }],
      ['verify_list_visible', { element: 'List', target: 'ul', items: ['Pear'] }],
      ['verify_element_visible', { role: 'nonsense', accessibleName: 'Go' }],
      ['verify_text_visible', { text: 'Absent' }],
    ],
  },
  'full: arguments that make no sense': {
    page: FORM,
    flags: [...CAPS, ...SHORT_TIMEOUT],
    steps: [
      ['nonsense'],
      ['navigate'],
      click('p', { button: 'fourth' }),
      press('Nonsense'),
      press(''),
      press('Control+Nonsense'),
      ['resize', { width: -1, height: 100 }],
      ['resize', { width: 100.5, height: 100 }],
      ['emulate_media'],
      ['wait_for'],
      ['wait_for', { time: 0 }],
      ['wait_for', { time: -1 }],
      ['wait_for', { text: 'Absent' }],
      ['wait_for', { textGone: 'Words' }],
      ['find'],
      ['find', { text: 'a', regex: 'a' }],
      ['find', { regex: '(' }],
      ['find', { regex: '/a/x' }],
      ['network_requests', { static: true, filter: '(' }],
      ['network_request', { index: 9 }],
      ['network_request', { index: 0 }],
      ['network_request', { index: 1.5 }],
      screenshot({ target: 'p', fullPage: true }),
      screenshot({ type: 'gif' }),
      screenshot({ filename: 'shot.gif' }),
      ['snapshot', { depth: -1 }],
      ['snapshot', { depth: 1.5 }],
      ['handle_dialog', { accept: true }],
      ['file_upload'],
      ['fill_form', { fields: [] }],
      ['mouse_click_xy', { x: 900, y: 600, clickCount: 1.5 }],
      ['mouse_click_xy', { x: 900, y: 600, delay: -1 }],
      ...['{a', 'a}', '{{a}}'].map(pattern => ['route', { pattern }]),
      ['route', { pattern: '**/a', headers: ['nonsense'] }],
      ['cookie_set', { name: '', value: '' }],
      ['cookie_set', { name: 'a;b', value: 'c' }],
      ['cookie_set', { name: 'a', value: 'b', expires: -5 }],
      ['cookie_set', { name: 'a', value: 'b', expires: 1e15 }],
      ['cookie_set', { name: 'a', value: 'b', path: 'c' }],
      ['cookie_delete', { name: '' }],
      anyError(['run_code_unsafe']),
      ['stop_video'],
      ['stop_tracing'],
      ['stop_recording'],
    ],
  },
  'core: tab indices that are not there': {
    page: FORM,
    steps: [
      tabs('select'),
      ...[1, -1, 0.5].flatMap(index => [tabs('select', { index }), tabs('close', { index })]),
      tabs('close'),
      tabs('close'),
      tabs('close', { index: 0 }),
      tabs('select', { index: 0 }),
      ['wait_for', { text: 'a' }],
    ],
  },
  'core: addresses that are refused or fail': {
    page: FORM,
    pages: { '/loop': { status: 302, headers: { location: '/loop' } } },
    steps: [
      navigate('file://$WORKSPACE/a.txt'),
      tabs('new', { url: 'file://$WORKSPACE/a.txt' }),
      tabs('list'),
      navigate('$SITE/loop'),
      tabs('new', { url: '$SITE/loop' }),
    ],
  },
  'full: files outside the workspace': {
    fast: true,
    page: FORM + UPLOADS,
    flags: CAPS,
    steps: [
      ...writingTo('../outside'),
      ['set_storage_state', { filename: '../outside' }],
      ['run_code_unsafe', { filename: '../outside' }],
      ['start_video', { filename: '../outside.webm' }],
      ['drop', { target: '#log', paths: ['../outside'] }],
      click('#one'),
      upload('../outside'),
    ],
  },
  'full: files that cannot be written': {
    page: FORM,
    flags: CAPS,
    files: { ...FILES, 'box.png/a.txt': 'a' },
    steps: [...writingTo('box'), ...writingTo('a.txt/b')],
  },
  'full: files that cannot be read': {
    page: FORM,
    flags: CAPS,
    files: { ...FILES, 'list.json': '{"cookies": 7}' },
    steps: [
      ...['absent', 'box', 'a.txt'].map(filename => ['set_storage_state', { filename }]),
      anyError(['set_storage_state', { filename: 'list.json' }]),
      ...['absent', 'box'].map(filename => ['run_code_unsafe', { filename }]),
      ...['absent', 'box'].map(path => ['drop', { target: 'p', paths: [path] }]),
    ],
  },
  'core: a folder input takes one folder': {
    page: UPLOADS,
    files: FILES,
    steps: [click('#folder'), upload('a.txt'), upload('a.txt', 'b.txt'), upload('box', 'crate'), upload('box', 'a.txt'), upload(), upload('box')],
  },
  'core: a file input takes no folder': {
    page: UPLOADS,
    files: FILES,
    steps: [
      ...[click('#one'), upload('box'), upload('a.txt', 'b.txt'), upload('absent'), upload('a.txt')],
      ...[click('#many'), upload('box'), upload('a.txt', 'box'), upload('box', 'crate'), upload('a.txt', 'b.txt')],
      ...[click('#many'), upload(), click('#one'), ['file_upload']],
    ],
  },
  'core: a secret in a password field shows by its name': {
    page: `<input type=password aria-label=Typed id=typed><input type=password aria-label=Filled value=tulip-field>
      <iframe src="$OTHER/inner"></iframe>`,
    pages: { '/inner': '<input type=password aria-label=Inner value=12345>' },
    files: { '.env': 'FIRST=tulip-field\nSECOND=12345' },
    flags: ['--secrets', '.env'],
    steps: [type('#typed', 'SECOND'), snapshot, ['find', { text: 'Typed' }], click('#typed')],
  },
  'full: every tool under a dialog': {
    page: `<button onclick="alert('Hello')">Go</button>`,
    flags: CAPS,
    steps: [click('button'), ...UNDER_A_MODAL, ['file_upload'], ['handle_dialog', { accept: true }]],
  },
  'full: every tool under a file chooser': {
    page: `<button>Go</button>${UPLOADS}`,
    flags: CAPS,
    steps: [click('#one'), ...UNDER_A_MODAL, ['handle_dialog', { accept: true }], ['wait_for', { time: 0.1 }], ['file_upload']],
  },
};
