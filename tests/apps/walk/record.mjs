// Takes a walk through one server, and records each step's answer, the page at rest and the application's state.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventsOf, normalize } from '../../upstream/lib/normalize.mjs';
import { withAgent } from '../lib/servers.mjs';
import { User } from '../lib/user.mjs';
import { elementsOf } from './elements.mjs';
import { UPLOAD } from './steps.mjs';

/** A page is at rest when two snapshots this far apart are the same. */
const REST_MS = 400;
const MOST_LOOKS = 12;

/** Hides clock times, ages, random ids, and ref numbers, which count every element that any snapshot has met. */
const mask = text =>
  text
    .replace(/(\d+\/\d+\/\d+|\w+\.? \d+, \d{4}), (\d+(:\d\d)?\s[AaPp]\.?[Mm]\.?|noon|midnight)/g, 'TIME')
    .replace(/: (now|\d+ ?(s|m|sec\.|min\.|seconds?|minutes?) ago)$/gm, ': AGE')
    .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, 'UUID')
    .replace(/\b(f\d+)?e\d+\b/g, 'REF');

const textOf = answer => mask(normalize({ ...answer, images: [] }, { app: true }));

async function viewAtRest(call) {
  let answer = await call('browser_snapshot');
  for (let looks = 1, last; looks < MOST_LOOKS && textOf(answer) !== last; looks++) {
    last = textOf(answer);
    await sleep(REST_MS);
    answer = await call('browser_snapshot');
  }
  const snapshot = /```yaml\n([^]*)\n```/.exec(answer.text)?.[1] ?? '';
  return { text: answer.text, page: textOf(answer), elements: elementsOf(snapshot, mask) };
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
 * `{ step, answer, page, state }` in `steps`. Its first entry is the opened application.
 */
export function record(server, flags, app, nextStep) {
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
      views.push(await viewAtRest(call));
      steps.push({ step, answer, page: views.at(-1).page, state: JSON.stringify(await app.state(), null, 1) });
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
