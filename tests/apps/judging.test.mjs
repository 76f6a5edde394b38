// The bench's own judgement: a stale answer has to be seen as one, and has to fail the run.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { applyDiff } from './lib/diff.mjs';
import { User } from './lib/user.mjs';
import { faultsOf } from './lib/verdict.mjs';

const page = text => `### Snapshot\n\`\`\`yaml\n- paragraph [ref=e1]: ${text}\n\`\`\``;
const userAnswered = (...texts) => new User({ try: async () => ({ text: texts.shift() }) });
const attempts = (shown, late = false) =>
  shown.map(each => ({ task: 'a', effects: [{ action: 'b', shown: each, late }] }));

test('a stale answer is a miss, and costs a snapshot', async () => {
  const user = userAnswered(page('Working'), page('Saved'));
  await user.act('click', {}, { shows: /Saved/ });
  assert.deepEqual([user.effects[0].shown, user.answers.length], [false, 2]);
});

test('the code that an answer quotes is no effect', async () => {
  const user = userAnswered(
    `### Ran Playwright code\n\`\`\`js\nfill('Saved');\n\`\`\`\n${page('Working')}`,
    page('Saved'),
  );
  await user.act('type', {}, { shows: /Saved/ });
  assert.equal(user.effects[0].shown, false);
});

test('an effect that was already there is refused', async () => {
  const user = userAnswered(page('Saved'), page('Saved'));
  await user.act('snapshot', {});
  await assert.rejects(user.act('click', {}, { shows: /Saved/ }), /was there before/);
});

test('an effect that we show less often than upstream fails the run', () => {
  const upstream = attempts([true, false]);
  assert.deepEqual(faultsOf({ upstream, forge: attempts([false, true]) }), []);
  assert.deepEqual(faultsOf({ upstream, forge: attempts([false, false]) }), ['missed an effect: a, b']);
});

test('without upstream only a late effect may be missed', () => {
  assert.deepEqual(faultsOf({ forge: attempts([false], true) }), []);
  assert.deepEqual(faultsOf({ forge: attempts([true, false]) }), ['missed an effect: a, b']);
});

test('only a task of ours fails the run', () => {
  const undone = [{ task: 'a', failure: 'never saw it', effects: [] }];
  assert.deepEqual(faultsOf({ upstream: undone }), []);
  assert.deepEqual(faultsOf({ forge: undone }), ['not done: a']);
});

test('a diff gives the whole snapshot', () => {
  const before = ['- list:', '  - listitem:', '    - text: one', '  - listitem: two', '- status: 2'];
  const diff = ['@@ 2', ' - list:', '-  - listitem: …', '@@ 5', '+  - listitem: three', '~- status: 3'];
  const after = ['- list:', '  - listitem: two', '  - listitem: three', '- status: 3'];
  assert.equal(applyDiff(before.join('\n'), diff.join('\n')), after.join('\n'));
});
