// Takes a walk through one server, and records each step's answer, the page at rest and the application's state.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventsOf, normalize } from '../../support/normalize.mjs';
import { withAgent } from '../lib/servers.mjs';
import { User } from '../lib/user.mjs';
import { elementsOf } from './elements.mjs';
import { UPLOAD } from './steps.mjs';

const MOST_LOOKS = 12;
/** An action that times out scrolls anew for each try, so where it leaves the page depends on the machine's speed. */
const SCROLL_HOME = `() => document.querySelectorAll('*').forEach(each => each.scrollTo({ top: 0, left: 0, behavior: 'instant' }))`;

/** Hides clock times, ages, random ids, and ref numbers, which count every element that any snapshot has met. */
const mask = text =>
  text
    .replace(/(\d+\/\d+\/\d+|\w+\.? \d+, \d{4}), (\d+(:\d\d)?\s[AaPp]\.?[Mm]\.?|noon|midnight)/g, 'TIME')
    .replace(/: (now|\d+ ?(s|m|sec\.|min\.|seconds?|minutes?) ago)$/gm, ': AGE')
    .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, 'UUID')
    .replace(/\b(f\d+)?e\d+\b/g, 'REF');

const textOf = answer => mask(normalize({ ...answer, images: [] }, { app: true }));

async function look(call, app) {
  const answer = await call('browser_snapshot');
  const snapshot = /```yaml\n([^]*)\n```/.exec(answer.text)?.[1] ?? '';
  const state = JSON.stringify(await app.state(), null, 1);
  return { text: answer.text, elements: elementsOf(snapshot, mask), page: textOf(answer), state };
}

/** Looks until the page and the state are as `expected`, or, with nothing expected, the same twice running. */
async function viewAtRest(call, app, { restMs, expected }) {
  let view = await look(call, app);
  for (let looks = 1, goal = expected; looks < MOST_LOOKS; looks++) {
    if (view.page === goal?.page && view.state === goal.state) break;
    goal = expected ?? view;
    await sleep(restMs);
    view = await look(call, app);
  }
  return view;
}

/** The arguments with a ref for each element's id, or nothing if the page lacks one of them. */
function withRefs(args, elements) {
  let isWhole = true;
  const resolved = JSON.parse(JSON.stringify(args), (key, value) => {
    if (!/target$/i.test(key)) return value;
    const element = elements.find(({ id }) => id === value);
    isWhole &&= Boolean(element);
    return element?.ref;
  });
  return isWhole ? resolved : undefined;
}

/**
 * `nextStep(index, view, earlier)` gives each step, and nothing at the end. The record is `{ steps, events }`, with
 * `{ step, answer, page, state }` in `steps`. Its first entry is the opened application. `restMs` is the
 * pause between looks at the page, and `model` a record whose pages are waited for.
 */
export function record(server, flags, app, { nextStep, restMs = 400, model }) {
  return withAgent(server, flags, async agent => {
    await app.reset();
    fs.writeFileSync(path.join(agent.workspace, UPLOAD), 'Uploaded by the walk.\n');
    await app.enter(new User(agent), app.url);

    const answers = [];
    const call = async (tool, args) => {
      answers.push(await agent.try(tool, args));
      return answers.at(-1);
    };
    const steps = [];
    const views = [];
    const note = async (step, answer) => {
      const timedOut = answer.startsWith('error: TimeoutError');
      if (timedOut) await call('browser_evaluate', { function: SCROLL_HOME });
      const view = await viewAtRest(call, app, { restMs, expected: model?.steps[steps.length] });
      views.push({ ...view, timedOut });
      steps.push({ step, answer, page: view.page, state: view.state });
    };

    await note(['open', {}], '');
    for (let step; (step = nextStep(steps.length, views.at(-1), views.at(-2)));) {
      const args = withRefs(step[1], views.at(-1).elements);
      if (!args) break;
      if (process.env.SHOW) console.log(`${server} ${steps.length}: ${JSON.stringify(step)}`);
      await note(step, textOf(await call(`browser_${step[0]}`, args)));
    }
    return { steps, events: mask(eventsOf(answers)) };
  });
}
