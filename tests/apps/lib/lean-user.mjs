// What a task acts through under `--lean`. It knows the page from the answers alone, and sends together the steps that
// those let it foresee.
import { Workspace } from './workspace.mjs';

const MOST_WAITS = 10;

export class LeanUser extends Workspace {
  answers = [];
  effects = [];
  #agent;

  constructor(agent) {
    super(agent.workspace);
    this.#agent = agent;
  }

  /**
   * Sends `[tool, arguments]` steps in one turn, and waits in further turns until the answers show `effect`.
   * Gives the match.
   */
  async do(steps, effect) {
    const calls = steps.map(([tool, args = {}]) => ({ tool: `browser_${tool}`, arguments: args }));
    let told = await (calls.length > 1
      ? this.#call('browser_batch', { calls })
      : this.#call(calls[0].tool, calls[0].arguments));
    this.effects.push({
      action: `${this.effects.length + 1}. ${steps.at(-1)[0]}`,
      shown: effect.test(told),
      late: true,
    });
    for (let waits = 0; !effect.test(told); waits++) {
      if (waits === MOST_WAITS) throw new Error(`never saw ${effect}`);
      told += await this.#call('browser_wait', {});
    }
    return effect.exec(told);
  }

  /** Opens an application that builds itself after the load event. */
  enter(url, effect) {
    return this.do([['navigate', { url }], ['wait']], effect);
  }

  /** The first ref after the match of `element`, in the newest answer that has one. */
  ref(element) {
    const pattern = new RegExp(`(?:${element.source}).*?\\[ref=(\\w+)\\]`);
    const match = this.answers.map(answer => pattern.exec(answer)).findLast(Boolean);
    if (!match) throw new Error(`no answer has ${element}`);
    return match.at(-1);
  }

  /** A step on the element that `ref` finds. */
  on(element, tool = 'click', args = {}) {
    return [tool, { target: this.ref(element), ...args }];
  }

  async #call(tool, args) {
    const { raw, isError } = await this.#agent.try(tool, args);
    if (process.env.SHOW) console.log(`>>> ${tool} ${JSON.stringify(args)}\n${raw}`);
    this.answers.push(raw);
    if (isError) throw new Error(`${tool} failed: ${raw.replace('### Error\n', '').slice(0, 600)}`);
    return raw;
  }
}
