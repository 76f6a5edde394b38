// The shop that the guide's examples use. It has a login, a form for orders, and a list of them in pages.
import { text } from 'node:stream/consumers';
import { serve } from '../../../support/site.mjs';

const ORDERS_PER_PAGE = 2;
/** A click in the middle of the live view lands on the button. */
const CENTRED_BUTTON = '<style>button { position: fixed; inset: 40% }</style>';

/** Starts the shop on loopback. `orders` has the customer of each order that it has taken. */
export async function serveShop() {
  const orders = [];

  function signIn(request, response) {
    response.writeHead(303, { 'set-cookie': 'user=ada; HttpOnly', location: '/orders/new' }).end();
  }

  async function placeOrder(request, response) {
    const customer = new URLSearchParams(await text(request)).get('customer');
    orders.push(customer);
    response.writeHead(303, { location: '/thanks' }).end();
  }

  function listOrders(request, response) {
    const page = Number(request.url.split('?page=')[1] ?? 1);
    const end = page * ORDERS_PER_PAGE;
    const items = orders.slice(end - ORDERS_PER_PAGE, end).map(customer => `<li>${customer}`);
    const next = end < orders.length ? `<a href="?page=${page + 1}">Next</a>` : '';
    show('Orders', `<ul>${items.join('')}</ul>${next}`)(request, response);
  }

  const site = await serve({
    '/': show('Shop', '<a href="/login">Sign in</a>'),
    '/login': byMethod(show('Sign in', CENTRED_BUTTON + form('User', 'Sign in')), signIn),
    '/orders': signedIn(byMethod(listOrders, placeOrder)),
    '/orders/new': signedIn(show('New order', form('Customer', 'Place order', '/orders'))),
    '/thanks': signedIn(show('Order placed', '')),
  });
  return { ...site, orders };
}

const form = (label, button, action = '') =>
  `<form method=post action="${action}"><input aria-label=${label} name=${label.toLowerCase()}><button>${button}</button></form>`;

const show = (title, body) => (request, response) =>
  response
    .writeHead(200, { 'content-type': 'text/html' })
    .end(`<!doctype html><title>${title}</title><h1>${title}</h1>${body}`);

const byMethod = (get, post) => (request, response) => (request.method === 'POST' ? post : get)(request, response);

const signedIn = handler => (request, response) =>
  request.headers.cookie?.includes('user=ada')
    ? handler(request, response)
    : response.writeHead(302, { location: '/login' }).end();
