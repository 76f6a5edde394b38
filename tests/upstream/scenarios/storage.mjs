import { evaluate, navigate } from '../lib/steps.mjs';

const flags = ['--caps', 'storage'];
const page = '<p>Page</p>';
const setCookie = (name, more) => ['cookie_set', { name, value: '1', ...more }];
const webStorage = store => ({
  flags,
  page,
  steps: [
    [`${store}_list`],
    [`${store}_set`, { key: 'a', value: `it's "one"` }],
    [`${store}_get`, { key: 'a' }],
    [`${store}_get`, { key: 'absent' }],
    [`${store}_list`],
    [`${store}_delete`, { key: 'a' }],
    [`${store}_set`, { key: 'b', value: '' }],
    [`${store}_list`],
    [`${store}_clear`],
    [`${store}_list`],
  ],
});
const savedState = {
  cookies: [
    {
      name: 'sid',
      value: 'ada',
      domain: '127.0.0.1',
      path: '/',
      expires: -1,
      httpOnly: false,
      secure: false,
      sameSite: 'Lax',
    },
  ],
  origins: [{ origin: '$SITE', localStorage: [{ name: 'token', value: 'ada' }] }],
};

export default {
  'full: cookies': {
    fast: true,
    flags,
    page,
    steps: [
      ['cookie_list'],
      setCookie('a', { httpOnly: true }),
      ['cookie_get', { name: 'a' }],
      ['cookie_get', { name: 'absent' }],
      setCookie('b', { domain: 'localhost', path: '/deep', sameSite: 'Strict' }),
      ['cookie_list', { domain: 'localhost' }],
      ['cookie_list', { path: '/deep' }],
      ['cookie_delete', { name: 'a' }],
      ['cookie_list'],
      ['cookie_clear'],
      ['cookie_list'],
    ],
  },
  'full: localStorage': { fast: true, ...webStorage('localstorage') },
  'full: sessionStorage': { fast: true, ...webStorage('sessionstorage') },
  'full: save and restore the storage state': {
    fast: true,
    flags,
    page,
    steps: [
      setCookie('a'),
      ['localstorage_set', { key: 'k', value: 'v' }],
      ['storage_state'],
      ['storage_state', { filename: 'state.json' }],
      ['cookie_clear'],
      ['localstorage_clear'],
      ['set_storage_state', { filename: 'state.json' }],
      ['cookie_list'],
      ['localstorage_list'],
    ],
  },
  'full: start from a storage state': {
    flags: ['--storage-state', 'state.json'],
    files: { 'state.json': JSON.stringify(savedState) },
    page: '<script>document.write(document.cookie, " ", localStorage.token)</script>',
    steps: [evaluate('() => (localStorage.token = "bob")'), navigate('$SITE/')],
  },
};
