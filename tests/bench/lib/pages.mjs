// The pages that the benchmark drives.
import fs from 'node:fs';
import { range } from '../../support/measure.mjs';

const fixture = name => fs.readFileSync(new URL(`../fixtures/${name}.html`, import.meta.url), 'utf8');
const [login, account] = ['login', 'account'].map(fixture);
const row = id => `<tr><td>Order ${id}<td><a href="/o/${id}">View</a><td><button>Cancel</button>`;
const HTML = { 'content-type': 'text/html; charset=utf-8' };

/** Serves `start`, and then a table of as many rows as the query says. */
const withRows = start => (request, response) => {
  const rows = range(Number(request.url.split('?')[1] ?? 5000));
  response.writeHead(200, HTML).end(`<!doctype html>${start}<table>${rows.map(row).join('')}</table>`);
};

export const TODO_APP = '/npm/todomvc/examples/vanillajs/index.html';
export const LARGE_PAGES = {
  'snapshot, real page (ms)': '/rust/std/vec/struct.Vec.html',
  'snapshot, 5,000 rows (ms)': '/rows',
};

export const PAGES = {
  '/form': fixture('form'),
  '/late': fixture('late'),
  '/rows': withRows(''),
  '/counter': withRows(fixture('counter')),
  '/login'(request, response) {
    const user = /user=(\w+)/.exec(request.url)[1];
    response.writeHead(200, { ...HTML, 'set-cookie': `sid=${user}; HttpOnly; Path=/` }).end(login);
  },
  '/account'(request, response) {
    response
      .writeHead(200, HTML)
      .end(account.replace('$COOKIE', /sid=(\w+)/.exec(request.headers.cookie ?? '')?.[1] ?? ''));
  },
};
