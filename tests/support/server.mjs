// One daemon and one site for all the tests of a file, and helpers that read lean answers.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before } from 'node:test';
import { SUBJECT } from './programs.mjs';
import { serve } from './site.mjs';
import { World } from './world.mjs';

export const range = count => [...Array(count).keys()];
export const foldsOf = text => [...text.matchAll(/\[more=(\w+)\]$/gm)].map(([, id]) => id);
export const shownIn = text =>
  text.split('### Snapshot\n')[1]?.split('\n### ')[0] ?? assert.fail(`nothing is shown in:\n${text}`);
/** The first ref after `label`, such as `button "Save"`. */
export const refOf = (text, label) =>
  /\[ref=(\w+)\]/.exec(text.split(label)[1] ?? '')?.[1] ?? assert.fail(`no ${label} in:\n${text}`);
export const call = (tool, args) => ({ tool: `browser_${tool}`, arguments: args });

export const rows = count =>
  range(count)
    .map(n => `<tr><td><input type=checkbox aria-label="Pick ${n}"><td><a href=/b/${n}>Book ${n}</a><td>${n}.95`)
    .join('');
export const table = count => `<table><thead><tr><th>Pick<th>Title<th>Price<tbody>${rows(count)}</table>`;

/** Gives the state of the file's tests: `world`, `site`, `pages`, and `agent(...flags)`, whose result is made once. */
export function useServer() {
  const server = { pages: {} };
  const agents = new Map();
  before(async () => {
    server.site = await serve(server.pages);
    server.world = new World(SUBJECT);
  });
  after(async () => {
    await server.world.close();
    server.site.close();
  });

  /** An agent whose verbs give an answer's text. */
  async function connect(flags) {
    const agent = await server.world.agent('--isolated', '--viewport-size', '1280x720', ...flags);
    const say = async (tool, args) => (await agent.call(`browser_${tool}`, args)).raw;
    return {
      client: agent.client,
      say,
      evaluate: (source, more) => agent.evaluate(source, more),
      open(html) {
        server.pages['/page'] = html;
        return say('navigate', { url: `${server.site.origin}/page` });
      },
      async refused(tool, args) {
        const { raw, isError } = await agent.try(`browser_${tool}`, args);
        assert.ok(isError, `${tool} was not refused:\n${raw}`);
        return raw;
      },
    };
  }
  server.agent = (...flags) => agents.get(`${flags}`) ?? agents.set(`${flags}`, connect(flags)).get(`${flags}`);
  server.lean = (...flags) => server.agent('--lean', ...flags);
  server.write = (name, text) => {
    const file = path.join(server.world.workspace, name);
    fs.writeFileSync(file, text);
    return file;
  };
  return server;
}

/** A view, and all that is within three folds of it. */
export async function unfold({ say }, first) {
  const views = [first];
  for (let depth = 0, start = 0; depth < 3; depth++) {
    const level = views.slice(start).flatMap(foldsOf);
    start = views.length;
    for (const target of level) views.push(await say('snapshot', { target }));
    if (depth === 2) assert.deepEqual(views.slice(start).flatMap(foldsOf), [], 'there is a fourth fold');
  }
  return views;
}
