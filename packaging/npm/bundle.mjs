// The entry point of the MCPB bundle.
//
// Claude Desktop runs it in an Electron utility process, which has no standard input that a child could inherit. The host
// feeds `process.stdin` and replaces `process.stdout.write`, so everything has to pass through those two.
import { launch } from './launch.mjs';

/**
 * Writes whole lines as strings. A host may decode each write by itself, which would break a character that two share.
 * @param {import('node:stream').Readable | null} from
 * @param {NodeJS.WriteStream} to
 */
function forwardLines(from, to) {
  let unfinished = '';
  from?.setEncoding('utf8').on('data', (/** @type {string} */ chunk) => {
    const pieces = chunk.split('\n');
    const last = pieces.pop();
    for (const piece of pieces) {
      to.write(`${unfinished}${piece}\n`);
      unfinished = '';
    }
    unfinished += last;
  });
  from?.on('end', () => unfinished && to.write(unfinished));
}

const { stdin, stdout, stderr } = launch('pipe');
// A write fails only if the binary has ended, which ends this process too.
stdin?.on('error', () => {});
process.stdin.on('data', chunk => stdin?.write(chunk));
process.stdin.on('end', () => stdin?.end());
forwardLines(stdout, process.stdout);
forwardLines(stderr, process.stderr);
