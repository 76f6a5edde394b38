// Stands in for a desktop client that runs a Node bundle in a process with no standard input or output.
// Usage: node desktop-host.mjs ENTRY_POINT [ARGUMENT...]. It serves MCP on its own streams.
import { fork } from 'node:child_process';
import { Readable } from 'node:stream';
import { fileURLToPath, pathToFileURL } from 'node:url';

const INNER = '--utility-process';

/** @param {string[]} words */
function host(words) {
  const utility = fork(fileURLToPath(import.meta.url), [INNER, ...words], {
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  process.stdin.setEncoding('utf8').on('data', text => utility.send({ text }, () => {}));
  process.stdin.on('end', () => utility.send({}, () => {}));
  utility.on('message', text => process.stdout.write(String(text)));
  utility.on('close', code => process.stdout.write('', () => process.exit(code ?? 1)));
}

/** @param {string[]} words */
async function utilityProcess([entryPoint, ...rest]) {
  const input = new Readable({ read() {} });
  Object.defineProperty(process, 'stdin', { value: input });
  process.on('message', (/** @type {{ text?: string }} */ { text }) => input.push(text ?? null));
  process.on('disconnect', () => process.exit(1));
  // Each write is decoded by itself, as it is on its way into a message port.
  process.stdout.write = chunk => (process.send?.(chunk.toString()), true);
  process.argv = [process.execPath, entryPoint, ...rest];
  await import(pathToFileURL(entryPoint).href);
}

const words = process.argv.slice(2);
if (words[0] === INNER) await utilityProcess(words.slice(1));
else host(words);
