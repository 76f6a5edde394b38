// What upstream has added or changed since the default version.
import { SHORT_TIMEOUT, click, evaluate, navigate, plainText, read, snapshot, tabs } from '../lib/steps.mjs';

const CAPS = ['--caps', 'storage,network'];
const LATE = `<p id=busy>Working</p><button onclick="setTimeout(() => { busy.textContent = 'Ready' }, 2500)">Go</button>`;

const stored = evaluate('() => [document.cookie, localStorage.who ?? null, window.prepared ?? null, innerWidth]');
const signIn = who => evaluate(`() => { document.cookie = 'who=${who}'; localStorage.who = '${who}' }`);
const fetching = path => evaluate(`() => fetch('${path}').then(reply => reply.text(), () => 'failed')`);
const setCookie = (domain, path) => ['cookie_set', { name: 'id', value: '1', domain, path }];
const requests = more => ['network_requests', { static: true, ...more }];
const echo = (request, response) => response.end(`${request.headers['x-a']} ${request.headers['x-b']}`);

const scenarios = {
  'isolated contexts share nothing, and outlast their tabs': {
    page: '<title>Shop</title><a href=/ target=_blank>More</a>',
    files: { 'init.js': 'window.prepared = true' },
    flags: [...CAPS, '--init-script', 'init.js', '--viewport-size', '700x500'],
    steps: [
      signIn('ada'),
      ...[tabs('new', { isolatedContext: 'guest', url: '$SITE/' }), stored, signIn('bob'), ['cookie_list']],
      ...[tabs('new', { isolatedContext: 'other', url: '$SITE/' }), stored, ['cookie_clear']],
      ...[tabs('new', { isolatedContext: 'default', url: '$SITE/' }), stored],
      ...[tabs('close', { index: 1 }), tabs('new', { isolatedContext: 'guest', url: '$SITE/' }), stored],
      ...[['storage_state', { filename: 'state.json' }], read('state.json')],
      ...[evaluate('() => { open("/") }'), ['wait_for', { time: 1 }], tabs('select', { index: 4 }), stored],
    ],
  },
  'routes hold in every context, and going offline in the current one': {
    page: '<title>Shop</title>',
    pages: { '/data': plainText('live') },
    flags: CAPS,
    steps: [
      ['route', { pattern: '**/early', body: 'early' }],
      tabs('new', { isolatedContext: 'guest', url: '$SITE/' }),
      ['route', { pattern: '**/late', body: 'late' }],
      ...[fetching('/early'), fetching('/late'), ['network_state_set', { state: 'offline' }], fetching('/data')],
      ...[tabs('select', { index: 0 }), fetching('/late'), fetching('/data')],
    ],
  },
  'a new isolated context starts from --storage-state': {
    page: '<title>Shop</title>',
    files: { 'state.json': '{"cookies":[],"origins":[{"origin":"$SITE","localStorage":[{"name":"who","value":"ada"}]}]}' },
    flags: ['--storage-state', 'state.json'],
    steps: [signIn('bob'), tabs('new', { isolatedContext: 'guest', url: '$SITE/' }), stored],
  },
  'cookies by domain and path': {
    start: null,
    flags: CAPS,
    steps: [
      ['cookie_set', { name: 'id', value: '1' }],
      ...[setCookie('shop.test', '/'), setCookie('.eu.shop.test', '/api/v1'), setCookie('workshop.test', '/apiary')],
      ...[{ domain: '.EU.shop.test' }, { domain: 'hop.test' }, { path: '/api' }, { path: '/api/' }].map(filter => ['cookie_list', filter]),
      ['cookie_delete', { name: 'id', domain: 'eu.shop.test' }],
      ['cookie_delete', { name: 'id', domain: 'shop.test', path: '/api' }],
      ['cookie_delete', { name: 'id', path: '/apiary' }],
      ['cookie_delete', { name: 'id', domain: 'shop.test' }],
      ['cookie_list'],
    ],
  },
  'the first matches only': {
    page: Array.from({ length: 20 }, (_, row) => `<p>Row ${row}</p>`).join(''),
    steps: [2, 11, 50, 0, 1.5].map(maxResults => ['find', { text: 'Row 1', maxResults }]),
  },
  'requests and console entries from before the last navigation': {
    page: `<script>console.warn('first')</script>`,
    pages: { '/next': `<script>\nconsole.error('second')</script>`, '/data': plainText('live') },
    steps: [
      ...[fetching('/data'), navigate('$SITE/next'), requests(), requests({ all: true })],
      ['network_request', { index: 2, part: 'response-headers' }],
      ...[false, true].map(all => ['console_messages', { level: 'info', all }]),
    ],
  },
  'time is the limit of a wait for text, and the first condition ends it': {
    page: LATE,
    flags: SHORT_TIMEOUT,
    steps: [
      ['wait_for', { text: 'Working', time: 30 }],
      ['wait_for', { text: 'Absent', time: 0.2 }],
      ['wait_for', { text: 'Absent', textGone: 'Nowhere' }],
      ['wait_for', { text: 'Working', textGone: 'Working' }],
      evaluate('() => document.querySelector("button").click()'),
      ['wait_for', { text: 'Ready', time: 20 }],
      ['wait_for', { time: 0.1 }],
    ],
  },
  'a mock has its headers, and routes that change headers add up': {
    page: '<title>Shop</title>',
    pages: { '/echo': echo },
    flags: CAPS,
    steps: [
      ['route', { pattern: '**/mock', body: 'mocked', headers: ['X-A: 1'] }],
      ['route', { pattern: '**/echo', headers: ['X-A: 1'] }],
      ['route', { pattern: '**/*', headers: ['X-B: 2'] }],
      fetching('/echo'),
      evaluate(`() => fetch('/mock').then(async reply => [await reply.text(), reply.headers.get('x-a')])`),
    ],
  },
  'URL parameters are redacted': {
    page: '<a href="/next?Code=abc&page=2#access_token=xyz">Next</a>',
    flags: ['--redact-url-params', 'access_token,code'],
    steps: [navigate('$SITE/?code=123&barcode=4'), snapshot, requests(), evaluate('() => location.href')],
  },
  'paths in a configuration file start at that file': {
    page: '<h1>Shop</h1>',
    files: { 'setup/config.json': '{"outputDir": "out"}' },
    flags: ['--config', 'setup/config.json'],
  },
  'smaller changes of wording': {
    page: '<input type=file>',
    steps: [
      navigate('127.0.0.1:$PORT/'),
      ...[click('input'), ['file_upload'], ['run_code_unsafe']],
      ...[click('button "Save" [ref=e7]'), click('[ref=e7]'), click('#absent'), click('p[')],
    ],
  },
};

export default Object.fromEntries(
  Object.entries(scenarios).map(([name, scenario]) => [`newest: ${name}`, { ...scenario, newest: true }]),
);
