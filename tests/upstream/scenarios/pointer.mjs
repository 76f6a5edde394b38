import { SHORT_TIMEOUT, click, evaluate, fixture, plainText, snapshot } from '../lib/steps.mjs';

const seen = evaluate('() => seen.splice(0)');

export default {
  'core: click variants': {
    page: `<button ondblclick="say('double')" oncontextmenu="say('right'); return false"
      onclick="say('click ' + event.shiftKey + event.isTrusted)">Hit</button>$LOG`,
    steps: [
      click('@button', { element: 'Hit button' }),
      click('@button', { doubleClick: true }),
      click('@button', { button: 'right' }),
      click('@button', { modifiers: ['Shift'] }),
    ],
  },
  'core: the events of a click': {
    page: fixture('events'),
    steps: [
      click('@button', { doubleClick: true }),
      click('@button', { button: 'middle', modifiers: ['ControlOrMeta', 'Shift'] }),
      seen,
    ],
  },
  'core: click waits until it can land': {
    page: fixture('actionable'),
    steps: [click('@button "Arm"'), click('#far')],
  },
  'core: click on awkward targets': {
    page: fixture('awkward-targets'),
    steps: ['#scrolled', '#wrapped', '#turned', '#dot', '#outer', '#low'].map(target => click(target)),
  },
  'core: a covered element is an error': {
    flags: SHORT_TIMEOUT,
    page: `<button onclick="say('wrong')">Under</button><div style="position:fixed;inset:0" onclick="say('wrong')"></div>$LOG`,
    steps: [click('@button'), snapshot],
  },
  'core: a disabled or hidden element is an error': {
    flags: SHORT_TIMEOUT,
    page: '<button disabled>Off</button><button id=gone hidden>Gone</button>',
    steps: [click('@button "Off"'), ['hover', { target: '#gone' }]],
  },
  'core: the answer holds a late render': {
    page: fixture('late'),
    pages: { '/slow': plainText('fetched', 900), '/next': '<title>Next</title><h1>Arrived</h1>' },
    steps: ['Timer', 'Fetch', 'Worker', 'Leave'].map(name => click(`@button "${name}"`)),
  },
  'core: hover': {
    page: '<style>li ul{display:none}li:hover ul{display:block}</style><ul><li><a href=#>Menu</a><ul><li><a href=#sub>Sub</a></ul></ul>',
    steps: [['hover', { target: '@link "Menu"' }], click('@link "Sub"')],
  },
  'core: drag and drop': {
    fast: true,
    files: { 'a.txt': 'hello' },
    page: fixture('drag'),
    steps: [
      ['drag', { startTarget: '@button', endTarget: '@heading' }],
      ['drop', { target: '@heading', data: { 'text/plain': 'outside' } }],
      ['drop', { target: '@heading', paths: ['a.txt'] }],
      ['drop', { target: '@heading' }],
      ['drop', { target: '@button', data: { 'text/plain': 'unwanted' } }],
    ],
  },
  'full: mouse': {
    fast: true,
    flags: ['--caps', 'vision'],
    page: `<body style="height:3000px" onmouseup="say([event.clientX, event.clientY, event.button, event.detail])">$LOG`,
    steps: [
      ['mouse_click_xy', { x: 40, y: 90 }],
      ['mouse_click_xy', { x: 50, y: 95, button: 'right', clickCount: 2, delay: 10 }],
      ['mouse_drag_xy', { startX: 300, startY: 200, endX: 400, endY: 250 }],
      ['mouse_move_xy', { x: 500, y: 300 }],
      ['mouse_down'],
      ['mouse_up'],
      ['mouse_down', { button: 'right' }],
      ['mouse_up', { button: 'right' }],
      ['mouse_wheel', { deltaX: 0, deltaY: 200 }],
      snapshot,
    ],
  },
};
