// Starts the applications and leaves them running, for a person to look at. See docs/testing.md.
import { PASSWORD } from './django/app.mjs';
import { NAMES, TRACKERS, startApplications } from './lib/applications.mjs';
import { readOptions } from './lib/options.mjs';

const { pattern, refuse } = readOptions('usage: tests/apps/run serve [PATTERN]', {});
const names = [...NAMES, ...TRACKERS].filter(name => pattern.test(name));
if (!names.length) refuse(`No application matches ${pattern}.`);
const apps = await startApplications(names);
for (const { name, url } of Object.values(apps)) console.log(`${name}: ${url}`);
if (apps.django) console.log(`Django's login is admin, with the password ${PASSWORD}.`);
for (const name of TRACKERS.filter(name => apps[name])) {
  const { USER, PASSWORD: password } = await import(`./${name}/app.mjs`);
  console.log(`${name}'s login is ${USER}, with the password ${password}.`);
}
