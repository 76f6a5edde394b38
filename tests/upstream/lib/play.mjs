// Plays a scenario on one server and records its answers. README.md describes scenarios.
import fs from 'node:fs';
import path from 'node:path';
import { rustDocs, serverFor } from '../../support/programs.mjs';
import { serve } from '../../support/site.mjs';
import { withWorld } from '../../support/world.mjs';

/** The scenario's steps, after the one that opens its first page. */
export function stepsOf({ start = '/', app = false, steps = [] }) {
  if (start === null) return steps;
  return [app ? ['wait_for', { time: 1 }] : ['navigate', { url: `$SITE${start}` }], ...steps];
}

/**
 * Hands each answer to `onAnswer` as it comes, so that a comparison can stop at the first difference.
 * The scenario uses the daemon of the `host` world, if there is one.
 */
export async function play(server, scenario, onAnswer, host) {
  const { page, pages, start, app, flags = [], env = {}, files = {}, profile = ['--isolated'] } = scenario;
  if (start?.startsWith('/rust/')) rustDocs();
  const site = await serve({ '/': page, ...pages });
  async function playIn(world) {
    const expand = text =>
      text
        .replaceAll('$SITE', site.origin)
        .replaceAll('$OTHER', site.other)
        .replaceAll('$PORT', site.port)
        .replaceAll('$WORKSPACE', world.workspace);
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(world.workspace, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, expand(content));
    }
    Object.assign(world.env, env);
    const agent = await world.agent(...[...profile, ...flags].map(expand));
    const fill = (_, value) => {
      if (typeof value !== 'string') return value;
      return value.startsWith('@') ? agent.ref(value.slice(1)) : expand(value);
    };
    if (app) await agent.call('browser_navigate', { url: site.origin + (start ?? '/') });
    for (const [tool, args = {}] of stepsOf(scenario)) {
      const result = await perform(agent, tool, JSON.parse(JSON.stringify(args), fill));
      onAnswer(answerOf(result, site, world));
    }
  }
  await withWorld(serverFor(server, scenario), playIn, host).finally(site.close);
}

function perform(agent, tool, args) {
  if (tool !== '$read') return agent.try(`browser_${tool}`, args);
  const file = path.join(agent.workspace, args.file);
  return { content: [], text: fs.existsSync(file) ? fs.readFileSync(file, 'utf8').slice(0, 20_000) : 'no such file' };
}

/** A result without what belongs to this run alone: the port, the scratch folder and the bytes of images. */
export function answerOf({ isError = false, text, content }, site, world) {
  const images = content
    .filter(block => block.type === 'image')
    .map(({ mimeType, data }) => {
      const bytes = Buffer.from(data, 'base64');
      return mimeType === 'image/png' ? `${mimeType} ${bytes.readUInt32BE(16)}x${bytes.readUInt32BE(20)}` : mimeType;
    });
  return { isError, images, text: text.replaceAll(`:${site.port}`, ':PORT').replaceAll(world.root, 'ROOT') };
}
