// What a task acts through on upstream when it spends as little as it can: it reads the diffs in answers, tries
// `browser_find` for what those lack, and takes a whole snapshot only if that fails too.
// It waits for the page free of charge, so that its figures are the least that a model could get.
import { setTimeout as sleep } from 'node:timers/promises';
import { User } from './user.mjs';

const PATIENCE_MS = 60_000;
const PAUSE_MS = 300;
const MOST_RESULTS = 10;
const CODE = /^### Ran Playwright code\n```js\n[^]*?\n```\n?/m;
const CHANGES = /^### Snapshot changes.*\n```diff\n[^]*?\n```/m;

/** A line of a snapshot, the same in a diff and in a search. */
const bare = line => line.replace(/^[ +]*(- )?| \[active\]|:$/g, '');

/** The words that a model would search for: the last name in a pattern, or else its longest run of words. */
function queryOf({ source }) {
  const literal = source
    .replace('.*?\\[ref=(\\w+)\\]', '')
    .replace(/\(\?![^)]*\)/g, '')
    .replace(/\\[dwnb]|\[[^\]]*\]|\{\d+\}/g, '*')
    .replace(/\\(.)/g, '$1');
  const names = [...literal.matchAll(/\w+ "[\w …:>.-]{1,}/g)].map(([name]) => name.replace(/\.$/, ''));
  return (
    names.at(-1) ??
    literal
      .match(/\w[\w –]*/g)
      ?.sort((a, b) => b.length - a.length)[0]
      .trim()
  );
}

export class ThriftyUser extends User {
  #agent;
  /** The lines that the answers have shown. */
  #told = new Set();
  /** The last answer with the whole page, of which only `#told` has been paid for. */
  #page = '';

  constructor(agent) {
    super(agent);
    this.#agent = agent;
  }

  async act(tool, args, effect, label = tool) {
    const { text } = await this.#pay(tool, args);
    const answer = text.replace(CODE, '').replace(CHANGES, '');
    this.#page = answer.includes('```yaml') ? answer : `${answer}\n\`\`\`yaml\n${this.#agent.snapshot}\n\`\`\``;
    if (!effect) return;
    this.effects.push({ action: `${this.effects.length + 1}. ${label}`, shown: effect.shows.test(answer), late: true });
    await this.read(effect.shows);
  }

  async read(pattern) {
    for (const deadline = Date.now() + PATIENCE_MS; !pattern.test(this.#page); await sleep(PAUSE_MS)) {
      if (Date.now() > deadline) throw new Error(`never saw ${pattern}`);
      this.#page = (await this.#agent.try('browser_snapshot', {})).text;
    }
    const match = pattern.exec(this.#page);
    const end = match.index + match[0].trimEnd().replace(/\n```[^]*/, '').length;
    const last = bare(this.#page.slice(this.#page.lastIndexOf('\n', end - 1) + 1).split('\n')[0]);
    // A pattern that runs to the end of the page reads all of it.
    const needed = pattern.source.endsWith('[^]*')
      ? match[0]
          .split('\n')
          .filter(line => line.includes('[ref='))
          .map(bare)
      : [last];
    const isTold = () => needed.every(line => this.#told.has(line));
    const text = needed.length === 1 && queryOf(pattern);
    if (!isTold() && text) await this.#pay('find', { text, maxResults: MOST_RESULTS });
    if (!isTold()) await this.#pay('snapshot', {});
    return match;
  }

  async #pay(tool, args) {
    const answer = await this.#agent.try(`browser_${tool}`, args);
    if (process.env.SHOW) console.log(`>>> ${tool} ${JSON.stringify(args)}\n${answer.raw}`);
    this.answers.push(answer.raw);
    if (answer.isError) throw new Error(`${tool} failed: ${answer.raw.replace('### Error\n', '').slice(0, 600)}`);
    for (const line of answer.raw.split('\n')) this.#told.add(bare(line));
    return answer;
  }
}
