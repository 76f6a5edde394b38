// What upstream has added or changed since the default version.
import fs from 'node:fs';
import { SHORT_TIMEOUT, click, evaluate, navigate, plainText, read, snapshot, tabs } from '../lib/steps.mjs';

const CAPS = ['--caps', 'storage,network'];
const LATE = `<p id=busy>Working</p><button onclick="setTimeout(() => { busy.textContent = 'Ready' }, 2500)">Go</button>`;

const stored = evaluate('() => [document.cookie, localStorage.who ?? null, window.prepared ?? null, innerWidth]');
const signIn = who => evaluate(`() => { document.cookie = 'who=${who}'; localStorage.who = '${who}' }`);
const fetching = path => evaluate(`() => fetch('${path}').then(reply => reply.text(), () => 'failed')`);
const setCookie = (domain, path) => ['cookie_set', { name: 'id', value: '1', domain, path }];
const requests = more => ['network_requests', { static: true, ...more }];
const echo = (request, response) => response.end(`${request.headers['x-a']} ${request.headers['x-b']}`);
const worker = (_, response) =>
  response
    .writeHead(200, { 'content-type': 'text/javascript' })
    .end(fs.readFileSync(new URL('../fixtures/logging-worker.js', import.meta.url)));
const RESULTS = [
  ...['"a\\nb"', 'undefined', 'NaN', '-0', '1n', 'new Date(0)', '/a/g', 'document.body', 'new Uint8Array(2)', '() => 1'],
  ...['{ a: 1, b: [null] }', '[1, , Infinity]', 'new URL("https://shop.test")'],
  `{ a: undefined, 'b-c': "it's", d: [], e: {}, f: { g: ['a\\n"'] } }`,
  '(list => (list.push({ list }), { list }))([])',
];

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
  'snapshots have revisions, and a small change follows the link': {
    page: `<button onclick="list.innerHTML += '<p>More'.repeat(window.count ?? 1)">Add</button><div id=list></div>${'<p>Row'.repeat(400)}`,
    changes: true,
    steps: [
      ...[click('button'), ['hover', { target: 'button' }], snapshot, ['snapshot', { depth: 1 }], click('button')],
      ...[evaluate('() => { count = 200 }'), click('button'), ['snapshot', { filename: 'page.yml' }]],
      ...[tabs('new', { url: '$SITE/' }), tabs('select', { index: 0 }), ['hover', { target: 'button' }]],
      navigate('$SITE/'),
    ],
  },
  'the formats of a result': {
    fast: true,
    page: '<p>Shop</p>',
    steps: RESULTS.flatMap(value =>
      [undefined, 'json', 'string'].map(format => ['evaluate', { function: `() => (${value})`, format }]),
    ),
  },
  'a screenshot without the background': {
    page: '<p>Shop</p>',
    steps: ['png', 'jpeg'].map(type => ['take_screenshot', { omitBackground: true, type }]),
  },
  'routes that abort, serve a file, or handle one type of request': {
    page: '<title>Shop</title>',
    pages: { '/data': plainText('live') },
    files: { 'reply.json': '{"a":1}' },
    flags: CAPS,
    steps: [
      ...[['route', { pattern: '**/slow', abort: 'timedout' }], fetching('/slow')],
      ['route', { pattern: '**/file', bodyFile: 'reply.json', status: 201, allowOrigin: 'https://shop.test' }],
      evaluate(`() => fetch('/file').then(async reply => [await reply.text(), ...['content-type', 'access-control-allow-origin'].map(name => reply.headers.get(name))])`),
      ...[['evaluate', { function: '() => 2', filename: 'reply.json' }], fetching('/file')],
      ...[['route', { pattern: '**/absent', bodyFile: 'absent.txt' }], fetching('/absent')],
      ...[['route', { pattern: '**/data', body: 'for xhr', resourceType: 'xhr' }], fetching('/data')],
      evaluate(`() => new Promise(done => { const request = new XMLHttpRequest(); request.onload = () => done(request.response); request.open('GET', '/data'); request.send() })`),
      ...[['route', { pattern: '**/data', body: 'for fetch', resourceType: 'fetch' }], fetching('/data')],
      ...[['route_list'], requests()],
      ...[{ bodyFile: '../outside' }, { bodyFile: 'reply.json', body: '' }].map(more => ['route', { pattern: '**', ...more }]),
    ],
  },
  "a service worker's console and requests": {
    page: '<title>Shop</title>',
    pages: { '/data': plainText('live'), '/worker.js': worker },
    steps: [
      evaluate(`() => new Promise(done => { navigator.serviceWorker.oncontrollerchange = () => done(); navigator.serviceWorker.register('/worker.js') })`),
      ...[fetching('/via'), ['console_messages', { level: 'info' }]],
      // Upstream also lists the worker's own script, so the numbers differ.
      ...['data', 'via'].map(filter => [...requests({ filter }), { only: /\[GET\].*/g }]),
    ],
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
