import { click, evaluate, fixture, only, read, snapshot } from '../lib/steps.mjs';

const caps = name => ['--caps', name];
const form = fixture('form');
const button = `<button onclick="say('ran')">Go</button>$LOG`;
const run = code => ['run_code_unsafe', { code }];
const get = path =>
  evaluate(`() => fetch("${path}").then(async reply => [reply.status, await reply.text()], () => "down")`);
const verifyValue = (type, element, value) => [
  'verify_value',
  { type, element, target: `@${type} "${element}"`, value },
];

export default {
  'full: run code': {
    fast: true,
    page: button,
    files: { 'snippet.js': 'async page => ({ url: page.url() })' },
    steps: [
      run(
        "async page => { await page.getByRole('button', { name: 'Go' }).click(); return page.locator('#log').textContent(); }",
      ),
      snapshot,
      run('async page => { await page.setContent("<h1>Replaced</h1>"); }'),
      ['run_code_unsafe', { filename: 'snippet.js' }],
      run('async page => { throw new Error("no") }'),
    ],
  },
  'full: pdf': {
    fast: true,
    flags: caps('pdf'),
    page: '<h1>Print</h1>',
    steps: [['pdf_save'], ['pdf_save', { filename: 'out.pdf' }], only(/^%PDF/g, read('out.pdf'))],
  },
  'full: routes and offline': {
    fast: true,
    flags: caps('network'),
    page: '<p>Page</p>',
    pages: {
      '/echo': (request, response) =>
        response.end(`${request.headers['x-added']} ${request.headers['accept-language']}`),
    },
    steps: [
      ['route_list'],
      ['route', { pattern: '**/api/*', status: 201, body: 'mocked', contentType: 'text/plain' }],
      ['route', { pattern: '**/echo', headers: ['X-Added: yes'] }],
      ['route_list'],
      get('/api/x'),
      get('/echo'),
      ['unroute', { pattern: '**/api/*' }],
      get('/api/x'),
      ['unroute'],
      ['network_state_set', { state: 'offline' }],
      get('/api/x'),
      ['network_state_set', { state: 'online' }],
      get('/api/x'),
    ],
  },
  'full: verify and generate locators': {
    fast: true,
    flags: caps('testing'),
    page: `${form}<ul><li>Apple<li>Pear</ul>`,
    steps: [
      ['generate_locator', { target: '@radio "Paid"' }],
      ['generate_locator', { target: 'textarea' }],
      ['verify_element_visible', { role: 'button', accessibleName: 'Send' }],
      ['verify_element_visible', { role: 'button', accessibleName: 'Absent' }],
      ['verify_text_visible', { text: 'Newsletter' }],
      ['verify_text_visible', { text: 'Absent' }],
      ['verify_list_visible', { element: 'Fruit', target: '@list ', items: ['Apple', 'Pear'] }],
      ['verify_list_visible', { element: 'Fruit', target: '@list ', items: ['Plum'] }],
      verifyValue('textbox', 'Name', 'old'),
      verifyValue('textbox', 'Name', 'other'),
      verifyValue('radio', 'Free', 'true'),
      verifyValue('checkbox', 'Newsletter', 'true'),
      verifyValue('combobox', 'Country', 'no'),
      verifyValue('slider', 'Level', '2'),
    ],
  },
  'full: get config': {
    fast: true,
    flags: [...caps('config'), '--timeout-action', '1234', '--viewport-size', '800x600'],
    start: null,
    steps: ['action', 'width', 'isolated', 'headless'].map(key =>
      only(new RegExp(`"${key}": \\w+`, 'g'), ['get_config']),
    ),
  },
  'full: highlights': {
    fast: true,
    flags: caps('devtools'),
    page: button,
    steps: [
      ['highlight', { target: '@button' }],
      ['highlight', { target: '#log', element: 'the log', style: 'outline: 2px dashed red' }],
      click('@button'),
      ['hide_highlight', { target: '@button' }],
      ['hide_highlight'],
    ],
  },
  // An annotation itself needs a person, whom `tests/forge/dashboard` plays.
  'full: annotate under a dialog': {
    flags: caps('devtools'),
    page: '<button onclick="alert(1)">Warn</button>',
    steps: [click('@button'), ['annotate']],
  },
  'full: tracing': {
    fast: true,
    flags: caps('devtools'),
    page: button,
    steps: [['stop_tracing'], ['start_tracing'], click('@button'), ['stop_tracing']],
  },
  'full: recording': {
    fast: true,
    flags: caps('devtools'),
    page: button,
    steps: [['stop_recording'], ['start_recording'], ['stop_recording']],
  },
  'full: resume with nothing paused': { fast: true, flags: caps('devtools'), page: button, steps: [['resume']] },
  'full: video': {
    fast: true,
    flags: caps('devtools'),
    page: button,
    steps: [
      ['start_video', { filename: 'clip.webm', size: { width: 400, height: 300 } }],
      ['video_show_actions', { duration: 100, position: 'top' }],
      click('@button'),
      ['video_hide_actions'],
      ['video_chapter', { title: 'End', description: 'All done', duration: 100 }],
      ['stop_video'],
      only(/webm/g, read('clip.webm')),
    ],
  },
};
