// The site that the agents visit. It keeps the ledger of orders and prices, and of everything that must not happen.
import fs from 'node:fs';
import { serve } from '../../../support/site.mjs';

const page = name => fs.readFileSync(new URL(`../pages/${name}.html`, import.meta.url), 'utf8');
const [LOGIN, HOME] = ['login', 'home'].map(page);
/** An order stays in flight for this long, so that faults meet some. */
const ORDER_MS = 50;

export class Ledger {
  counts = new Proxy({}, { get: (counts, name) => counts[name] ?? 0 });
  /** `{ rule, detail }` */
  violations = [];
  #orders = new Set();
  /** By order and agent: `{ sent?, typed? }`. The form and the answer that reports it as done come in either order. */
  #prices = new Map();
  /** By agent, the number of the last login that it has signed out of. */
  #signedOut = new Map();

  violate(rule, detail) {
    this.violations.push({ rule, detail });
    console.error(`${new Date().toISOString()} ${rule}: ${detail}`);
  }

  /** Hears that a click on Save was answered as done. */
  reportSaved(agent, order, typed) {
    this.counts.saves++;
    this.#notePrice(`${order} of ${agent}`, { typed });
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
      '/login': route(({ agent, user, send }) => {
        const number = Number(user.split('.')[1]);
        // A tab that comes back on an old address must not undo a logout.
        if (number <= this.#signedOut.get(agent)) return send('<title>Expired</title>');
        // A profile keeps a lasting cookie in its own files, and a session cookie only in ours.
        send(LOGIN, { 'set-cookie': `${agent}=${user}; HttpOnly; Path=/${number % 2 ? '; Max-Age=86400' : ''}` });
      }),
      '/logout': route(({ agent, number, clears, send }) => {
        this.#signedOut.set(agent, Number(number));
        send('', clears === 'true' ? { 'clear-site-data': '"cookies", "storage"' } : { 'set-cookie': `${agent}=; Max-Age=0; Path=/` });
      }),
      '/save': route(({ agent, order, price, send }) => {
        this.#notePrice(`${order} of ${agent}`, { sent: price });
        send('');
      }),
      '/home': route(({ send }) => send(HOME)),
      '/order': route(({ agent, order, method, send }) => {
        if (method === 'POST' && order) this.#book(`${order} of ${agent}`);
        setTimeout(send, ORDER_MS, '<title>Receipt</title><h1>Receipt for $AGENT</h1>');
      }),
    });
  }

  #notePrice(order, news) {
    const { sent, typed } = this.#prices.set(order, { ...this.#prices.get(order), ...news }).get(order);
    if (sent === undefined || typed === undefined || sent === typed) return;
    this.violate('input', `the price ${order} was typed as ${typed}, sent as "${sent}", and reported as saved`);
  }

  #book(order) {
    if (this.#orders.has(order)) this.violate('repeat', `order ${order} came twice`);
    this.#orders.add(order);
    this.counts.orders++;
  }
}
