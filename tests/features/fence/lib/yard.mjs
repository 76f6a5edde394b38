// A site that a session may use, listeners that it must not reach, and agents with and without a policy.
import { execFileSync } from 'node:child_process';
import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { after } from 'node:test';
import { SUBJECT } from '../../../support/programs.mjs';
import { serve } from '../../../support/site.mjs';
import { until } from '../../../support/until.mjs';
import { World, withWorld } from '../../../support/world.mjs';

/** A loopback port that counts each connection and each datagram. */
export async function outsider() {
  const out = { contacts: 0 };
  const tcp = net.createServer(socket => void (out.contacts++, socket.destroy())).listen(0, '127.0.0.1');
  await once(tcp, 'listening');
  const udp = dgram.createSocket('udp4', () => out.contacts++).bind(tcp.address().port, '127.0.0.1');
  await once(udp, 'listening');
  const { port } = tcp.address();
  return Object.assign(out, { port, host: `127.0.0.1:${port}`, close: () => [tcp, udp].forEach(it => it.close()) });
}

/** The site's own policy for content would do the fence's work. */
const unguarded = (type, body) => (_, response) => {
  response.removeHeader('content-security-policy');
  response.writeHead(200, { 'content-type': type }).end(body);
};
export const page = html => unguarded('text/html', `<!doctype html>${html}`);
export const script = source => unguarded('text/javascript', source);

let sharedWorld;
after(() => sharedWorld?.close());

/** Makes a test that shares its daemon and browsers with the others of its file. */
export const inYard = body => context => runInYard(body, context, (sharedWorld ??= new World(SUBJECT)));

/** Makes a test with a daemon of its own, for one that injects a fault, changes the home or leaves a session behind. */
export const inOwnYard = body => context => runInYard(body, context);

/** Calls `body` with the yard. `yard.writes` lists what `/write` has been sent. */
async function runInYard(body, context, host) {
  const writes = [];
  const pages = {
    '/': page('<h1>Home</h1><input id=field>'),
    '/login': (_, response) => response.writeHead(302, { 'set-cookie': 'sid=adalovelace', location: '/' }).end(),
    '/who': (request, response) =>
      response
        .writeHead(200, { 'content-type': 'text/html' })
        .end(`<title>${request.headers.cookie ?? 'nobody'}</title>`),
    async '/write'(request, response) {
      const sent = await text(request);
      if (!['GET', 'OPTIONS'].includes(request.method)) writes.push(`${request.method} ${sent}`);
      response
        .writeHead(200, { 'content-type': 'text/html', 'access-control-allow-origin': '*' })
        .end('<h1>Written</h1>');
    },
  };
  const [site, out] = await Promise.all([serve(pages), outsider()]);
  try {
    await withWorld(SUBJECT, world => body({ ...verbs(world, site), context, world, site, pages, out, writes }), host);
  } finally {
    site.close();
    out.close();
  }
}

function verbs(world, site) {
  let count = 0;
  const handOffs = async () => JSON.parse(await world.cli('handoff', 'list', '--json'));
  return {
    policy(rules) {
      const file = path.join(world.root, `policy-${count++}.json`);
      fs.writeFileSync(file, typeof rules === 'string' ? rules : JSON.stringify(rules));
      return ['--policy', file];
    },
    open: (agent, address = '/', more = {}) => agent.call('browser_navigate', { url: site.origin + address, ...more }),
    handOffs,
    /** The entries of the activity record, as `forge-mcp log` gives them with these flags. */
    async activity(...flags) {
      const lines = (await world.cli('log', '--json', ...flags)).split('\n');
      return lines.filter(Boolean).map(line => JSON.parse(line));
    },
    waiting: () => until(async () => (await handOffs())[0], 20_000, 'a request for approval'),
    /** Writes `config.toml`, with a key in a file, which it gives. */
    configure(more = '') {
      const key = path.join(world.root, 'key');
      fs.mkdirSync(world.env.FORGE_HOME, { recursive: true, mode: 0o700 });
      fs.writeFileSync(path.join(world.env.FORGE_HOME, 'config.toml'), `key_file = ${JSON.stringify(key)}\n${more}`);
      return key;
    },
    store: (input, ...words) =>
      execFileSync(SUBJECT.command[0], ['secret', 'set', ...words], {
        input,
        env: world.env,
        cwd: world.workspace,
        stdio: 'pipe',
      }),
  };
}
