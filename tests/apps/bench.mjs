// Has forge-mcp and upstream do tasks on real applications, and reports how each did. See docs/testing.md.
import fs from 'node:fs';
import { NAMES, loadTasks, startApplications } from './lib/applications.mjs';
import { attemptAll, standingCost, warmUp } from './lib/attempt.mjs';
import { keepCoresBusy } from './lib/load.mjs';
import { readOptions, wordsOf } from './lib/options.mjs';
import { SERVERS } from './lib/servers.mjs';
import { printSavings, printTables } from './lib/tables.mjs';
import { faultsOf } from './lib/verdict.mjs';

const USAGE = `usage: tests/apps/run bench [OPTIONS] [PATTERN]
  PATTERN           only the tasks whose name matches, such as '^(django|react):'
  --rounds N        how often each server tries each task (default: 1)
  --servers LIST    of upstream, forge, fenced, thrifty and lean (default: upstream,forge). lean is forge-mcp with
                    --lean, fenced with a policy that allows only the application's origin, and thrifty is upstream's newest
                    version, used through its diffs and browser_find
  --busy            keep every core busy meanwhile
  --flags='WORDS'   more flags for forge-mcp, such as --flags='--snapshot-mode diff'
  --save FILE       write the results as JSON
  --against FILE    take upstream's results from such a file, and run forge-mcp alone`;

const options = readOptions(USAGE, { rounds: 1, servers: '', busy: false, flags: '', save: '', against: '' });
const servers = (options.servers || (options.against ? 'forge' : 'upstream,forge')).split(',');
if (!servers.every(server => Object.hasOwn(SERVERS, server))) options.refuse(`No such servers: ${options.servers}.`);
if (options.against && servers.includes('upstream')) options.refuse('--against takes the place of running upstream.');

function savedUpstream(file) {
  if (!fs.existsSync(file)) options.refuse(`${file} is missing.`);
  const { busy, run } = JSON.parse(fs.readFileSync(file, 'utf8'));
  if (!run?.upstream) options.refuse(`${file} has no results of upstream.`);
  if (busy !== options.busy) options.refuse(`${file} was measured ${busy ? 'with' : 'without'} --busy.`);
  return run.upstream.filter(({ task }) => options.pattern.test(task));
}

const chosen = (await Promise.all(NAMES.map(loadTasks))).flat().filter(({ name }) => options.pattern.test(name));
if (!chosen.length) options.refuse(`No task matches ${options.pattern}.`);
const run = options.against ? { upstream: savedUpstream(options.against) } : {};

const apps = await startApplications([...new Set(chosen.map(({ appName }) => appName))]);
const tasks = chosen.map(task => ({ ...task, app: apps[task.appName] }));
await warmUp(servers[0], Object.values(apps));
if (options.busy) keepCoresBusy();

for (let round = 1; round <= options.rounds; round++) {
  for (const server of servers) {
    await attemptAll(
      server,
      ['forge', 'fenced', 'lean'].includes(server) ? wordsOf(options.flags) : [],
      tasks,
      result => {
        (run[server] ??= []).push(result);
        console.log(`${result.failure ? 'FAIL' : 'ok  '} round ${round}, ${server}, ${result.task}`);
        if (result.failure) console.log(result.failure.slice(0, 1500).replace(/^/gm, '       '));
      },
    );
  }
}

if (options.save) fs.writeFileSync(options.save, JSON.stringify({ busy: options.busy, run }));
console.log();
printTables(run);
const faults = faultsOf(run);
if (run.lean && run.thrifty)
  printSavings(run, { lean: await standingCost('lean'), thrifty: await standingCost('thrifty') });
for (const fault of faults) console.log(fault);
process.exit(faults.length ? 1 : 0);
