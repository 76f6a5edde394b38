// Many agents at work while renderers, browsers, the daemon and clients are killed. See docs/testing.md.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { median, range, report } from '../../support/measure.mjs';
import { SUBJECT } from '../../support/programs.mjs';
import { withWorld } from '../../support/world.mjs';
import { Ledger } from './lib/ledger.mjs';
import { leftovers, measureDaemon, running } from '../../support/machine.mjs';
import { choices } from '../../support/choices.mjs';
import { Worker } from './lib/worker.mjs';

const DEFAULTS = { seed: 1, agents: 32, calls: 20_000, faults: 36 };
const VICTIMS = ['renderer', 'browser', 'daemon', 'client'];
/** The small faults come twice as often. */
const TURNS = ['renderer', 'daemon', 'client', 'renderer', 'browser', 'client'];
/** The daemon is spared from this share of the calls on. */
const SPARED_FROM = 0.5;
/** And it is watched from this one on. */
const WATCHED_FROM = 0.6;
const SAMPLES = 60;
/** In a shorter run the daemon is still warming up while it is sampled. */
const LEAST_CALLS_FOR_FLATNESS = 1000;
const RULES = {
  foreign: "answers from another session's page",
  repeat: 'POSTs repeated',
  lost: 'logins lost that were a second old, and not reported',
  logout: 'logouts undone that were answered',
  address: 'tabs on another address after a fault',
  input: 'forms sent without their input, and reported as done',
  refusal: 'refusals that hid the page, or came twice',
  unanswered: 'calls not answered',
  left: 'processes, locks, sockets and temporary files left',
};

function options() {
  const names = Object.keys(DEFAULTS);
  const { values } = parseArgs({ options: Object.fromEntries(names.map(name => [name, { type: 'string' }])) });
  const chosen = Object.fromEntries(names.map(name => [name, Number(values[name] ?? DEFAULTS[name])]));
  const wrong = names.find(name => !Number.isInteger(chosen[name]) || chosen[name] < 1);
  if (wrong) throw new Error(`--${wrong} takes a whole number of 1 or more`);
  return chosen;
}

/** What happens at which call. Every kind of victim has its turn, at a random point of its stretch of calls. */
function schedule({ calls, faults }, random, { strike, sample }) {
  const events = new Map();
  const at = (call, event) => events.set(call, [...(events.get(call) ?? []), event]);
  const stretch = Math.floor(calls / (faults + 1));
  for (const turn of range(faults)) {
    const call = Math.floor(stretch * (turn + 0.5)) + random.below(stretch);
    const victim = TURNS[turn % TURNS.length];
    at(call, () => strike(victim === 'daemon' && call >= calls * SPARED_FROM ? 'renderer' : victim));
  }
  for (const turn of range(SAMPLES)) at(Math.floor(calls * (WATCHED_FROM + ((1 - WATCHED_FROM) * turn) / SAMPLES)), sample);
  return events;
}

async function soak(world, settings) {
  const ledger = new Ledger();
  const random = choices(`${settings.seed} faults`);
  const samples = [];
  fs.mkdirSync(world.env.FORGE_HOME, { mode: 0o700 });
  fs.writeFileSync(path.join(world.env.FORGE_HOME, 'config.toml'), `desks = ${settings.agents * 2}\n`);

  const strike = victim => {
    const candidates = victim === 'client' ? workers : running(world, victim);
    if (!candidates.length) return;
    const chosen = random.pick(candidates);
    (victim === 'client' ? [chosen] : workers).forEach(worker => worker.expectFault(victim));
    try {
      if (victim === 'client') chosen.killClient();
      else process.kill(chosen.pid, 'SIGKILL');
      ledger.counts[victim]++;
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  };
  const events = schedule(settings, random, { strike, sample: () => samples.push(measureDaemon(world)) });
  const run = {
    ...{ world, ledger, seed: settings.seed, site: await ledger.serve() },
    isOver: () => ledger.counts.calls >= settings.calls,
    // After the call has been sent, so that a fault can meet it.
    countCall: () => events.get(++ledger.counts.calls)?.forEach(event => setImmediate(event)),
  };
  const progress = () => console.error(`${ledger.counts.calls} calls`);
  if (process.stderr.isTTY || process.env.STDERR) setInterval(progress, 30_000).unref();
  const workers = range(settings.agents).map(number => new Worker(number, run));
  await Promise.all(workers.map(worker => worker.work())).finally(run.site.close);
  await Promise.all(workers.map(worker => worker.close()));
  for (const leftover of await leftovers(world)) ledger.violate('left', leftover);
  return { ledger, samples: samples.filter(Boolean) };
}

/** Holds the last third of the samples against the first. Sessions that are healing just then make a little noise. */
function flatness(samples, key, label, slack) {
  const third = Math.floor(samples.length / 3);
  const [early, late] = [samples.slice(0, third), samples.slice(-third)].map(part => median(part.map(it => it[key])));
  const cells = [label, `${+early.toFixed(1)} → ${+late.toFixed(1)}`, `at most 10% + ${slack} more`];
  return { cells, met: late <= early * 1.1 + slack };
}

const settings = options();
const started = performance.now();
const { ledger, samples } = await withWorld(SUBJECT, world => soak(world, settings));
const { counts, violations } = ledger;
console.log(
  `Seed ${settings.seed}: ${settings.agents} agents, ${counts.calls} calls, ${Math.round((performance.now() - started) / 1000)} s.`,
  `Killed: ${VICTIMS.map(victim => `${counts[victim]} ${victim}s`).join(', ')}.`,
  `\n${counts.orders} POSTs, ${counts.loginChecks} logins checked, ${counts.recoveries} recoveries.`,
  `${counts.logoutChecks} logouts, ${counts.addressChecks} addresses and ${counts.saves} forms checked, ${counts.refusals} calls refused for lost input.`,
  `\nLogins lost: ${counts.youngLogins} under a second old, ${counts.reportedLosses} reported to an --isolated caller.`,
  `\nErrors: ${counts.errorsAtFaults} at a fault, ${counts.otherErrors} at other times.\n`,
);
const rows = Object.entries(RULES).map(([name, label]) => {
  const { length } = violations.filter(({ rule }) => rule === name);
  return { cells: [label, `${length}`, '0'], met: !length };
});
if (settings.calls >= LEAST_CALLS_FOR_FLATNESS)
  rows.push(flatness(samples, 'memory', "the daemon's memory (MiB)", 2), flatness(samples, 'files', "the daemon's open files", 4));
process.exit(report(['soak', 'measured', 'required'], rows).every(Boolean) ? 0 : 1);
