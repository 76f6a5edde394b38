// The same few verbs on each server. `open` and `click` give a snapshot, by a second call where the server needs one.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { BROWSER, SANDBOX_FLAGS, SUBJECT, TARGET } from '../../support/programs.mjs';

const FOLDER = path.join(TARGET, 'peers');
const VERSIONS = { 'agent-browser': '0.41.2', 'chrome-devtools-mcp': '1.13.0' };
const BROWSER_ARGS = [
  ...SANDBOX_FLAGS,
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
const AGENT_BROWSER = path.join(
  FOLDER,
  `node_modules/agent-browser/bin/agent-browser-${process.platform}-${process.arch}`,
);
const DEVTOOLS = path.join(FOLDER, 'node_modules/chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js');

export function installPeers() {
  const installed = ([name, version]) => {
    const manifest = path.join(FOLDER, 'node_modules', name, 'package.json');
    return fs.existsSync(manifest) && JSON.parse(fs.readFileSync(manifest, 'utf8')).version === version;
  };
  if (!Object.entries(VERSIONS).every(installed)) {
    fs.mkdirSync(FOLDER, { recursive: true });
    fs.writeFileSync(path.join(FOLDER, 'package.json'), JSON.stringify({ private: true, dependencies: VERSIONS }));
    execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], {
      cwd: FOLDER,
      stdio: ['ignore', 2, 2],
    });
  }
  // Its install script would do this. Running the native program also spares it the start of a Node wrapper.
  fs.chmodSync(AGENT_BROWSER, 0o755);
}

/** A `text(tool, args)` for a connected agent. */
const caller = (agent, common) => async (tool, args) => (await agent.call(tool, { ...common, ...args })).text;

export const ADAPTERS = {
  subject: {
    server: SUBJECT,
    refPattern: /\[ref=(\w+)\]/,
    async connect(world) {
      const agent = await world.agent('--isolated', '--viewport-size', '1280x720');
      const text = caller(agent);
      return {
        open: url => text('browser_navigate', { url }),
        click: target => text('browser_click', { target }),
        snapshot: () => text('browser_snapshot'),
        evaluate: expression => text('browser_evaluate', { function: `() => ${expression}` }),
        screenshot: () => agent.call('browser_take_screenshot', { scale: 'css' }),
      };
    },
  },

  'agent-browser': {
    server: { command: [AGENT_BROWSER], flags: ['mcp'] },
    refPattern: /\bref=(\w+)/,
    async connect(world) {
      Object.assign(world.env, {
        HOME: world.root,
        AGENT_BROWSER_SOCKET_DIR: world.root,
        AGENT_BROWSER_EXECUTABLE_PATH: BROWSER,
        AGENT_BROWSER_ARGS: BROWSER_ARGS.join('\n'),
        AGENT_BROWSER_NO_VERSION_CHECK: '1',
      });
      const agent = await world.agent();
      const text = caller(agent);
      // By default it lists only what can be clicked, which would not show what an action rendered.
      const snapshot = () => text('agent_browser_snapshot', { interactive: false });
      return {
        open: url => text('agent_browser_open', { url }).then(snapshot),
        click: ref => text('agent_browser_click', { selector: `@${ref}` }).then(snapshot),
        snapshot,
        shortLooks: async () => [
          await text('agent_browser_snapshot', { interactive: true }),
          await text('agent_browser_read'),
        ],
        evaluate: script => text('agent_browser_eval', { script }),
        screenshot: () => agent.call('agent_browser_screenshot'),
      };
    },
  },

  'chrome-devtools-mcp': {
    server: {
      command: [process.execPath, DEVTOOLS],
      flags: [
        ...['--headless', '--isolated', '--executablePath', BROWSER, '--viewport', '1280x720'],
        ...['--no-usage-statistics', '--no-performance-crux'],
        ...BROWSER_ARGS.map(arg => `--chromeArg=${arg}`),
      ],
    },
    refPattern: /\buid=(\w+)/,
    async connect(world) {
      Object.assign(world.env, {
        HOME: world.root,
        CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
        CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1',
      });
      const agent = await world.agent();
      const firstPage = { pageId: 1 };
      const text = caller(agent, firstPage);
      const snapshot = () => text('take_snapshot');
      return {
        open: url => text('navigate_page', { type: 'url', url }).then(snapshot),
        click: uid => text('click', { uid, includeSnapshot: true }),
        snapshot,
        evaluate: expression => text('evaluate_script', { function: `() => ${expression}` }),
        screenshot: () => agent.call('take_screenshot', firstPage),
      };
    },
  },
};
