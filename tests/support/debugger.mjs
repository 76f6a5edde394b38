// The server of a test file, with agents that have the debugging tools.
import fs from 'node:fs';
import path from 'node:path';
import { useServer } from './server.mjs';

export const file = (type, body) => (_, response) => response.writeHead(200, { 'content-type': type }).end(body);
export const page = body => `<!doctype html><html lang=en><title>Shop</title><main><h1>Shop</h1>${body}</main>`;

export function useDebugger() {
  const server = useServer();
  server.debug = (...flags) => server.agent('--families', 'debug', ...flags);
  server.path = name => path.join(server.world.workspace, name);
  /** The file that an answer links to last. */
  server.linked = answer => fs.readFileSync(server.path([...answer.matchAll(/\]\((.+)\)/g)].at(-1)[1]), 'utf8');
  return server;
}
