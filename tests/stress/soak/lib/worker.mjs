// One agent of the soak. It does errands at random, and holds every answer against the rules.
import { choices } from '../../../support/choices.mjs';
import { ANYWHERE, Trail } from './trail.mjs';

/** A login or an address that is this old has to outlive any fault. */
const SAFE_AGE_MS = 1000;
/** An error this soon after a fault is taken to come from it. */
const AFTERMATH_MS = 3000;
/** All agents heal at once after a fault, and keep each other waiting. */
const PATIENCE_MS = 20_000;
/** What the refusal of a call says, when its tab has lost its input. */
const REFUSAL = 'was not carried out';

/** Each kind's flags, and whether its login is meant to outlive its client and the daemon. */
const KINDS = [
  { flags: () => ['--isolated'], lasts: false },
  { flags: () => ['--families', 'sessions'], lasts: true, named: true },
  { flags: (name, number) => ['--slot', name, '--profile', `team-${number % 2}`], lasts: true, sharesProfile: true },
];

class ToolError extends Error {}

export class Worker {
  #agent;
  /** `{ user, since, excuse? }`, while it knows who is signed in. After a logout, `user` is empty. */
  #login;
  #trail;
  #isAddressDue = false;
  #serial = 0;
  #mayHavePopups = false;
  #lastFault = -Infinity;
  #recent = [];

  constructor(number, run) {
    this.name = `agent-${number}`;
    this.kind = KINDS[number % KINDS.length];
    this.flags = this.kind.flags(this.name, number);
    this.run = run;
    this.#trail = new Trail(this.kind.lasts ? SAFE_AGE_MS : Infinity);
    this.random = choices(`${run.seed} ${this.name}`);
  }

  async work() {
    while (!this.run.isOver()) {
      const started = performance.now();
      try {
        if (!this.#agent) await this.#start();
        if (this.#isAddressDue) await this.#checkAddress();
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
    this.#isAddressDue = true;
    if (what === 'daemon') this.#trail.noteDaemonDeath();
    if (this.#login?.user && this.#lastFault - this.#login.since < SAFE_AGE_MS) this.#login.excuse ??= 'youngLogins';
  }

  killClient() {
    const pid = this.#agent?.client.transport?.pid;
    if (!pid) return;
    this.#agent = undefined;
    if (!this.kind.lasts) {
      this.#login = undefined;
      this.#trail.forget();
    }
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
    () => this.#save(),
    () => this.random.pick([() => this.#signIn(), () => this.#signIn(), () => this.#signOut(), () => this.#popup()])(),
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
    const user = `${this.name}.${++this.#serial}`;
    const started = performance.now();
    const url = this.#url('login', `&user=${user}`);
    await this.#trail.follow([url, this.#url('home')], () => this.#call('browser_navigate', { url }));
    await this.#call('browser_wait_for', { text: 'Home of' });
    // Otherwise what it waited for may be a page from before the fault.
    if (this.#lastFault < started) this.#login = { user, since: performance.now() };
  }

  async #signOut() {
    await this.#closePopups();
    await this.#home();
    this.#login = undefined;
    // Clear-Site-Data would sign out the other agents on a profile too.
    const clearsSite = !this.kind.sharesProfile && this.random.pick([true, false]);
    await this.#call('browser_evaluate', { function: `() => logOut(${this.#serial}, ${clearsSite})` });
    this.#login = { user: '', since: performance.now() };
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
    const login = this.#login;
    const { ledger } = this.run;
    if (!login) return;
    ledger.counts[login.user ? 'loginChecks' : 'logoutChecks']++;
    if (Object.values(stores).every(user => user === login.user)) return void delete login.excuse;
    this.#login = undefined;
    const found = `found ${JSON.stringify(stores)}`;
    if (!login.user) this.#violate('logout', found);
    else if (login.excuse) ledger.counts[login.excuse]++;
    else this.#violate('lost', `signed in as ${login.user}, and ${found}`);
  }

  async #checkAddress() {
    this.#isAddressDue = false;
    if (this.#trail.possible().includes(ANYWHERE)) return;
    const { raw } = await this.#call('browser_snapshot');
    // Asked again, since a fault may have met the snapshot.
    const possible = this.#trail.possible();
    if (possible.includes(ANYWHERE)) return;
    const address = /^- Page URL: (.*)$/m.exec(raw)?.[1];
    this.run.ledger.counts.addressChecks++;
    if (!possible.includes(address)) this.#violate('address', `is on ${address}, and was on ${possible.join(' or ')}`);
  }

  /** Types a price, looks around for long enough to meet faults, and saves. A refusal has it type again. */
  async #save() {
    const order = ++this.#serial;
    await this.#home({ order });
    let saved;
    do {
      await this.#call('browser_type', { target: `#price-${order}`, text: `${order}.50` });
      for (let left = this.random.below(12); left > 0; left--) {
        await this.#call(...this.random.pick([['browser_snapshot'], ['browser_tabs', { action: 'list' }]]));
      }
      saved = await this.#callOnce('browser_click', { target: `#save-${order}` });
    } while (!saved);
    this.run.ledger.reportSaved(this.name, order, `${order}.50`);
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
    const url = this.#url('home', `&order=${order}&visit=${++this.#serial}`);
    return this.#trail.follow([url], () => this.#call('browser_navigate', { url }));
  }

  #url(page, more = '') {
    return `${this.run.site.origin}/${page}?agent=${this.name}${more}`;
  }

  /** The button has the number in its id, since a recovery may bring back an older page whose order has been placed. */
  async #order(button) {
    const order = ++this.#serial;
    await this.#home({ order });
    const click = () => this.#click(`#${button}-${order}`);
    await (button === 'order' ? this.#trail.follow([ANYWHERE], click) : click());
  }

  #click(target) {
    return this.#call('browser_click', { target });
  }

  /** Makes a call, and makes it again if it is refused because its tab has lost its input. */
  async #call(tool, args) {
    const started = performance.now();
    const answer = (await this.#callOnce(tool, args)) ?? (await this.#callOnce(tool, args));
    if (answer) return answer;
    if (this.#lastFault < started) this.#violate('refusal', `had ${tool} refused twice`);
    throw new ToolError(`${tool} was refused twice`);
  }

  /** Gives no answer for a call that is refused because its tab has lost its input. */
  async #callOnce(tool, args) {
    const answer = await this.#try(tool, this.kind.named ? { ...args, sessionId: this.name } : args);
    if (answer.isError && answer.raw.includes(REFUSAL)) {
      this.run.ledger.counts.refusals++;
      if (!answer.raw.includes('Page URL: ')) this.#violate('refusal', `was not shown the page:\n${answer.raw}`);
      return undefined;
    }
    if (answer.isError) throw new ToolError(`${tool}: ${answer.raw.slice(0, 300)}`);
    return answer;
  }

  async #try(tool, args) {
    const agent = this.#agent;
    const { ledger } = this.run;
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

  #violate(rule, what) {
    this.run.ledger.violate(rule, [`${this.name} (${this.flags}) ${what}`, ...this.#recent].join('\n'));
  }

  #remember(line) {
    this.#recent = [...this.#recent.slice(-24), `  ${Math.round(performance.now())} ms ${line}`];
  }
}
