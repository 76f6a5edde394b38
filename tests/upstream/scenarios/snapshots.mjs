import fs from 'node:fs';
import { only, click, evaluate, fixture, read, snapshot, type } from '../lib/steps.mjs';

const PAGE_FIXTURES = new URL('../../features/page/fixtures/', import.meta.url);
const pageFixtures = Object.fromEntries(
  fs
    .readdirSync(PAGE_FIXTURES)
    .filter(name => name.endsWith('.html'))
    .map(name => [`/${name}`, fs.readFileSync(new URL(name, PAGE_FIXTURES), 'utf8')]),
);

const butRefNumbers = step => only(/^.*?(\[ref=(f\d+)?e|$)/gm, step);

export default {
  ...Object.fromEntries(
    Object.keys(pageFixtures).map(start => [
      `core: snapshot of page fixture ${start.slice(1)}`,
      { pages: pageFixtures, start },
    ]),
  ),
  'core: snapshot of landmarks, text and lists': { page: fixture('landmarks') },
  'core: snapshot of states': { page: fixture('states') },
  'core: snapshot of hidden things': { page: fixture('hidden') },
  'core: snapshot of computed names': { page: fixture('names') },
  'core: snapshot by depth, by target and to a file': {
    page: fixture('table'),
    steps: [
      ['snapshot', { depth: 2 }],
      ['snapshot', { target: 'tbody' }],
      ['snapshot', { target: '@button "Buy"' }],
      ['snapshot', { filename: 'saved.yml' }],
      read('saved.yml'),
      ['snapshot', { target: '#absent' }],
      ['snapshot', { target: 'e999' }],
    ],
  },
  'core: snapshot with boxes': {
    page: '<body style="margin:0"><button style="position:absolute;left:10px;top:20px;width:100px;height:30px">Go</button>',
    steps: [['snapshot', { boxes: true }]],
  },
  'core: snapshot before any page': {
    start: null,
    steps: [snapshot, ['tabs', { action: 'list' }], evaluate('() => location.href')],
  },
  'core: shadow DOM and slots': { page: fixture('shadow'), steps: [click('@button "Shadow"'), click('x-card button')] },
  'core: frames, same-site and cross-site': {
    fast: true,
    page: '<h1>Top</h1><iframe src=/inner></iframe><iframe style="margin:60px;border:9px solid" src="$OTHER/far"></iframe>',
    pages: {
      '/inner': `<button onclick="this.textContent='Done'">Near</button>`,
      '/far': `<input aria-label=Card><button onclick="this.textContent='Paid'">Pay</button>`,
    },
    steps: [
      snapshot,
      click('@button "Near"'),
      type('@textbox "Card"', '4242'),
      click('@button "Pay"'),
      evaluate('el => el.value', { target: '@textbox "Card"' }),
    ],
  },
  'core: frames that nest, hide and navigate': {
    page: '<iframe src="$OTHER/middle" width=500 height=300></iframe><iframe hidden src=/end></iframe>',
    pages: {
      '/middle': '<h2>Middle</h2><iframe srcdoc="<a href=/end>Onward</a>"></iframe>',
      '/end': '<button>End</button>',
    },
    // In a frame's second document upstream gives out the refs of its first again. We count on.
    steps: [snapshot, ...[click('@link "Onward"'), click('@button "End"')].map(butRefNumbers), click('f9e1')],
  },
  'core: refs outlive a change, and a removed one is refused': {
    page: `<button onclick="this.insertAdjacentHTML('beforebegin', '<a href=#>New</a>')">Add</button><button onclick="this.remove()">Drop</button>`,
    steps: [click('e2'), click('e3'), click('e3'), click('e2')],
  },
  'core: find': {
    fast: true,
    page: fixture('form'),
    steps: [
      ['find', { text: 'paid' }],
      ['find', { regex: '/^.*(norway|send)/i' }],
      ['find', { regex: 'radio "\\w+"' }],
      ['find', { text: 'absent' }],
      ['find', { text: 'Level', filename: 'found.txt' }],
      read('found.txt'),
      ['find', { text: 'a', regex: 'b' }],
      ['find'],
    ],
  },
};
