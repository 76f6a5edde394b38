// An MCP server with a tool that forge-mcp does not list. Every call answers with what the server was given.
import fs from 'node:fs';
import { createInterface } from 'node:readline';

const [flag, , file] = process.argv.slice(2);
const { browserName } = JSON.parse(fs.readFileSync(file, 'utf8')).browser;
const tools = ['browser_snapshot', 'browser_novelty'].map(name => ({
  name,
  description: 'Tells what it was given',
  inputSchema: { type: 'object' },
}));
const results = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} } }),
  'tools/list': () => ({ tools }),
  'tools/call': call => ({ content: [{ type: 'text', text: JSON.stringify({ ...call, flag, browserName }) }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method](params) }));
}
