// A Playwright server on the named Chromium. It prints its address, and ends with its input.
import { chromium } from 'playwright-core';

const options = { executablePath: process.argv[2], host: '127.0.0.1', args: ['--user-agent=served'] };
const server = await chromium.launchServer(options);
console.log(server.wsEndpoint());
process.stdin.resume().on('end', () => server.close());
