// Captures upstream's tool list and Playwright's device descriptors from the installed npm packages.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { devices } from 'playwright-core';

const CAPABILITIES = ['vision', 'pdf', 'devtools', 'storage', 'network', 'testing', 'config'];
const manifestFile = createRequire(import.meta.url).resolve('@playwright/mcp/package.json');

/**
 * Lists upstream's tools as sent: the SDK's own `listTools` would reorder their keys.
 * @param {string[]} capabilities
 */
async function listTools(capabilities) {
  const cli = path.join(path.dirname(manifestFile), 'cli.js');
  const flags = capabilities.length ? ['--caps', capabilities.join(',')] : [];
  const client = new Client({ name: 'capture', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [cli, ...flags] }));
  try {
    const { tools } = await client.request({ method: 'tools/list' }, ResultSchema);
    return /** @type {{ name: string }[]} */ (tools);
  } finally {
    await client.close();
  }
}

/** Maps each tool's name to the capability that brings it in. */
async function capabilityByTool() {
  const owners = new Map((await listTools([])).map(({ name }) => [name, 'core']));
  for (const capability of CAPABILITIES) {
    for (const { name } of await listTools([capability])) {
      if (!owners.has(name)) owners.set(name, capability);
    }
  }
  return owners;
}

/**
 * @param {string} name
 * @param {unknown} data
 */
function save(name, data) {
  fs.writeFileSync(new URL(name, import.meta.url), `${JSON.stringify(data, null, 2)}\n`);
}

const { name, version } = JSON.parse(fs.readFileSync(manifestFile, 'utf8'));
const owners = await capabilityByTool();
const tools = (await listTools(CAPABILITIES)).map(tool => ({ capability: owners.get(tool.name), tool }));
save('playwright-mcp-tools.json', { package: name, version, tools });
save('playwright-devices.json', devices);
