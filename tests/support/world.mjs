// One server under test in a scratch home: its MCP clients, its command line and its processes.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent } from './agent.mjs';
import { processesUnder } from './processes.mjs';
import { MODULES } from './programs.mjs';
import { until } from './until.mjs';

/** The developer's own settings for any of the servers. */
const SETTINGS = /^(FORGE|PLAYWRIGHT_MCP|PSMCP|AGENT_BROWSER)_/;

/**
 * Runs `body` with a world for `server`, and leaves no process or file behind.
 *
 * With a `host` world, it has a workspace of its own but uses the host's home, and so the host's daemon and browsers.
 * That is much quicker, and suits a test that injects no fault and changes nothing in the home.
 */
export async function withWorld(server, body, host) {
  const world = new World(server, host);
  try {
    return await body(world);
  } finally {
    await world.close();
  }
}

export class World {
  #server;
  #clients = [];
  #ownsProcesses;

  constructor(server, host) {
    if (!fs.existsSync(server.command[0]))
      throw new Error(`${server.command[0]} is missing: build it, or set FORGE_MCP.`);
    this.#server = server;
    this.#ownsProcesses = !host;
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(host?.root ?? os.tmpdir(), 'fw-')));
    this.workspace = path.join(this.root, 'work');
    fs.mkdirSync(this.workspace);
    this.env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !SETTINGS.test(name))),
      FORGE_HOME: path.join(this.root, 'home'),
      XDG_CACHE_HOME: path.join(this.root, 'cache'),
      TMPDIR: this.root,
      NODE_PATH: MODULES,
      ...host?.env,
    };
    server.prepare?.(this);
  }

  /** Starts one more server process over stdio, as a client application would. */
  agent(...flags) {
    const [command, ...args] = [...this.#server.command, ...this.#server.flags, ...flags];
    const stderr = process.env.STDERR ? 'inherit' : 'ignore';
    return this.#connect(new StdioClientTransport({ command, args, cwd: this.workspace, env: this.env, stderr }));
  }

  /** Starts a Streamable HTTP server, and returns its URL. */
  async listen(...flags) {
    const port = await freePort();
    const address = ['--host', '127.0.0.1', '--allowed-hosts', `127.0.0.1:${port}`, '--port', `${port}`];
    const [command, ...args] = [...this.#server.command, ...this.#server.flags, ...address, ...flags];
    spawn(command, args, { cwd: this.workspace, env: this.env, stdio: 'ignore' });
    const url = `http://127.0.0.1:${port}/mcp`;
    const answers = () =>
      fetch(url)
        .then(reply => reply.body?.cancel())
        .then(
          () => true,
          () => false,
        );
    await until(answers, 15_000, 'the HTTP port to open');
    return url;
  }

  httpAgent(url, token) {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    return this.#connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  }

  /** Runs a subcommand, and returns what it prints. */
  cli(...words) {
    return this.cliWithin(60_000, ...words);
  }

  /** Like `cli`, with a timeout of its own in milliseconds. */
  async cliWithin(timeout, ...words) {
    const [command, ...args] = [...this.#server.command, ...words];
    const options = { cwd: this.workspace, env: this.env, timeout, maxBuffer: Infinity };
    return (await promisify(execFile)(command, args, options)).stdout;
  }

  processes() {
    return processesUnder(this.root);
  }

  async close() {
    await Promise.allSettled(this.#clients.map(client => client.close()));
    if (this.#ownsProcesses) await this.#endProcesses();
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  async #endProcesses() {
    for (const signal of ['SIGTERM', 'SIGKILL']) {
      for (const { pid } of this.processes()) {
        try {
          process.kill(pid, signal);
        } catch {
          // It ended by itself meanwhile.
        }
      }
      await until(() => !this.processes().length, 3000, 'processes to end').catch(() => {});
    }
  }

  async #connect(transport) {
    const client = new Client({ name: 'forge-tests', version: '1' });
    this.#clients.push(client);
    await client.connect(transport);
    return new Agent(client, this.workspace);
  }
}

export async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}
