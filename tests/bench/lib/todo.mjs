// The TodoMVC task: add four items, tick two, and show the active ones.
import assert from 'node:assert/strict';
import { TODO_APP } from './pages.mjs';

export const ITEMS = ['Milk', 'Bread', 'Eggs', 'Tea'];
export const TICKS = [1, 2].map(row => `#todo-list li:nth-child(${row}) .toggle`);

/** `agent` needs only `call` and `ref`. */
export async function todoActions(agent, site) {
  await agent.call('browser_navigate', { url: site.origin + TODO_APP });
  for (const text of ITEMS) await agent.call('browser_type', { target: agent.ref('textbox "What needs'), text, submit: true });
  for (const target of TICKS) await agent.call('browser_click', { target });
  await agent.call('browser_click', { target: agent.ref('link "Active"') });
}

export function assertDone(text) {
  assert.ok(text.includes('Eggs') && !text.includes('Milk'), 'the task ended on the wrong page');
}

export async function todoTask(agent, site) {
  await todoActions(agent, site);
  assertDone((await agent.call('browser_snapshot')).text);
}
