// Takes seeded random walks on the applications through upstream and forge-mcp, and shows where the two differ.
// See docs/testing.md.
import fs from 'node:fs';
import path from 'node:path';
import { choices } from '../support/choices.mjs';
import { TARGET } from '../support/programs.mjs';
import { NAMES, startApplications } from './lib/applications.mjs';
import { readOptions, wordsOf } from './lib/options.mjs';
import { differencesOf } from './walk/differences.mjs';
import { record } from './walk/record.mjs';
import { drawStep } from './walk/steps.mjs';

const USAGE = `usage: tests/apps/run walk [OPTIONS] [PATTERN]
  PATTERN           only the applications whose name matches: ${NAMES.join(', ')}
  --seed N          the first seed (default: 1)
  --walks N         how many seeds to take on each application (default: 1)
  --steps N         the length of a walk (default: 25)
  --flags='WORDS'   more flags for both servers, such as --flags='--viewport-size 800x600'`;
const RECORDS = path.join(TARGET, 'walk-differences');

const options = readOptions(USAGE, { seed: 1, walks: 1, steps: 25, flags: '' });
// Many steps aim at something that is covered, and would each take the default 5 s.
const flags = ['--timeout-action', '3000', ...wordsOf(options.flags)];
const names = NAMES.filter(name => options.pattern.test(name));
if (!names.length) options.refuse(`No application matches ${options.pattern}.`);

/** Upstream's pages decide the steps. Returns whether the servers agreed. */
async function walk(app, seed) {
  const random = choices(`${app.name} ${seed}`);
  const draw = (index, view, earlier) => index <= options.steps && drawStep(random, app.origin, view, earlier);
  const upstream = await record('upstream', flags, app, { nextStep: draw });
  const replay = index => upstream.steps[index]?.step;
  const forge = await record('forge', flags, app, { nextStep: replay, model: upstream });
  // A slower second pass through upstream tells what it always does from what it happened to do.
  const repeat = () => record('upstream', flags, app, { nextStep: replay, restMs: 1200 });
  const again = differencesOf(upstream, forge).length ? await repeat() : upstream;
  const found = differencesOf(upstream, forge, again);

  const compared = Math.min(forge.steps.length, again.steps.length) - 1;
  console.log(`${found.length ? 'FAIL' : 'ok  '} ${app.name}, seed ${seed}: ${compared} of ${options.steps} steps`);
  if (!found.length) return true;
  for (const { index, part, lines } of found)
    console.log(`     step ${index}, ${part}: ${JSON.stringify(replay(index))}\n${lines.replace(/^/gm, '       ')}`);
  const file = path.join(RECORDS, `${app.name}-${seed}.json`);
  fs.mkdirSync(RECORDS, { recursive: true });
  fs.writeFileSync(file, JSON.stringify({ upstream, forge, again }, null, 1));
  console.log(`     the records are in ${file}`);
  return false;
}

const apps = await startApplications(names);
const outcomes = [];
for (let seed = options.seed; seed < options.seed + options.walks; seed++) {
  for (const app of Object.values(apps)) outcomes.push(await walk(app, seed));
}
console.log(`${outcomes.filter(Boolean).length} of ${outcomes.length} walks agreed`);
process.exit(outcomes.every(Boolean) ? 0 : 1);
