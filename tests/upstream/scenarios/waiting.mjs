// Results that come late, or by another way than the action's own request.
import { click, fixture, only, plainText, type } from '../lib/steps.mjs';

const LOG = /(paragraph|heading|button "Hit").*/g;
const press = (...names) => names.map(name => only(LOG, click(`#${name}`)));
const script = body => ({ headers: { 'content-type': 'text/javascript' }, body });

/** A job is queued by one request, and its result comes down another that was open before. */
function jobs(delay) {
  let deliver;
  return {
    '/events': (_, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      deliver = text => response.write(`data: ${text}\n\n`);
    },
    '/poll': (_, response) => (deliver = text => response.end(text)),
    '/job': (_, response) => {
      response.end('queued');
      setTimeout(() => deliver('job done'), delay);
    },
  };
}
const JOB = `<button id=job onclick="fetch('/job', { method: 'POST' })">Job</button>$LOG`;
const READY = ['wait_for', { time: 0.3 }];

export default {
  'core: waiting for what workers, ports, frames and browser APIs answer': {
    fast: true,
    page: fixture('replies'),
    pages: {
      '/echo': '<script>onmessage = ({ source, data }) => setTimeout(() => source.postMessage(data, "*"), 100)</script>',
      '/shared.js': script('onconnect = ({ ports: [port] }) => port.onmessage = () => setTimeout(() => port.postMessage("shared"), 100)'),
    },
    steps: [READY, ...press('second', 'port', 'shared', 'frame', 'digest', 'shadow', 'colour', 'text')],
  },
  'core: waiting for timers that were running before the action': {
    page: fixture('loops'),
    steps: [type('input', 'debounced'), ...press('nothing', 'interval', 'ticker')],
  },
  'core: waiting for a result that comes down a stream, after the first sleep': {
    page: `${JOB}<script>new EventSource('/events').onmessage = ({ data }) => say(data)</script>`,
    pages: jobs(650),
    steps: [READY, ...press('job')],
  },
  'core: waiting for a result that a long poll brings': {
    page: `${JOB}<script>fetch('/poll').then(reply => reply.text()).then(say)</script>`,
    pages: jobs(200),
    steps: [only(LOG, READY), ...press('job')],
  },
  'core: waiting for a result that a poll on a timer brings': {
    page: `<button id=job onclick="due = Date.now() + 250">Job</button>$LOG
      <script>let due = Infinity; setInterval(() => fetch('/state').then(() => Date.now() > due && say('job done')), 100)</script>`,
    pages: { '/state': plainText('') },
    steps: press('job'),
  },
  'core: waiting for a clock that ran while the click waited for its element': {
    page: `<style id=hiding>#job { visibility: hidden }</style><button id=job onclick="asked = true">Job</button>$LOG
      <script>let asked, rounds = 0;
        setInterval(() => { hiding.sheet.disabled = ++rounds > 6; if (asked) say('job done') }, 300)</script>`,
    steps: press('job'),
  },
  'core: waiting for a body that follows its head': {
    page: `<button id=go onclick="fetch('/late').then(reply => reply.text()).then(say)">Go</button>$LOG`,
    pages: {
      '/late': (_, response) => {
        response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
        setTimeout(() => response.end('whole'), 1200);
      },
    },
    steps: press('go'),
  },
  'core: waiting for a reply to the page that a click has loaded': {
    page: '<a id=go href=/next>Next</a>',
    pages: {
      '/next': `$LOG<script>onload = () => { const worker = new Worker('/twice.js'); worker.onmessage = ({ data }) => say(data) }</script>`,
      '/twice.js': script('postMessage("first"); setTimeout(postMessage, 100, "second")'),
    },
    steps: press('go'),
  },
};
