// Measures time and memory against the project's targets. See README.md.
import { rustDocs } from '../support/programs.mjs';
import { serve } from '../support/site.mjs';
import { activity } from './lib/activity.mjs';
import { solo, team } from './lib/against-upstream.mjs';
import { flows, rows } from './lib/flows.mjs';
import { hard } from './lib/hard-cases.mjs';
import { lean } from './lib/lean.mjs';
import { PAGES } from './lib/pages.mjs';
import { peers } from './lib/peers.mjs';
import { scale } from './lib/scale.mjs';
import { script } from './lib/script.mjs';
import { sessions } from './lib/sessions.mjs';
import { tokens } from './lib/tokens.mjs';
import { tools } from './lib/tools.mjs';

const PARTS = { solo, team, peers, tokens, lean, scale, sessions, flows, rows, script, activity, tools, hard };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (!chosen.every(name => Object.hasOwn(PARTS, name))) {
  console.error(`usage: node tests/bench/run.mjs [${Object.keys(PARTS).join('|')}]...`);
  process.exit(2);
}
if (['solo', 'peers', 'lean', 'tools', 'hard'].some(name => chosen.includes(name))) rustDocs();

const site = await serve(PAGES);
const outcomes = [];
for (const name of chosen) outcomes.push(...(await PARTS[name](site)));
site.close();
console.log(`${outcomes.filter(Boolean).length} of ${outcomes.length} targets met`);
process.exit(outcomes.every(Boolean) ? 0 : 1);
