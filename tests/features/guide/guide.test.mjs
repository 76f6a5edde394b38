// Runs the examples of docs/guide.md in order, against a shop on loopback, and checks the output that the guide shows.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { withOwnBrowser } from '../../support/own-browser.mjs';
import { BROWSER, ROOT, SUBJECT } from '../../support/programs.mjs';
import { withWorld } from '../../support/world.mjs';
import { examplesIn, Transcript } from './lib/examples.mjs';
import { serveShop } from './lib/shop.mjs';

const GUIDE = fs.readFileSync(path.join(ROOT, 'docs/guide.md'), 'utf8');

/** The server has only the flags that the guide gives it. Variables choose the browser. */
const SERVER = {
  ...SUBJECT,
  flags: [],
  prepare({ root, env }) {
    const bin = path.join(root, 'bin');
    fs.mkdirSync(bin);
    fs.symlinkSync(SUBJECT.command[0], path.join(bin, 'forge-mcp'));
    env.PATH = [bin, env.PATH].join(path.delimiter);
    env.PLAYWRIGHT_MCP_EXECUTABLE_PATH = BROWSER;
    env.PLAYWRIGHT_MCP_HEADLESS = 'true';
    delete env.DISPLAY;
    delete env.WAYLAND_DISPLAY;
  },
};

/** Gives a function that runs a command as the reader's shell would, and returns all that it prints. */
function shellIn(world) {
  const exported = [];
  return async command => {
    if (command.startsWith('export ')) exported.push(command);
    const script = ['exec 2>&1', ...exported, command].join('\n');
    const options = { cwd: world.workspace, env: world.env, timeout: 60_000 };
    const { stdout } = await promisify(execFile)('bash', ['-c', script], options).catch(error =>
      assert.fail(`$ ${command}\nfailed with:\n${error.stdout}`),
    );
    return stdout;
  };
}

async function checkClientConfiguration(world, text) {
  const { command, args } = JSON.parse(text).mcpServers.playwright;
  assert.equal(command, 'forge-mcp');
  const { client } = await world.agent(...args);
  const { tools } = await client.listTools();
  assert.ok(tools.some(({ name }) => name === 'browser_navigate'));
}

/** The reader pairs the extension, signs in to the shop in their own browser, and confirms what `lend` asks. */
async function lendAsReader(own, shop, lend) {
  const tab = await own.visit(`${shop.origin}/login`);
  await tab.getByRole('button', { name: 'Sign in' }).click();
  await tab.waitForURL('**/orders/new');
  const popup = await own.pair();
  const [output] = await Promise.all([lend(), popup.getByRole('button', { name: 'Lend this login' }).click()]);
  return output;
}

/** The reader opens a hand-off's link, signs in through the live view, and presses Done. */
async function signInAsReader(own, link) {
  const page = await own.visit(link);
  await page.locator('#view[data-width]').waitFor();
  await page.locator('#surface').click();
  await page.locator('#address', { hasText: '/orders/new' }).waitFor();
  await page.getByRole('button', { name: 'Done', exact: true }).click();
  await page.getByText('The agent has your answer.').filter({ visible: true }).first().waitFor();
}

test("the guide's examples print what it shows, and the shop gets each order once", async t => {
  const shop = await serveShop();
  t.after(shop.close);
  const examples = examplesIn(GUIDE.replaceAll('https://shop.example', shop.origin));
  const transcript = new Transcript();

  await withWorld(SERVER, world =>
    withOwnBrowser(world, {}, async own => {
      const shell = shellIn(world);
      for (const { file, text, command, shown } of examples) {
        for (const url of (text ?? command).match(/\w+:\/\/\S+/g) ?? []) {
          assert.ok(url.startsWith(shop.origin), `${url} is not the shop`);
        }
        if (file) {
          fs.writeFileSync(path.join(world.workspace, file), text);
          if (file === 'mcp.json') await checkClientConfiguration(world, text);
          continue;
        }
        const run = () => shell(transcript.withRealIds(command));
        const output = await (command.startsWith('forge-mcp lend shop') ? lendAsReader(own, shop, run) : run());
        transcript.check(command, shown, output);
        if (command.includes(' hand_off ')) await signInAsReader(own, /http:\S+/.exec(output)[0]);
      }
    }),
  );
  assert.deepEqual(shop.orders.toSorted(), ['Acme', 'Globex', 'Initech', 'Umbrella']);
});
