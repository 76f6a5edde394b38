// One agent of the soak. It does errands at random, and holds every answer against the rules.
import { choices } from './random.mjs';

/** A login that is this old has to outlive any fault. */
const SAFE_AGE_MS = 1000;
/** An error this soon after a fault is taken to come from it. */
const AFTERMATH_MS = 3000;
/** All agents heal at once after a fault, and keep each other waiting. */
const PATIENCE_MS = 20_000;

/** Each kind's flags, and whether its login is meant to outlive its client and the daemon. */
const KINDS = [
  { flags: () => ['--isolated'], lasts: false },
  { flags: () => ['--families', 'sessions'], lasts: true, named: true },
  { flags: (name, number) => ['--slot', name, '--profile', `team-${number % 2}`], lasts: true },
];

class ToolError extends Error {}

export class Worker {
  #agent;
  /** `{ user, since, excuse? }`, while it takes itself to be signed in. */
  #login;
  #serial = 0;
  #mayHavePopups = false;
  #lastFault = -Infinity;
  #recent = [];

  constructor(number, run) {
    this.name = `agent-${number}`;
    this.kind = KINDS[number % KINDS.length];
    this.flags = this.kind.flags(this.name, number);
    this.run = run;
    this.random = choices(`${run.seed} ${this.name}`);
  }

  async work() {
    while (!this.run.isOver()) {
      const started = performance.now();
      try {
        if (!this.#agent) await this.#start();
        await (this.#login ? this.random.pick(this.#errands)() : this.#signIn());
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        const isExplained = this.#lastFault > started - AFTERMATH_MS;
        this.run.ledger.counts[isExplained ? 'errorsAtFaults' : 'otherErrors']++;
        if (!isExplained) console.error(`${this.name}, with no fault near: ${error.message}`);
      }
    }
    // Whatever happened last is checked too.
    if (this.#agent && this.#login) await this.#checkLogin().catch(error => this.run.ledger.violate('lost', error.message));
  }

  /** Hears that something is about to be killed. */
  expectFault(what) {
    this.#lastFault = performance.now();
    this.#remember(`fault: ${what}`);
    if (this.#login && this.#lastFault - this.#login.since < SAFE_AGE_MS) this.#login.excuse ??= 'youngLogins';
  }

  killClient() {
    const pid = this.#agent?.client.transport?.pid;
    if (!pid) return;
    this.#agent = undefined;
    if (!this.kind.lasts) this.#login = undefined;
    process.kill(pid, 'SIGKILL');
  }

  async close() {
    await this.#agent?.client.close();
  }

  async #start() {
    this.#agent = await this.run.world.agent(...this.flags, '--timeout-action', `${PATIENCE_MS}`);
  }

  #errands = [
    () => this.#checkLogin(),
    () => this.#checkLogin(),
    () => this.#order(this.random.pick(['order', 'pay'])),
    () => this.#browse(),
    () => this.#browse(),
    () => this.random.pick([() => this.#signIn(), () => this.#signIn(), () => this.#popup()])(),
  ];

  /** Most of an agent's calls stay on one page. */
  async #browse() {
    await this.#home();
    for (let left = 4 + this.random.below(40); left > 0; left--) {
      const [tool, args] = this.random.pick([
        ['browser_click', { target: '#count' }],
        ['browser_type', { target: '#note', text: this.name }],
        ['browser_evaluate', { function: `() => post(${++this.#serial})` }],
        ['browser_evaluate', { function: '() => document.title' }],
        ['browser_snapshot'],
        ['browser_tabs', { action: 'list' }],
        ['browser_console_messages'],
        ['browser_network_requests', { static: true }],
      ]);
      await this.#call(tool, args);
    }
    if (!this.random.below(4)) await this.#call('browser_take_screenshot');
  }

  async #signIn() {
    this.#login = undefined;
    if (this.kind.named) await this.#createSession();
    const [user, started] = [`${this.name}.${++this.#serial}`, performance.now()];
    await this.#call('browser_navigate', { url: `${this.run.site.origin}/login?agent=${this.name}&user=${user}` });
    await this.#call('browser_wait_for', { text: 'Home of' });
    // Otherwise what it waited for may be a page from before the fault.
    if (this.#lastFault < started) this.#login = { user, since: performance.now() };
  }

  async #createSession() {
    const { isError, raw } = await this.#try('create_session', { name: this.name, profileMode: 'isolated' });
    if (isError && !raw.includes('already exists')) throw new ToolError(raw);
  }

  async #checkLogin() {
    // sessionStorage is the first tab's.
    await this.#closePopups();
    await this.#home();
    const { raw } = await this.#call('browser_evaluate', { function: '() => who' });
    const stores = JSON.parse(/### Result\n([^]*?)\n###/.exec(raw)[1]);
    const [login, { ledger }] = [this.#login, this.run];
    if (!login) return;
    ledger.counts.loginChecks++;
    if (Object.values(stores).every(user => user === login.user)) return void delete login.excuse;
    this.#login = undefined;
    if (login.excuse) ledger.counts[login.excuse]++;
    else ledger.violate('lost', `${login.user} (${this.flags}) found ${JSON.stringify(stores)}\n${this.#recent.join('\n')}`);
  }

  async #popup() {
    await this.#home();
    this.#mayHavePopups = true;
    await this.#click('#popup');
    await this.#closePopups();
  }

  async #closePopups() {
    if (!this.#mayHavePopups) return;
    while (/^- 1:/m.test((await this.#call('browser_tabs', { action: 'list' })).raw)) {
      await this.#call('browser_tabs', { action: 'close', index: 1 });
    }
    this.#mayHavePopups = false;
  }

  #home({ order = '' } = {}) {
    return this.#call('browser_navigate', { url: `${this.run.site.origin}/home?agent=${this.name}&order=${order}` });
  }

  /** The button has the number in its id, since a recovery may bring back an older page whose order has been placed. */
  async #order(button) {
    const order = ++this.#serial;
    await this.#home({ order });
    await this.#click(`#${button}-${order}`);
  }

  #click(target) {
    return this.#call('browser_click', { target });
  }

  async #call(tool, args) {
    const answer = await this.#try(tool, this.kind.named ? { ...args, sessionId: this.name } : args);
    if (answer.isError) throw new ToolError(`${tool}: ${answer.raw.slice(0, 300)}`);
    return answer;
  }

  async #try(tool, args) {
    const [agent, { ledger }] = [this.#agent, this.run];
    if (!agent) throw new ToolError('its client was killed');
    this.run.countCall();
    const answer = await agent.try(tool, args).catch(error => {
      if (agent === this.#agent) ledger.violate('unanswered', `${tool} of ${this.name}: ${error.message}`);
      throw new ToolError(error.message);
    });
    const notes = answer.raw.split('### Notes\n')[1] ?? '';
    const said = answer.isError ? answer.raw.slice(0, 200) : notes;
    // A loss can show hundreds of calls after its cause, so the uneventful ones are left out.
    if (said || args?.url?.includes('/login')) this.#remember(`${tool} ${args?.url ?? ''} ${said}`);
    const stranger = answer.text.match(/agent-\d+\b/g)?.find(name => name !== this.name);
    if (stranger && tool.startsWith('browser_')) ledger.violate('foreign', `${this.name} got:\n${answer.text}`);
    if (notes.includes('is back')) ledger.counts.recoveries++;
    if (notes.includes('The login and tabs are gone') && this.#login && !this.kind.lasts) {
      this.#login.excuse = 'reportedLosses';
    }
    return answer;
  }

  #remember(line) {
    this.#recent = [...this.#recent.slice(-24), `  ${Math.round(performance.now())} ms ${line}`];
  }
}
