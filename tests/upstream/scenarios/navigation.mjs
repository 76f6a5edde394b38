import { only, click, evaluate, fixture, navigate, plainText, read, snapshot, tabs } from '../lib/steps.mjs';

const back = ['navigate_back'];
const dialog = (accept, promptText) => ['handle_dialog', { accept, promptText }];
const attachment = {
  headers: { 'content-type': 'text/plain', 'content-disposition': 'attachment; filename=report.txt' },
  body: 'figures',
};

export default {
  'core: links, redirects, history and status': {
    fast: true,
    files: { 'a.html': '<h1>Local</h1>' },
    page: '<title>One</title><a href=/hop>Next</a>',
    pages: {
      '/hop': { status: 302, headers: { location: '/two' } },
      '/two': `<title>Two</title><button onclick="history.pushState(0, '', '/three')">Push</button>`,
      '/gone': { status: 410, body: '<h1>Gone</h1>' },
    },
    steps: [
      click('@link'),
      click('@button'),
      back,
      back,
      navigate('$SITE/gone'),
      navigate('data:text/html,<h1>Inline</h1>'),
      navigate('file://$WORKSPACE/a.html'),
    ],
  },
  'core: addresses of each kind': {
    page: '<h1 id=top>Home</h1>',
    pages: { '/text': plainText('just text'), '/far': '<title>Far</title><p>Other site' },
    steps: [
      navigate('$SITE/#top'),
      navigate('localhost:$PORT/far'),
      back,
      navigate('$SITE/text?q=a b&r=é'),
      navigate('about:blank'),
    ],
  },
  'core: a navigation that fails': {
    page: '<h1>Home</h1>',
    pages: { '/empty': { status: 204 }, '/dropped': request => request.socket.destroy() },
    // After a navigation that brought no document, upstream titles the old one "Loading …".
    steps: [navigate('$SITE/empty'), only(/^- (Page URL|heading).*/gm, snapshot), navigate('$SITE/dropped')],
  },
  'core: a navigation that times out': {
    flags: ['--timeout-navigation', '1500'],
    start: null,
    pages: { '/never': () => {} },
    steps: [navigate('$SITE/never')],
  },
  'core: a form that posts': {
    page: '<form method=post action=/done><input name=q value=1 aria-label=Query><button>Post</button></form>',
    pages: { '/done': { body: '<title>Done</title><h1>Posted</h1>', delay: 700 } },
    steps: [click('@button'), back],
  },
  'core: file addresses, when allowed': {
    flags: ['--allow-unrestricted-file-access'],
    files: { '../outside.html': '<h1>Outside</h1>' },
    start: null,
    steps: [navigate('file://$WORKSPACE/../outside.html')],
  },
  'core: tabs and popups': {
    fast: true,
    page: '<title>First</title><a href=/pop target=_blank>Open</a>',
    pages: { '/pop': '<title>Popup</title><h1>Popup</h1>' },
    steps: [
      click('@link'),
      tabs('list'),
      tabs('select', { index: 1 }),
      snapshot,
      tabs('new', { url: '$SITE/' }),
      tabs('close', { index: 0 }),
      tabs('close'),
      tabs('select', { index: 7 }),
    ],
  },
  'core: blank tabs, and the last one closed': {
    page: '<title>First</title>',
    steps: [tabs('new'), tabs('select'), tabs('close', { index: 5 }), tabs('close'), tabs('close'), navigate('$SITE/')],
  },
  'core: closing the only tab drops an isolated state': {
    fast: true,
    page: '<h1>Home</h1>',
    steps: [
      evaluate('() => (localStorage.kept = "yes")'),
      ['close'],
      navigate('$SITE/'),
      evaluate('() => localStorage.length'),
    ],
  },
  'core: a profile keeps its state': {
    profile: ['--user-data-dir', '$WORKSPACE/../profile'],
    page: '<h1>Home</h1>',
    steps: [
      evaluate('() => (localStorage.kept = "yes")'),
      ['close'],
      navigate('$SITE/'),
      evaluate('() => localStorage.kept'),
    ],
  },
  'core: dialogs': {
    fast: true,
    page: fixture('dialogs'),
    steps: [
      click('@button "Confirm"'),
      click('e3'),
      dialog(false),
      snapshot,
      click('@button "Prompt"'),
      dialog(true, 'Ada'),
      snapshot,
      dialog(true),
    ],
  },
  'core: dialogs in a row, and from a script': {
    page: fixture('dialogs'),
    steps: [
      click('@button "Twice"'),
      dialog(true),
      dialog(true),
      snapshot,
      evaluate('() => say(confirm("Script?"))'),
      snapshot,
      dialog(true),
      snapshot,
    ],
  },
  'core: download from a link': {
    page: '<a href=/report>Report</a>',
    pages: { '/report': attachment },
    steps: [click('@link'), ['wait_for', { time: 1 }], read('.playwright-mcp/report.txt')],
  },
  'core: wait for': {
    fast: true,
    flags: ['--timeout-action', '4000'],
    page: `$LOG<button onclick="setTimeout(say, 2000, 'ready')">Start</button>`,
    steps: [
      click('@button'),
      ['wait_for', { text: 'ready' }],
      ['wait_for', { textGone: 'idle' }],
      ['wait_for', { time: 0.1 }],
      ['wait_for', { text: 'never' }],
      ['wait_for'],
    ],
  },
};
