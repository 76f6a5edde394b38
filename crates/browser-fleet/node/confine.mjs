// Keeps a fenced session's Playwright code off the network, so that it gets out only through its pages.
// Node's permission model has already taken away processes, addons and writing outside the workspace.
import dgram from 'node:dgram';
import dns from 'node:dns';
import modules from 'node:module';
import net from 'node:net';
import threads from 'node:worker_threads';

function refuse() {
  throw new Error('Under a policy, Playwright code makes no connection of its own. Use the page, as in page.evaluate(() => fetch(url)).');
}

/**
 * @param {object} owner
 * @param {RegExp} names
 */
function takeAway(owner, names) {
  for (const name of Object.getOwnPropertyNames(owner).filter(it => names.test(it))) {
    Object.defineProperty(owner, name, { value: refuse, writable: false, configurable: false });
  }
}

export function confine() {
  if (Reflect.get(process, 'permission')?.has('child') !== false) throw new Error('This Node has no permission model.');
  takeAway(net.Socket.prototype, /^connect$/);
  takeAway(net.Server.prototype, /^_?listen/);
  takeAway(net, /Handle$/);
  takeAway(dgram, /Socket/);
  for (const api of [dns, dns.promises]) takeAway(api, /^(lookup|resolve|reverse|Resolver)/);
  takeAway(threads, /^Worker$/);
  takeAway(modules, /^register$/);
  modules.syncBuiltinESMExports();
}
