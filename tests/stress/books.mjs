// Runs a flow over a long table against a site that refuses, delays, drops and redirects writes at random, kills
// browsers and the daemon meanwhile, and holds every row's status against the site's own books.
//
//   node tests/stress/books.mjs [--rows 2000] [--kills 8] [--seed 1]
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { running } from '../support/machine.mjs';
import { choices } from '../support/choices.mjs';
import { SUBJECT } from '../support/programs.mjs';
import { serve } from '../support/site.mjs';
import { withWorld } from '../support/world.mjs';

const option = fallback => ({ type: 'string', default: fallback });
const { values } = parseArgs({ options: { rows: option('2000'), kills: option('8'), seed: option('1') } });
const PARALLEL = 4;
const FAULTS = ['refused', 'refused in words', 'redirected', 'dropped', 'booked and dropped', 'delayed'];
/** One request in this many meets a fault. */
const FAULT_ODDS = 12;
const SENDERS = ['page', 'page', 'page', 'timer', 'worker', 'shared worker'];

const SEND = `const send = name => fetch('/book', { method: 'POST', body: name }).then(it => it.text()).catch(() => '')`;
const PAGE = `<h1>Order</h1><label>Customer <input id=customer></label><label>Sender <input id=sender></label>
  <button>Send</button><p id=out></p><script>
    ${SEND};
    const show = words => (out.textContent = words);
    const through = port => { port.onmessage = ({ data }) => show(data); port.postMessage(customer.value) };
    document.querySelector('button').onclick = () => ({
      page: () => send(customer.value).then(show),
      timer: () => setTimeout(() => send(customer.value).then(show), 150),
      worker: () => through(new Worker('/worker.js')),
      'shared worker': () => through(new SharedWorker('/worker.js').port),
    })[sender.value]();
  </script>`;
const WORKER = `${SEND};
  const listen = port => (port.onmessage = ({ data }) => send(data).then(words => port.postMessage(words)));
  listen(self);
  onconnect = ({ ports }) => listen(ports[0]);`;

const names = Array.from({ length: Number(values.rows) }, (_, index) => `Buyer ${index + 1}`);
const count = (map, name) => map.set(name, (map.get(name) ?? 0) + 1);
const received = new Map();
const booked = new Map();
const site = { hasFaults: false, kills: new Map(), requests: 0 };

async function book(request, response) {
  const name = await text(request);
  count(received, name);
  site.kills.get(++site.requests)?.();
  const { below, pick } = choices(`${values.seed} ${name}`);
  const fault = site.hasFaults && below(FAULT_ODDS) === 0 && pick(FAULTS);
  if (fault === 'delayed') await sleep(200 + below(2000));
  if (!fault || fault === 'delayed' || fault === 'booked and dropped') count(booked, name);
  // Chromium itself repeats a request whose connection closes before the first byte of an answer.
  if (fault && fault.endsWith('dropped')) request.socket.end('lost');
  else if (fault === 'redirected') response.writeHead(303, { location: '/elsewhere' }).end();
  else if (fault === 'refused') response.writeHead(pick([400, 409, 429, 500, 503])).end('No.');
  else response.end(fault === 'refused in words' ? 'The shop is closed today.' : 'Thank you for your order.');
}

/** Runs the table until a run ends with results, which a run whose daemon is killed does not. */
async function runTable(agent, more) {
  const args = { name: 'f', rowsFile: 'rows.csv', parallel: PARALLEL, resultsFile: 'results.jsonl', ...more };
  for (;;) {
    const { content } = await agent.client.callTool({ name: 'flow_run', arguments: args }, undefined, { timeout: 3_600_000 });
    if (content[0].text.startsWith('{')) break;
    assert.match(content[0].text, /outcome is unknown/);
  }
  return fs.readFileSync(path.join(agent.workspace, 'results.jsonl'), 'utf8').trim().split('\n').map(line => JSON.parse(line));
}

/** Returns how many rows are unknown although the site got nothing, which only a kill may cause. */
function checkAgainstBooks(rows) {
  let cutOff = 0;
  for (const row of rows) {
    const name = row.parameters.customer;
    const about = `${JSON.stringify(row)}: received ${received.get(name)}, booked ${booked.get(name)}`;
    assert.ok((received.get(name) ?? 0) <= 1, `it was sent twice: ${about}`);
    if (row.status !== 'unknown') assert.equal(row.status === 'done', booked.has(name), about);
    if (row.status === 'unknown' && !received.has(name)) cutOff++;
    else assert.equal(row.wrote, received.has(name), about);
  }
  return cutOff;
}

const pages = {
  '/form': PAGE,
  '/worker.js': { headers: { 'content-type': 'text/javascript' }, body: WORKER },
  '/elsewhere': { body: 'Thank you for your order.' },
  '/book': book,
};
const { origin, close } = await serve(pages);
await withWorld(SUBJECT, async world => {
  const agent = await world.agent('--isolated', '--families', 'flows');
  await agent.call('browser_navigate', { url: `${origin}/form` });
  await agent.call('browser_type', { target: '#customer', text: 'Acme' });
  await agent.call('browser_type', { target: '#sender', text: 'page' });
  await agent.call('browser_click', { target: 'button' });
  await agent.call('flow_save', { name: 'f', parameters: { customer: 'Acme', sender: 'page' } });

  const { below, pick } = choices(values.seed);
  const lines = names.map(name => `${name},${pick(SENDERS)}`);
  fs.writeFileSync(path.join(world.workspace, 'rows.csv'), ['customer,sender', ...lines].join('\n'));
  for (let index = 0; index < Number(values.kills); index++) {
    const role = ['daemon', 'browser', 'renderer'][index % 3];
    const delay = below(300);
    const kill = () => running(world, role).forEach(({ pid }) => process.kill(pid, 'SIGKILL'));
    site.kills.set(2 + below(Math.floor(names.length * 0.9)), () => sleep(delay).then(kill).catch(() => {}));
  }
  site.hasFaults = true;
  checkAgainstBooks(await runTable(agent));
  const rows = await runTable(agent);
  const cutOff = checkAgainstBooks(rows);
  assert.ok(cutOff <= PARALLEL * values.kills, `${cutOff} rows are unknown, and were never sent`);
  assert.deepEqual(rows.filter(row => !row.wrote), [], 'a second run left rows that have written nothing');

  // A person looks the doubtful rows up, and has the rest run again.
  const open = rows.filter(row => row.status !== 'done');
  const numbers = isBooked => open.filter(row => booked.has(row.parameters.customer) === isBooked).map(it => it.row);
  site.hasFaults = false;
  site.kills.clear();
  const last = await runTable(agent, { retry: numbers(false), markDone: numbers(true) });
  assert.deepEqual(last.filter(row => row.status !== 'done' || booked.get(row.parameters.customer) !== 1), []);
  const of = status => rows.filter(row => row.status === status).length;
  console.log(
    `${rows.length} rows agree with the books: ${of('done')} done, ${of('stopped')} stopped and ${of('unknown')} unknown, ` +
      `of which a kill cut off ${cutOff} before they were sent. A retry finished all, and none was booked twice.`,
  );
}).finally(close);
