// Times every tool through MCP over stdio, over HTTP and from the shell, beside bare CDP.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { ROUNDS, Samples, afterPause, range, report } from '../../support/measure.mjs';
import { MODULES, SUBJECT } from '../../support/programs.mjs';
import { barePages } from './floor.mjs';
import { UNTIMED, onPage, others, recorded } from './tool-calls.mjs';

const FLAGS = [
  ...['--isolated', '--viewport-size', '1280x720', '--lean'],
  ...['--caps', 'vision,pdf,devtools,storage,network,testing,config'],
];
const SMALL = 'a small page';
const PAGES = { [SMALL]: '/controls?10', "Rust's `str`": '/rust/std/controls.html', '5,000 rows': '/controls?5000' };
const IDLE = 'no tool';
const MOST_OVER_FLOOR = 2;
/** A gap of less than one frame is within the noise of this benchmark. */
const FRAME_MS = 17;
const AXE = `${fs.readFileSync(path.join(MODULES, 'axe-core/axe.min.js'), 'utf8')};0`;

const overMcp = agent => ({
  call: async (tool, args) => (await agent.call(tool, args)).content[0]?.text ?? '',
  idle: () => agent.client.ping(),
  listed: async () => (await agent.client.listTools()).tools.map(tool => tool.name),
});
const asWord = ([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`;

/** Each gives `call`, and `idle`, which crosses the interface and does nothing. */
const INTERFACES = {
  stdio: async (world, flags) => overMcp(await world.agent(...flags)),
  HTTP: async (world, flags) => overMcp(await world.httpAgent(await world.listen(...flags))),
  shell: async (world, flags) => ({
    call: (tool, args) => world.cli(...SUBJECT.flags, ...flags, 'call', tool, ...Object.entries(args).map(asWord)),
    idle: () => promisify(execFile)('true'),
  }),
};

/** The families that a server is started with, and the calls that are made on it. */
const SERVERS = {
  'sessions,instances,actions,debug': (page, url, round) => [
    ...onPage(url),
    ...(page === SMALL ? others(url, round, AXE) : []),
  ],
  flows: (_page, url, round) => recorded(url, round),
};
const callsOn = (...where) => Object.values(SERVERS).flatMap(calls => calls(...where));

async function timeTools({ call, idle, listed }, callsOf, timeIn) {
  const timed = new Set([...UNTIMED, ...callsOn(SMALL, 'http://127.0.0.1', 0).map(([label]) => label)]);
  assert.deepEqual((await listed?.())?.filter(name => !timed.has(name)) ?? [], [], 'these tools are not timed');
  // The first round starts the browser and Playwright, and is not counted.
  for (const round of range(ROUNDS + 1)) {
    const state = { last: '' };
    await timeIn(round)(IDLE, idle);
    for (const [label, args, floor, shows] of callsOf(round)) {
      const work = () => call(label.split(' ')[0], typeof args === 'function' ? args(state) : args);
      state.last = await (floor ? timeIn(round)(label, work) : work());
      if (shows) assert.ok(shows.test(state.last), `${label} answered:\n${state.last.slice(0, 1000)}`);
    }
  }
}

async function timeFloors(world, page, url, timeIn) {
  const newPage = await barePages(world);
  for (const round of range(ROUNDS + 1)) {
    const bare = { ...(await newPage()), url, newPage, others: [] };
    await bare.open(url);
    for (const [label, , floor] of callsOn(page, url, round).filter(([, , floor]) => floor)) {
      await floor.prepare?.(bare);
      await timeIn(round)(label, () => floor(bare));
    }
    await bare.close();
  }
}

export async function tools(site) {
  const outcomes = [];
  const names = Object.keys(INTERFACES).filter(name => new RegExp(process.env.INTERFACES ?? '').test(name));
  for (const [page, address] of Object.entries(PAGES).filter(([name]) =>
    new RegExp(process.env.ONLY ?? '').test(name),
  )) {
    const samples = new Samples();
    const url = site.origin + address;
    const timeIn = column => round => samples.meter(round ? column : 'warming up').time;
    for (const name of names) {
      for (const [families, calls] of Object.entries(SERVERS)) {
        await afterPause(SUBJECT, async world => {
          fs.writeFileSync(path.join(world.workspace, 'note.txt'), 'A note');
          const connected = await INTERFACES[name](world, [...FLAGS, '--families', families]);
          await timeTools(connected, round => calls(page, url, round), timeIn(name));
        });
      }
    }
    await afterPause(SUBJECT, world => timeFloors(world, page, url, timeIn('floor')));
    const rowOf = ([label]) => {
      const floor = samples.median(label, 'floor');
      const times = names.map(name => samples.median(label, name));
      const floors = names.map(name => floor + samples.median(IDLE, name));
      const met = times.every((ms, at) => ms <= Math.max(MOST_OVER_FLOOR * floors[at], floors[at] + FRAME_MS));
      return { cells: [`\`${label}\``, ...times, floor], met };
    };
    const idle = { cells: [IDLE, ...names.map(name => samples.median(IDLE, name)), ''], met: true };
    const rows = callsOn(page, url, 0)
      .filter(([, , floor]) => floor)
      .map(rowOf);
    outcomes.push(...report([`${page} (ms)`, ...names, 'floor'], [idle, ...rows]));
  }
  return outcomes;
}
