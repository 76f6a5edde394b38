// Somebody's Playwright script, whose browser is bound under the name "desk". It takes the executable and a URL to open.
// For each line of its input it does that step and prints the outcome, and it ends with its input.
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';

const [executablePath, url] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const context = await browser.newContext();
const page = await context.newPage();
await page.goto(url);
await page.getByRole('heading', { name: 'Account' }).waitFor();
await browser.bind('desk');
console.log('bound');

/** @type {Record<string, () => Promise<unknown>>} */
const steps = {
  async report() {
    return [context.pages().length, (await context.cookies()).map(cookie => cookie.value)];
  },
  async pause() {
    await context.debugger.requestPause();
    context.debugger.once('pausedstatechanged', () => console.log('paused'));
    await page.getByRole('heading').click();
    return 'resumed';
  },
};
for await (const line of createInterface({ input: process.stdin })) console.log(JSON.stringify(await steps[line]()));
await browser.close();
