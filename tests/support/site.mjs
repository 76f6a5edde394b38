// A loopback web site: the given pages, npm packages under /npm/, and Rust's docs under /rust/.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { MODULES, rustDocs } from './programs.mjs';

const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.mjs': 'text/javascript',
  '.svg': 'image/svg+xml',
};
const MOUNTS = { npm: () => MODULES, rust: rustDocs };
/** Keeps third-party pages from reaching anything but this site. */
const policy = site => `default-src 'unsafe-inline' 'unsafe-eval' data: blob: ${site.origin} ${site.other}`;
const LOG = '<p id=log>idle</p><script>const say = text => { log.textContent = text }</script>';

/**
 * `pages` maps a path to HTML, to `{ status?, headers?, body?, delay? }`, or to a request handler.
 * In HTML, `$OTHER` is a cross-site origin of the same site, and `$LOG` a paragraph that `say(text)` writes to.
 */
export async function serve(pages = {}) {
  const servers = await listenOnLoopback((request, response) => {
    const { pathname } = new URL(request.url, site.origin);
    const page = pages[pathname] ?? mounted(pathname);
    response.sendDate = false;
    response.setHeader('content-security-policy', policy(site));
    if (typeof page === 'function') page(request, response);
    else send(response, typeof page === 'string' ? html(page, site) : page);
  });
  const { port } = servers[0].address();
  const site = {
    port,
    origin: `http://127.0.0.1:${port}`,
    other: `http://localhost:${port}`,
    close: () => servers.forEach(server => server.close().closeAllConnections()),
  };
  return site;
}

/** Holds one port on 127.0.0.1 and, if the machine has it, on ::1, so that `localhost` leads to no other server. */
async function listenOnLoopback(handler) {
  const servers = [http.createServer(handler), http.createServer(handler)];
  await once(servers[0].listen(0, '127.0.0.1'), 'listening');
  const error = await once(servers[1].listen(servers[0].address().port, '::1'), 'listening').then(
    () => undefined,
    error => error,
  );
  if (error?.code !== 'EADDRINUSE') return error ? servers.slice(0, 1) : servers;
  servers[0].close();
  return listenOnLoopback(handler);
}

function html(source, site) {
  const body = source.replaceAll('$OTHER', site.other).replaceAll('$LOG', LOG);
  return { body: /^<!doctype/i.test(body) ? body : `<!doctype html>${body}` };
}

function mounted(pathname) {
  if (pathname === '/favicon.ico') return { status: 204 };
  const [, mount, ...rest] = pathname.split('/');
  const file = Object.hasOwn(MOUNTS, mount) && path.join(MOUNTS[mount](), ...rest);
  if (!file || !fs.existsSync(file) || !fs.statSync(file).isFile()) return { status: 404, body: 'not found' };
  const type = TYPES[path.extname(file)] ?? 'application/octet-stream';
  return { headers: { 'content-type': `${type}; charset=utf-8` }, body: fs.readFileSync(file) };
}

function send(response, { status = 200, headers, body, delay }) {
  const answer = () => response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...headers }).end(body);
  if (delay) setTimeout(answer, delay);
  else answer();
}
