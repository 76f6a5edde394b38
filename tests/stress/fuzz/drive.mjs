// Fuzzes a JavaScript target, guided by V8's block coverage: node drive.mjs TARGET CORPUS SECONDS
// Jazzer.js would do this, but its binaries need a newer C library than Debian 12 has.
import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { Session } from 'node:inspector/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

const LONGEST = 400;
const SLOW_MS = 10_000;
const ODD = [...'"\'`\\/()[]{}<>,.:=*#~^$|+-&\n\0 09eu😀\ud800'];

const [target, folder, seconds] = process.argv.slice(2);
const inspector = new Session();
inspector.connect();
await inspector.post('Profiler.enable');
await inspector.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
const { fuzz } = await import(pathToFileURL(target));

const pick = list => list[randomInt(list.length)];
const corpus = fs.readdirSync(folder).map(name => fs.readFileSync(path.join(folder, name), 'utf8'));
const piece = () => {
  const text = pick(corpus);
  return text.slice(randomInt(text.length + 1)).slice(0, 1 + randomInt(24));
};

function mutate(text) {
  const at = randomInt(text.length + 1);
  const inserted = pick([() => '', () => pick(ODD), piece, () => piece().repeat(randomInt(20))])();
  const changed = text.slice(0, at) + inserted + text.slice(at + pick([0, 0, 1, 4, 20, LONGEST]));
  return randomInt(2) ? mutate(changed) : changed.slice(0, LONGEST);
}

/** Each block that has run, with the magnitude of its count. */
const seen = new Set();

async function reachedNewCode() {
  const before = seen.size;
  const { result } = await inspector.post('Profiler.takePreciseCoverage');
  for (const { scriptId, functions } of result.filter(({ url }) => url.includes('/crates/'))) {
    for (const { startOffset, count } of functions.flatMap(({ ranges }) => ranges)) {
      seen.add(`${scriptId} ${startOffset} ${Math.clz32(count)}`);
    }
  }
  return seen.size > before;
}

let runs = 0;
for (const end = Date.now() + seconds * 1000; Date.now() < end; runs++) {
  const input = mutate(pick(corpus));
  const started = Date.now();
  try {
    fuzz(input);
    if (Date.now() - started > SLOW_MS) throw new Error('too slow');
  } catch (error) {
    fs.writeFileSync(`${folder}-crash`, input);
    throw new Error(`failed on ${JSON.stringify(input)}`, { cause: error });
  }
  if (await reachedNewCode()) fs.writeFileSync(path.join(folder, `found-${corpus.push(input)}`), input);
}
console.log(`Done ${runs} runs, ${seen.size} features, ${corpus.length} inputs kept`);
