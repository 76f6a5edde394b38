// The pages that the benchmark drives.
import fs from 'node:fs';
import path from 'node:path';
import { range } from '../../support/measure.mjs';
import { rustDocs } from '../../support/programs.mjs';

const fixture = name => fs.readFileSync(new URL(`../fixtures/${name}.html`, import.meta.url), 'utf8');
const [login, account] = ['login', 'account'].map(fixture);
const row = id => `<tr><td>Order ${id}<td><a href="/o/${id}">View</a><td><button>Cancel</button>`;
const HTML = { 'content-type': 'text/html; charset=utf-8' };

/** Serves `start`, and then a table of as many rows as the query says. */
const withRows = start => (request, response) => {
  const rows = range(Number.parseInt(request.url.split('?')[1] ?? 5000));
  response.writeHead(200, HTML).end(`<!doctype html>${start}<table>${rows.map(row).join('')}</table>`);
};

/** A page of Rust's docs with the controls that the tools are tried on. */
const withControls = file => (_request, response) => {
  const page = fs.readFileSync(path.join(rustDocs(), file), 'utf8');
  response.writeHead(200, HTML).end(page.replace('<main>', `<main>${fixture('controls')}`));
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
  '/controls': withRows(fixture('controls')),
  '/rust/std/controls.html': withControls('std/primitive.str.html'),
  '/clock': fixture('clock'),
  '/time': (_request, response) => response.end(`${Date.now()}`),
  '/signup': fixture('signup'),
  '/welcome': (_request, response) => response.writeHead(200, HTML).end('<!doctype html><h1>Welcome</h1>'),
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
