// Reads the examples of a Markdown page, and compares the output that they show with the real one.
import assert from 'node:assert/strict';

const CODE_BLOCK = /^(`{3,})(.*)\n([^]*?)^\1$/gm;
/** What differs from run to run: a time, or else the id of a page or of a hand-off. */
const VARYING = /(\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ|\b[0-9A-F]{32}\b|\b[0-9a-f]{6}\b)/;
const TIME = String.raw`\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ`;

/**
 * The page's examples, in order. A `console` block gives `{ command, shown }` for each line that starts with `$`, and a
 * block marked `file=NAME` gives `{ file, text }`. Any other block fails, so that no example goes untested.
 */
export function examplesIn(markdown) {
  return [...markdown.matchAll(CODE_BLOCK)].flatMap(([, , info, text]) => {
    const file = / file=(\S+)$/.exec(info)?.[1];
    if (file) return { file, text };
    assert.ok(info === 'console' && text.startsWith('$ '), `this example cannot be run:\n${text}`);
    const commands = text.split(/^\$ /m).slice(1);
    return commands.map(part => {
      const [command, ...shown] = part.trimEnd().split('\n');
      return { command, shown };
    });
  });
}

/** Checks outputs, and learns from them which real id each of the page's ids stands for. */
export class Transcript {
  #ids = new Map();

  withRealIds(text) {
    return text.replace(new RegExp(VARYING, 'g'), id => this.#ids.get(id) ?? id);
  }

  /** `output` has to be the `shown` lines. A line of `…` stands for any lines, and `…` within a line for any text. */
  check(command, shown, output) {
    const pattern = shown.map(line => (line === '…' ? '(?:.*\n)*' : `${this.#patternOf(line)}\n`)).join('');
    const lines = output && `${output.trimEnd()}\n`;
    const match = new RegExp(`^${pattern}$`).exec(lines);
    assert.ok(match, `$ ${command}\nThe page shows:\n${shown.join('\n')}\nThe output is:\n${output}`);
    for (const [name, id] of Object.entries(match.groups ?? {})) this.#ids.set(name.slice(1), id);
  }

  #patternOf(line) {
    const parts = line.split(VARYING).map((part, index) => {
      if (index % 2 === 0) return part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll('…', '.+');
      if (part.endsWith('Z')) return TIME;
      return this.#ids.get(part) ?? `(?<_${part}>[0-9a-fA-F]{${part.length}})`;
    });
    return parts.join('');
  }
}
