// Upstream's answers to a scenario, recorded once and kept under target/.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { answerOf, play, stepsOf } from './play.mjs';
import { BROWSER, ROOT, TARGET, UPSTREAM, output } from '../../support/programs.mjs';

/** All that an answer depends on besides its scenario. */
const CIRCUMSTANCES = [
  output(BROWSER, '--version'),
  output('rustc', '--version'),
  fs.readFileSync(path.join(ROOT, 'package-lock.json')),
  fs.readFileSync(new URL('../../support/site.mjs', import.meta.url)),
  play,
  answerOf,
].join('\n');

export async function upstreamAnswers(scenario) {
  const calls = stepsOf(scenario).map(([tool, args]) => [tool, args]);
  const source = JSON.stringify({ ...scenario, steps: calls }, (_, value) =>
    typeof value === 'function' ? String(value) : value,
  );
  const key = createHash('sha256')
    .update(CIRCUMSTANCES + source)
    .digest('hex');
  const file = path.join(TARGET, 'upstream-answers', `${key}.json`);
  if (!process.env.FRESH && fs.existsSync(file)) return JSON.parse(fs.readFileSync(file, 'utf8'));

  const answers = [];
  await play(UPSTREAM, scenario, answer => answers.push(answer));
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(`${file}.${process.pid}`, JSON.stringify(answers));
  fs.renameSync(`${file}.${process.pid}`, file);
  return answers;
}
