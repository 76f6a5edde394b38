// Has one server try tasks, and the application judge them.
import { setTimeout as sleep } from 'node:timers/promises';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { LeanUser } from './lean-user.mjs';
import { withAgent } from './servers.mjs';
import { ThriftyUser } from './thrifty-user.mjs';
import { User } from './user.mjs';

/** How long an application may take to store what the page already shows. */
const STORING_MS = 5000;

/** Tries each task once, and hands `onResult` its `{ task, failure?, effects, calls, tokens, reread, ms }`. */
export async function attemptAll(server, flags, tasks, onResult) {
  const queue = [...tasks];
  // Each application gets a new browser. So do the tasks after one that fails, which may leave a dialog or a tab behind.
  while (queue.length) {
    const { app } = queue[0];
    async function work(agent) {
      while (queue[0]?.app === app) {
        const result = await attempt(server, agent, queue.shift());
        onResult(result);
        if (result.failure) return;
      }
    }
    await withAgent(server, flags, work, server === 'fenced' ? { allow: [app.origin] } : undefined);
  }
}

/** Opens each application once, so that no server pays for its first compilation. */
export function warmUp(server, apps) {
  return withAgent({ lean: 'forge', thrifty: 'upstream' }[server] ?? server, [], async agent => {
    for (const { enter, url } of apps) await enter(new User(agent), url);
  });
}

/** The tokens that a server's tool list and instructions cost on every turn. */
export function standingCost(server) {
  return withAgent(server, [], async ({ client }) => {
    const tools = (await client.listTools()).tools.map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema,
    }));
    return countTokens(JSON.stringify(tools)) + countTokens(client.getInstructions() ?? '');
  });
}

async function attempt(server, agent, { name, app, perform, performLean, judge }) {
  await leavePage(agent);
  await app.reset();
  const before = await app.state();
  const user = new ({ lean: LeanUser, thrifty: ThriftyUser }[server] ?? User)(agent);
  const script = server === 'lean' ? performLean : perform;
  const start = performance.now();
  let ms;
  let failure;
  try {
    const found = await script(user, app).finally(() => (ms = performance.now() - start));
    await eventually(async () => judge(await app.state(), before, found));
  } catch (error) {
    failure = error.message;
  }
  const sizes = user.answers.map(answer => countTokens(answer));
  const tokens = sizes.reduce((sum, size) => sum + size, 0);
  // Each answer is in the context of every later turn, of which the last reports to the person.
  const reread = sizes.reduce((sum, size, index) => sum + size * (sizes.length - index), 0);
  return { task: name, failure, effects: user.effects, calls: sizes.length, tokens, reread, ms };
}

/** The last task's page would go on writing to its application. The first call also starts the browser, untimed. */
export async function leavePage(agent) {
  const { text } = await agent.try('browser_navigate', { url: 'about:blank' });
  if (text.includes('"beforeunload" dialog')) await agent.call('browser_handle_dialog', { accept: true });
}

export async function eventually(check) {
  for (const deadline = Date.now() + STORING_MS; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
