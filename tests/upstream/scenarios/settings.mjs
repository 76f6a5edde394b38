import { click, evaluate, field, fixture, navigate, press, screenshot, snapshot, type } from '../lib/steps.mjs';

const form = fixture('form');
const page = '<p>Page</p>';
const reach = evaluate('() => fetch("$OTHER/", { mode: "no-cors" }).then(() => "reached", () => "blocked")');
const device = evaluate(
  '() => [innerWidth, innerHeight, devicePixelRatio, navigator.maxTouchPoints, navigator.userAgent]',
);
const codeIn = language => ({
  flags: ['--codegen', language],
  page: form,
  steps: [
    click('@checkbox', { modifiers: ['Shift'] }),
    type('@textbox "Name"', `it's "Ada"`),
    press('Tab'),
    ['select_option', { target: '@combobox', values: ['Peru'] }],
    ['fill_form', { fields: [field('radio', 'Paid', 'true')] }],
  ],
});

export default {
  'full: code in Python': codeIn('python'),
  'full: code in Java': codeIn('java'),
  'full: code in C#': codeIn('csharp'),
  'full: no code, no snapshots, no images': {
    fast: true,
    flags: ['--codegen', 'none', '--snapshot-mode', 'none', '--image-responses', 'omit'],
    page: form,
    steps: [snapshot, click('@checkbox'), screenshot()],
  },
  'full: only images, absolute paths, boxes and a test id': {
    flags: [
      '--image-responses',
      'only',
      '--file-paths',
      'absolute',
      '--snapshot-boxes',
      '--test-id-attribute',
      'data-qa',
    ],
    page: '<button data-qa=go style="display:block;width:80px;height:30px">Go</button>',
    steps: [click('@button'), screenshot()],
  },
  'full: secrets': {
    flags: ['--secrets', 'secrets.env'],
    files: { 'secrets.env': '# A comment\nPASS="hunter2hunter2"\n' },
    page: form,
    steps: [
      type('@textbox "Name"', 'PASS'),
      ['fill_form', { fields: [field('textbox', 'Bio', 'PASS')] }],
      snapshot,
      evaluate('() => [document.forms[0].name.value, document.forms[0].bio.value.length]'),
    ],
  },
  'full: init script, agent and config file': {
    flags: ['--init-script', 'init.js', '--user-agent', 'Probe/1', '--config', 'config.json'],
    files: {
      'init.js': 'window.early = 1',
      'config.json': JSON.stringify({ browser: { contextOptions: { locale: 'de-DE', timezoneId: 'Asia/Tokyo' } } }),
    },
    page,
    steps: [
      evaluate(
        '() => [early, navigator.userAgent, navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone]',
      ),
    ],
  },
  'full: a flag beats the environment, which beats the file': {
    flags: ['--config', 'config.json', '--user-agent', 'Flag/1'],
    env: { PLAYWRIGHT_MCP_USER_AGENT: 'Environment/1', PLAYWRIGHT_MCP_VIEWPORT_SIZE: '700x500' },
    files: {
      'config.json': JSON.stringify({
        browser: {
          contextOptions: { userAgent: 'File/1', viewport: { width: 600, height: 400 }, deviceScaleFactor: 2 },
        },
      }),
    },
    page,
    steps: [device, screenshot(), screenshot({ scale: 'device' })],
  },
  'full: init page': {
    flags: ['--init-page', 'init.cjs'],
    files: { 'init.cjs': 'exports.default = ({ page }) => page.setViewportSize({ width: 500, height: 400 });' },
    page,
    steps: [evaluate('() => [innerWidth, innerHeight]')],
  },
  'full: device': {
    flags: ['--device', 'Pixel 7'],
    page: `<meta name=viewport content="width=device-width">${page}`,
    steps: [device],
  },
  'full: mobile': { flags: ['--mobile'], page, steps: [device] },
  'full: allowed origins': { flags: ['--allowed-origins', '$SITE'], page, steps: [reach, navigate('$OTHER/')] },
  'full: blocked origins': { flags: ['--blocked-origins', '$OTHER'], page, steps: [reach] },
  'full: permissions and service workers': {
    flags: ['--grant-permissions', 'geolocation', '--block-service-workers'],
    page,
    pages: { '/worker.js': { headers: { 'content-type': 'text/javascript' }, body: '' } },
    steps: [
      evaluate('async () => (await navigator.permissions.query({ name: "geolocation" })).state'),
      evaluate(
        'async () => { await navigator.serviceWorker.register("/worker.js"); return (await navigator.serviceWorker.getRegistrations()).length }',
      ),
    ],
  },
  'full: console level': {
    flags: ['--console-level', 'error'],
    events: true,
    page: `<button onclick="console.log('plain')">Log</button><button onclick="console.error('bad')">Fail</button>`,
    steps: [click('@button "Log"'), click('@button "Fail"')],
  },
};
