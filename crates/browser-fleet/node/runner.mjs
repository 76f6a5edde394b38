// The runner: real Playwright on one session's tabs. Its requests and its CDP messages share standard input and output.
import { createRequire } from 'node:module';
import path from 'node:path';
import { confine } from './confine.mjs';
import { Devtools } from './devtools.mjs';
import { Peer } from './peer.mjs';
import { Refs } from './refs.mjs';
import { Snippets } from './snippets.mjs';
import { Tabs } from './tabs.mjs';
import { endWithParent } from './watchdog.mjs';

/** @typedef {import('./tabs.mjs').View} View */

/**
 * @typedef {object} Setup
 * @property {string} core The folder of playwright-core.
 * @property {string} scratch
 * @property {string[]} initPages
 * @property {string} testIdAttribute
 * @property {number} slowMo
 * @property {boolean} isFenced
 * @property {object} context Context options that Playwright has to know.
 * @property {object} request Defaults of `page.request`.
 */

const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
process.stdin.on('end', () => process.exit());
endWithParent(0);

/** @type {import('playwright-core').ConnectOverCDPTransport} */
const transport = {
  send: message => peer.notify('cdp', message),
  close() {
    peer.notify('disconnected');
    transport.onclose?.();
  },
};

const snippets = new Snippets(text => peer.notify('stray', text));
/** @type {Tabs} */
let tabs;
/** @type {Refs} */
let refs;
/** @type {Devtools} */
let devtools;

const peer = new Peer(process.stdin, write, {
  // Playwright expects each message in a task of its own, after the promises of the one before have settled.
  cdp: message => setImmediate(() => transport.onmessage?.(message)),
  connect,
  prepare: async view => void (await tabs.current(view)),
  /** @param {View & { code: string, limit: number }} call */
  async run(call) {
    const page = await tabs.current(call);
    refs.begin(page);
    return devtools.untilPaused(snippets.run(call.code, page, call.limit));
  },
  resume: how => devtools.resume(how),
  /** @param {View & { folder: string, name: string }} call */
  async startTracing(call) {
    await tabs.current(call);
    await devtools.startTracing(call.folder, call.name);
  },
  /** @param {View & { title: string }} call */
  traceStep: async call => devtools.traceStep(await tabs.current(call), call.title),
  stopTracing: () => devtools.stopTracing(),
  /** @param {View & { language: string }} call */
  startRecording: async call => devtools.startRecording(await tabs.current(call), call.language),
  stopRecording: () => devtools.stopRecording(),
});

/** @param {Setup} setup */
async function connect({ core, scratch, initPages, testIdAttribute, slowMo, isFenced, ...options }) {
  const require = createRequire(path.join(core, 'package.json'));
  /** @type {typeof import('playwright-core')} */
  const playwright = require(core);
  if (isFenced) confine();
  /** The object behind one of the API's. A connection over CDP offers no public way to what is set through it. */
  const inner = /** @type {any} */ (playwright)._connection.toImpl;
  playwright.selectors.setTestIdAttribute(testIdAttribute);
  const browser = await playwright.chromium.connectOverCDP(transport, { noDefaults: true, artifactsDir: scratch, slowMo });
  const [context] = browser.contexts();

  Object.assign(/** @type {any} */ (context)._options, options.context);
  Object.assign(inner(context)._options, options.context);
  const requests = inner(context).fetchRequest;
  const defaults = requests._defaultOptions.bind(requests);
  requests._defaultOptions = () => ({ ...defaults(), ...options.request });
  // Playwright dismisses the dialogs that nobody listens for, and these are the agent's to answer.
  inner(context).dialogManager.addDialogHandler(() => true);

  tabs = new Tabs(context, inner, initPages, core);
  const { iso } = require(path.join(core, 'lib/coreBundle.js'));
  refs = new Refs(inner, async (target, ref) => {
    const locator = await peer.ask('locate', { target, ref });
    return locator && iso.locatorOrSelectorAsSelector('javascript', locator, testIdAttribute);
  });
  devtools = new Devtools(context, inner);
}
