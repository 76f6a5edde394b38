// What a task acts through. It knows the page from the answers alone, and keeps count of what they cost and showed.
import { setTimeout as sleep } from 'node:timers/promises';
import { Workspace } from './workspace.mjs';
import { applyDiff } from './diff.mjs';

const PATIENCE_MS = 60_000;
const PAUSE_MS = 300;

/** The code section repeats the call's arguments, which must not pass for their effect. */
const CODE = /^### Ran Playwright code\n```js\n[^]*?\n```\n?/m;
const DIFF = /^```diff\n([^]*?)\n```/m;
const SNAPSHOT = /^```yaml\n([^]*?)\n?```$/m;

/**
 * An effect is `{ shows, late? }`. `shows` is a pattern that the action's answer should match, and the one before it
 * must not. `late` marks an effect that upstream does not wait for either.
 */
export class User extends Workspace {
  /** The text of each answer, with the content of the snapshot that it links. */
  answers = [];
  /** `{ action, shown, late }` for each action that had an effect to show. */
  effects = [];
  #agent;
  #answer = '';
  #snapshot = '';

  constructor(agent) {
    super(agent.workspace);
    this.#agent = agent;
  }

  /** Calls a tool. If the answer lacks the effect, that is noted, and snapshots are taken until one has it. */
  async act(tool, args, effect, label = tool) {
    if (effect?.shows.test(this.#known)) throw new Error(`${effect.shows} was there before ${label}`);
    await this.#call(tool, args);
    if (!effect) return;
    const action = `${this.effects.length + 1}. ${label}`;
    this.effects.push({ action, shown: effect.shows.test(this.#answer), late: effect.late ?? false });
    await this.read(effect.shows);
  }

  /** Like `act`, on the element that `ref` finds. */
  async on(element, tool, args, effect) {
    const target = await this.ref(element);
    await this.act(tool, { target, ...args }, effect, `${tool} ${element.source.replace(/.*\[\^\]\*\??/, '')}`);
  }

  click(element, effect) {
    return this.on(element, 'click', {}, effect);
  }

  /** Fills `[element, type, value]` fields in one call. */
  async fill(...fields) {
    const filled = [];
    for (const [element, type, value] of fields)
      filled.push({ name: element.source, target: await this.ref(element), type, value });
    await this.act('fill_form', { fields: filled });
  }

  /** The match of `pattern` in what is known of the page, after as many snapshots as it takes. */
  async read(pattern) {
    const deadline = Date.now() + PATIENCE_MS;
    for (let looks = 0; !pattern.test(this.#known); looks++) {
      if (Date.now() > deadline) throw new Error(`never saw ${pattern}`);
      if (looks) await sleep(PAUSE_MS);
      await this.#call('snapshot', {});
    }
    return pattern.exec(this.#known);
  }

  /** The ref on the line where the match of `element` ends. */
  async ref(element) {
    return (await this.read(new RegExp(`(?:${element.source}).*?\\[ref=(\\w+)\\]`))).at(-1);
  }

  /** An answer without a snapshot leaves the agent with the one before. */
  get #known() {
    return SNAPSHOT.test(this.#answer) ? this.#answer : `${this.#answer}\n${this.#snapshot}`;
  }

  async #call(tool, args) {
    const { text, isError } = await this.#agent.try(`browser_${tool}`, args);
    if (process.env.SHOW) console.log(`>>> ${tool} ${JSON.stringify(args)}\n${text}`);
    this.answers.push(text);
    if (isError) throw new Error(`${tool} failed: ${text.replace('### Error\n', '').slice(0, 600)}`);
    const whole = (_, diff) => ['```yaml', applyDiff(this.#snapshot, diff), '```'].join('\n');
    this.#answer = text.replace(CODE, '').replace(DIFF, whole);
    this.#snapshot = SNAPSHOT.exec(this.#answer)?.[1] ?? this.#snapshot;
  }
}
