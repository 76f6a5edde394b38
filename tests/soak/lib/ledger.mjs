// The site that the agents visit. It keeps the ledger of orders, and of everything that must not happen.
import fs from 'node:fs';
import { serve } from '../../upstream/lib/site.mjs';

const page = name => fs.readFileSync(new URL(`../pages/${name}.html`, import.meta.url), 'utf8');
const [LOGIN, HOME] = ['login', 'home'].map(page);
/** An order stays in flight for this long, so that faults meet some. */
const ORDER_MS = 50;

export class Ledger {
  counts = new Proxy({}, { get: (counts, name) => counts[name] ?? 0 });
  /** `{ rule, detail }` */
  violations = [];
  #orders = new Set();

  violate(rule, detail) {
    this.violations.push({ rule, detail });
    console.error(`${new Date().toISOString()} ${rule}: ${detail}`);
  }

  serve() {
    const route = handler => (request, response) => {
      const query = Object.fromEntries(new URL(request.url, 'http://site').searchParams);
      const cookie = new RegExp(`\\b${query.agent}=(\\S+?)(;|$)`).exec(request.headers.cookie ?? '')?.[1] ?? '';
      const send = (html, headers) => {
        const body = html
          .replaceAll('$AGENT', query.agent)
          .replaceAll('$USER', query.user ?? cookie)
          .replaceAll('$ORDER', query.order ?? '');
        response.writeHead(200, { 'content-type': 'text/html', 'cache-control': 'no-store', ...headers }).end(body);
      };
      handler({ ...query, method: request.method, send });
    };
    return serve({
      '/login': route(({ agent, user, send }) => send(LOGIN, { 'set-cookie': `${agent}=${user}; HttpOnly; Path=/` })),
      '/home': route(({ send }) => send(HOME)),
      '/order': route(({ agent, order, method, send }) => {
        if (method === 'POST' && order) this.#book(`${order} of ${agent}`);
        setTimeout(send, ORDER_MS, '<title>Receipt</title><h1>Receipt for $AGENT</h1>');
      }),
    });
  }

  #book(order) {
    if (this.#orders.has(order)) this.violate('repeat', `order ${order} came twice`);
    this.#orders.add(order);
    this.counts.orders++;
  }
}
