// The least that listing tools could take: a shell script that only prints the subject's replies.
import assert from 'node:assert/strict';
import { LATEST_PROTOCOL_VERSION } from '@modelcontextprotocol/sdk/types.js';
import { withWorld } from '../../support/world.mjs';

const GREETING = {
  protocolVersion: LATEST_PROTOCOL_VERSION,
  capabilities: { tools: {} },
  serverInfo: { name: 'canned', version: '1' },
};
const SCRIPT = `read -r _; printf '%s\\n' "$1"; read -r _; read -r _; printf '%s\\n' "$2"; read -r _`;

/** Asked for once, so that in later rounds no other server has just started. */
let listed;

export async function listCannedTools(subject, time) {
  listed ??= await (await subject.agent('--isolated')).client.listTools();
  const replies = [GREETING, listed].map((result, id) => JSON.stringify({ jsonrpc: '2.0', id, result }));
  await withWorld({ command: ['/bin/sh', '-c', SCRIPT, 'canned'], flags: replies }, async world => {
    const { tools } = await time('tools listed (ms)', async () => (await world.agent()).client.listTools());
    assert.equal(tools.length, listed.tools.length);
  });
}
