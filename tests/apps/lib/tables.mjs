// Prints a run of the bench as Markdown.
import { median, report } from '../../support/measure.mjs';
import { tallyEffects } from './verdict.mjs';

const sum = values => values.reduce((total, value) => total + value, 0);
const share = (list, holds) => `${list.filter(holds).length} of ${list.length}`;
const tasksOf = results => [...new Set(results.map(({ task }) => task))];
const only = (results, name) => results.filter(({ task }) => task === name);

/** What one pass over the tasks costs: the sum of each task's median. */
const typical = (results, field) =>
  sum(tasksOf(results).map(name => median(only(results, name).map(each => each[field]))));

const MEASURES = {
  'tasks done': results => share(results, ({ failure }) => !failure),
  'effects shown': results =>
    share(
      results.flatMap(({ effects }) => effects),
      ({ shown }) => shown,
    ),
  calls: results => `${typical(results, 'calls')}`,
  tokens: results => typical(results, 'tokens').toLocaleString('en-US'),
  seconds: results => (typical(results, 'ms') / 1000).toFixed(1),
};

export function printTables(run) {
  const servers = Object.keys(run);
  const row = (label, server, results) => ({
    cells: [label, server, ...Object.values(MEASURES).map(measure => measure(results))],
  });
  const tasks = tasksOf(Object.values(run).flat());
  const byTask = tasks.flatMap(name => servers.map(server => row(name, server, only(run[server], name))));
  report(['task', 'server', ...Object.keys(MEASURES)], byTask);
  printMisses(run);
  const totals = Object.entries(MEASURES).map(([label, measure]) => ({
    cells: [label, ...servers.map(server => measure(run[server]))],
  }));
  report(['all tasks', ...servers], totals);
}

/** What `--lean` costs beside upstream. `standing` has the tokens of each server's tool list and instructions. */
export function printSavings(run, standing) {
  const turns = server => typical(run[server], 'calls') + tasksOf(run[server]).length;
  const measures = {
    calls: server => typical(run[server], 'calls'),
    'tokens of answers': server => typical(run[server], 'tokens'),
    'tokens of the tool list and instructions': server => standing[server],
    'tokens of context, summed over all turns': server =>
      typical(run[server], 'reread') + turns(server) * standing[server],
  };
  const rows = Object.entries(measures).map(([label, measure]) => {
    const [ours, theirs] = ['lean', 'thrifty'].map(measure);
    return { cells: [label, ours.toLocaleString('en-US'), theirs.toLocaleString('en-US'), (theirs / ours).toFixed(1)] };
  });
  report(['all tasks', 'lean', 'thrifty', 'ratio'], rows);
}

function printMisses(run) {
  const tallies = Object.values(run).map(tallyEffects);
  const missed = tallies.flatMap(tally =>
    [...tally].filter(([, { shown, tried }]) => shown < tried).map(([key]) => key),
  );
  const cell = count => (count ? `${count.shown} of ${count.tried}` : 'not tried');
  const rows = [...new Set(missed)].map(key => ({
    cells: [key.replaceAll('|', '\\|'), ...tallies.map(tally => cell(tally.get(key)))],
  }));
  if (rows.length)
    report(['effect that an answer missed', ...Object.keys(run).map(server => `${server} showed`)], rows);
}
