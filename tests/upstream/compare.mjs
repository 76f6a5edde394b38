// Checks that the same calls get the same answers from upstream and from forge-mcp. See README.md.
import fs from 'node:fs';
import path from 'node:path';
import { upstreamAnswers } from './lib/expected.mjs';
import { difference, eventsOf, normalize } from '../support/normalize.mjs';
import { play, stepsOf } from './lib/play.mjs';
import { ROOT, SUBJECT } from '../support/programs.mjs';
import { IS_FAST } from '../support/tier.mjs';
import { withWorld } from '../support/world.mjs';

const JOBS = Number(process.env.JOBS ?? 2);
const NEEDS_A_PERSON = ['browser_annotate'];

async function loadScenarios() {
  const folder = new URL('scenarios/', import.meta.url);
  const topics = await Promise.all(fs.readdirSync(folder).map(file => import(new URL(file, folder))));
  return topics.flatMap(topic => Object.entries(topic.default));
}

function checkEveryToolHasACase(scenarios) {
  const { tools } = JSON.parse(fs.readFileSync(path.join(ROOT, 'specs/playwright-mcp-tools.json'), 'utf8'));
  const called = new Set(scenarios.flatMap(([, scenario]) => stepsOf(scenario).map(([tool]) => `browser_${tool}`)));
  const missing = tools
    .map(({ tool }) => tool.name)
    .filter(name => !called.has(name) && !NEEDS_A_PERSON.includes(name));
  if (missing.length) throw new Error(`No scenario of the fast tier calls ${missing.join(', ')}.`);
}

function assertSame(label, expected, actual) {
  const found = difference(expected, actual);
  if (found) throw new Error(`${label}\n${found}`);
}

async function compare(scenario, host) {
  const expected = await upstreamAnswers(scenario);
  const steps = stepsOf(scenario).map(([tool, args = {}, options], index) => ({
    label: `step ${index}: ${tool} ${JSON.stringify(args)}`,
    view: answer => normalize(answer, { ...scenario, ...options }),
  }));
  if (process.env.SHOW) {
    for (const [index, { label, view }] of steps.entries()) console.log(`>>> ${label}\n${view(expected[index])}`);
    console.log(`>>> events\n${eventsOf(expected)}`);
    return;
  }
  const actual = [];
  function check(answer) {
    const { label, view } = steps[actual.length];
    assertSame(label, view(expected[actual.length]), view(answer));
    actual.push(answer);
  }
  // A profile's browser is not shared, and would outlive the scenario's folder in a shared daemon.
  await play(SUBJECT, scenario, check, scenario.profile ? undefined : host);
  assertSame('events of the whole scenario', eventsOf(expected), eventsOf(actual));
}

const scenarios = await loadScenarios();
const sample = scenarios.filter(([, { fast }]) => fast);
checkEveryToolHasACase(sample);
const pattern = process.argv[2];
const chosen = IS_FAST && !pattern ? sample : scenarios.filter(([name]) => new RegExp(pattern ?? '').test(name));
const queue = chosen.values();
let failed = 0;

async function work(host) {
  for (const [name, scenario] of queue) {
    try {
      await compare(scenario, host);
      console.log(`${process.env.SHOW ? 'shown' : 'ok  '} ${name}`);
    } catch (error) {
      failed++;
      console.log(`FAIL ${name}\n${error.message.slice(0, 2500).replace(/^/gm, '       ')}`);
    }
  }
}

await withWorld(SUBJECT, host => Promise.all(Array.from({ length: JOBS }, () => work(host))));
console.log(`${chosen.length - failed} ${process.env.SHOW ? 'shown' : 'passed'}, ${failed} failed`);
process.exit(failed || !chosen.length ? 1 : 0);
