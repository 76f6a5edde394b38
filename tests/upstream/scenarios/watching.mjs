import { click, fixture, navigate, snapshot, tabs } from '../lib/steps.mjs';

const devtools = ['--caps', 'devtools'];
const tools = fixture('webmcp');

export default {
  'full: the tools that a page registers': {
    fast: true,
    page: tools,
    pages: { '/plain': '<p>None</p>' },
    steps: [snapshot, click('@button'), tabs('new', { url: '$SITE/plain' }), tabs('select', { index: 0 }), navigate('$SITE/plain')],
  },
  'full: the tools that frames register': {
    page: '<iframe src="/tools"></iframe><iframe src="/tools"></iframe>',
    pages: { '/tools': tools },
    steps: [snapshot],
  },
  'full: --no-webmcp': { flags: ['--no-webmcp'], page: tools, steps: [snapshot] },
  'full: a video for each tab': {
    flags: devtools,
    page: '<p>Page</p>',
    steps: [
      ['stop_video'],
      ['start_video', { filename: 'films/clip.webm', fps: 10 }],
      ['start_video'],
      tabs('new', { url: '$SITE/' }),
      ['stop_video'],
    ],
  },
  'full: highlights stay out of snapshots': {
    flags: devtools,
    page: '<p>One</p><p>Two</p><iframe srcdoc="<button>Inner</button>"></iframe>',
    steps: [['highlight', { target: 'p' }], ['highlight', { target: '@button', element: 'Inner' }], snapshot, ['highlight', { target: 'h1' }]],
  },
};
