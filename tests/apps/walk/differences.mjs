// Compares records of one walk.
import { difference } from '../../support/normalize.mjs';

const snapshotOf = text => /```yaml\n[^]*\n```/.exec(text)?.[0];
const codeOf = text => /^error: .*|```js\n[^]*?\n```/.exec(text)?.[0] ?? '';

/** The lines that only one of the texts has. A difference that lasts for many steps keeps these. */
function signatureOf(expected, actual) {
  const only = (text, other) => {
    const lines = new Set(other.split('\n'));
    return text.split('\n').filter(line => !lines.has(line));
  };
  return JSON.stringify([only(expected, actual), only(actual, expected)]);
}

/** What to compare of a step. If upstream answered before the page was at rest, its page is no standard. */
function partsOf({ step: [tool], answer, page }) {
  const wasEarly = tool !== 'snapshot' && snapshotOf(answer) && snapshotOf(answer) !== snapshotOf(page);
  return {
    'page at rest': entry => entry.page,
    "application's state": entry => entry.state,
    answer: entry => (wasEarly ? codeOf(entry.answer) : entry.answer),
  };
}

/**
 * `{ index, part, lines }` for each way in which `ours` differs from `theirs`. With `again`, a second record of
 * upstream, only what upstream did the same way twice counts.
 */
export function differencesOf(theirs, ours, again = theirs) {
  const found = new Map();
  const check = (index, part, [expected, actual, repeated]) => {
    const key = signatureOf(expected, actual);
    if (expected !== actual && expected === repeated && !found.has(key))
      found.set(key, { index, part, lines: difference(expected, actual) });
  };
  const records = [theirs, ours, again];
  const length = Math.min(...records.map(({ steps }) => steps.length));
  for (let index = 0; index < length; index++) {
    for (const [part, read] of Object.entries(partsOf(theirs.steps[index])))
      check(
        index,
        part,
        records.map(({ steps }) => read(steps[index])),
      );
  }
  if (length === theirs.steps.length)
    check(
      length - 1,
      'events of the walk',
      records.map(({ events }) => events),
    );
  return [...found.values()];
}
