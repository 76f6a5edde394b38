// The tools that an installed @playwright/mcp lists.
import path from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { readCapabilities } from './options.mjs';

/**
 * Lists the tools as sent: the SDK's own `listTools` would reorder their keys.
 * @param {string} folder
 * @param {string[]} capabilities
 */
async function listTools(folder, capabilities) {
  const flags = capabilities.length ? ['--caps', capabilities.join(',')] : [];
  const args = [path.join(folder, 'cli.js'), ...flags];
  const client = new Client({ name: 'capture', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  try {
    const { tools } = await client.request({ method: 'tools/list' }, ResultSchema);
    return /** @type {{ name: string }[]} */ (tools);
  } finally {
    await client.close();
  }
}

/**
 * Every tool, beside the capability that brings it in.
 * @param {string} folder
 */
export async function readTools(folder) {
  const capabilities = readCapabilities(folder).filter(name => !name.startsWith('core'));
  const owners = new Map((await listTools(folder, [])).map(({ name }) => [name, 'core']));
  for (const capability of capabilities) {
    for (const { name } of await listTools(folder, [capability])) {
      if (!owners.has(name)) owners.set(name, capability);
    }
  }
  return (await listTools(folder, capabilities)).map(tool => ({ capability: owners.get(tool.name), tool }));
}
