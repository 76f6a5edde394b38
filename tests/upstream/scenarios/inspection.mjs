import { click, evaluate, navigate, only, plainText, read, screenshot } from '../lib/steps.mjs';

const messages = (level, more) => ['console_messages', { level, ...more }];
const requests = more => ['network_requests', { static: false, ...more }];
const request = (index, part, more) => ['network_request', { index, part, ...more }];
const tall =
  '<body style="margin:0"><h1 style="width:200px;height:50px;margin:0">Top</h1><div style="height:850px"></div>';

export default {
  'core: evaluate': {
    fast: true,
    page: '<h1>Title</h1><script>window.app = { version: 3 }</script>',
    steps: [
      evaluate('() => app'),
      evaluate('document.title + 1'),
      evaluate('async () => { await 0; return [1, null, "x"] }'),
      evaluate('() => {}'),
      evaluate('el => el.textContent', { target: '@heading' }),
      evaluate('() => 7', { filename: 'seven.json' }),
      read('seven.json'),
      evaluate('() => { throw new Error("no") }'),
    ],
  },
  'core: evaluate unusual sources and values': {
    page: '<h1>Title</h1>',
    steps: [
      evaluate('function () { return { b: 1, a: [undefined, NaN, -0, 1e21], when: new Date(0), none: undefined } }'),
      evaluate('() => [document.body, window, new Map([[1, 2]]), /x/g, new URL("/a", location)]'),
      evaluate('[1, 2].map(n => n * 2)'),
      evaluate('() => Promise.reject(new TypeError("refused"))'),
      evaluate('() => { throw "text" }'),
      evaluate('() => missing'),
      evaluate('() => {'),
    ],
  },
  'core: console': {
    fast: true,
    page: '<script>console.log("plain", 1, {a: 2}); console.warn("careful"); console.error("bad"); console.debug("detail")</script>',
    pages: { '/next': '<script>console.info("second", [1, "a"], null, undefined)</script>' },
    steps: [
      messages('info'),
      messages('error'),
      messages('warning', { filename: 'console.txt' }),
      read('console.txt'),
      navigate('$SITE/next'),
      messages('debug'),
      messages('debug', { all: true }),
    ],
  },
  'core: console counts and events follow an action': {
    events: true,
    page: `<button onclick="console.error('bad'); console.warn('careful'); console.log('plain')">Log</button>
      <button onclick="throw new Error('broken')">Throw</button>`,
    steps: [click('@button "Log"'), click('@button "Log"'), click('@button "Throw"'), messages('error')],
  },
  'core: network': {
    fast: true,
    page: `<button onclick="fetch('/api', { method: 'POST', body: 'ping', headers: { 'x-probe': '1' } })
      .then(reply => reply.text()).then(() => fetch('/missing')).then(reply => reply.text())">Call</button>`,
    pages: { '/api': plainText('pong') },
    steps: [
      click('@button'),
      requests(),
      requests({ static: true }),
      requests({ static: true, filter: 'api' }),
      requests({ filename: 'requests.txt' }),
      read('requests.txt'),
      request(2, 'request-body'),
      request(2, 'response-body'),
      request(2, 'response-headers'),
      only(/^(x-probe|content-type): .*/gm, request(2, 'request-headers')),
      only(/^(#|\s*(status|type|mimeType|x-probe):| {2}[A-Z]).*/gm, request(2)),
      request(2, 'response-body', { filename: 'body.txt' }),
      read('body.txt'),
      request(99),
    ],
  },
  'core: network redirects and failures': {
    page: '<h1>Home</h1>',
    pages: {
      '/hop': { status: 307, headers: { location: '/api' } },
      '/api': plainText('pong'),
      '/dropped': request => request.socket.destroy(),
    },
    steps: [
      evaluate('async () => [await (await fetch("/hop")).text(), await fetch("/dropped").catch(() => "failed")]'),
      requests(),
      navigate('$SITE/'),
      requests(),
    ],
  },
  'core: screenshots': {
    fast: true,
    page: tall,
    steps: [
      ['take_screenshot'],
      screenshot({ fullPage: true }),
      screenshot({ target: '@heading' }),
      screenshot({ target: '@heading', element: 'the title', scale: 'device' }),
      screenshot({ type: 'jpeg' }),
      screenshot({ filename: 'shot.webp' }),
      screenshot({ target: '@heading', fullPage: true }),
      screenshot({ filename: '../escape.png' }),
    ],
  },
  'core: output folder and viewport': {
    flags: ['--output-dir', 'out', '--viewport-size', '800x600'],
    page: tall,
    steps: [
      screenshot(),
      screenshot({ filename: 'named.png' }),
      evaluate('() => [innerWidth, innerHeight, screen.width, devicePixelRatio]'),
    ],
  },
  'core: resize and media': {
    fast: true,
    page: '<script>const holds = (...queries) => queries.map(query => matchMedia(query).matches)</script><p>Page</p>',
    steps: [
      ['resize', { width: 390, height: 780 }],
      ['emulate_media', { colorScheme: 'dark', media: 'print' }],
      evaluate('() => [innerWidth, innerHeight, holds("(prefers-color-scheme: dark)", "print")]'),
      ['emulate_media', { media: null, reducedMotion: 'reduce', forcedColors: 'active', contrast: 'more' }],
      evaluate('() => holds("print", "(prefers-reduced-motion)", "(forced-colors)", "(prefers-contrast: more)")'),
      ['emulate_media'],
    ],
  },
};
