// Pages that change or inspect their built-ins work as they do without us.
import { click, evaluate, fixture, only, tabs } from '../lib/steps.mjs';

const START = `<button onclick="setTimeout(() => say('fired'), 50)">Start</button>$LOG`;
const NO_ERRORS = ['console_messages', { level: 'error' }];
const firstLines = only(/^(?! {4}at .*(eval|UtilityScript)).*/gm, NO_ERRORS);

export default {
  'core: a page that removes and shadows globals': {
    fast: true,
    page: `${START}<script>const Math = 0, Number = 0, Reflect = 0; class Node {}
      window.WebSocket = window.EventSource = window.XMLHttpRequest = window.MutationObserver = window.event = window.Proxy = undefined</script>`,
    steps: [click('button'), evaluate('() => ({ total: [2] })'), NO_ERRORS],
  },
  'core: a page that changes prototypes': {
    page: `${START}<script>Object.prototype.toJSON = Array.prototype.toJSON = Date.prototype.toJSON = () => 'mine';
      JSON.stringify = () => 'mine'; Object.prototype.get = () => 'mine'</script>`,
    steps: [click('button'), only(/### Result[^#]*/g, evaluate('() => [[1], 2]')), NO_ERRORS],
  },
  'core: a page that borrows built-ins from a removed frame': {
    page: `<button onclick="go()">Go</button>$LOG<script>
      const frame = document.body.appendChild(document.createElement('iframe'));
      const { setTimeout: later, Element: { prototype: { attachShadow } }, Function: { prototype: { toString } } } = frame.contentWindow;
      frame.remove();
      function go() {
        const root = attachShadow.call(document.createElement('div'), { mode: 'open' });
        later.call(window, () => say([root.mode, toString.call(go).length > 0]), 0);
      }</script>`,
    steps: [click('button'), NO_ERRORS],
  },
  'core: built-ins print, throw and call back as native ones do': {
    page: fixture('builtins'),
    steps: [click('button'), evaluate('() => findings'), firstLines],
  },
  'core: values that JSON has no form for': {
    page: '<p>Page</p><iframe></iframe>',
    steps: [
      evaluate(`() => ({ date: new Date(0), url: new URL('http://127.0.0.1/a'), pattern: /a/, map: new Map([[1, 2]]), bytes: new Uint8Array([1]),
        rect: new DOMRect(1, 2, 3, 4), error: new TypeError('x'), dom: new DOMException('m', 'AbortError'), holes: [undefined, () => 1, NaN],
        own: { a: 1, toJSON: () => 5 }, fields: new (class { a = 1; toJSON() { return 6 } })(), none: new (class { toJSON() { return 7 } })(),
        get broken() { throw 1 }, window, document, list: document.querySelectorAll('p'), foreign: [new frames[0].Error(), new frames[0].Date(0)] })`),
      evaluate('() => 1n'),
      evaluate('() => { const loop = {}; loop.next = loop; return loop }'),
    ],
  },
  'core: an uncaught error from evaluated code keeps its name': {
    page: '<p>Page</p>',
    steps: [evaluate('() => { setTimeout(() => { throw new RangeError("too many") }) }'), only(/RangeError.*\n +at/g, NO_ERRORS)],
  },
  'core: a popup has the size that was asked for': {
    page: `<button id=both onclick="window.open('/small', 'a', 'width=420,height=300')">Both</button>
      <button id=one onclick="window.open('/small', 'b', 'width=420')">One</button>`,
    pages: { '/small': '<p>Small</p>' },
    steps: [click('#both'), click('#one'), ...[1, 2].flatMap(index => [tabs('select', { index }), evaluate('() => [innerWidth, innerHeight]')])],
  },
};
