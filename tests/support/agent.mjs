// One MCP client, as an agent uses it: calls, and refs from the latest snapshot.
import fs from 'node:fs';
import path from 'node:path';

export class Agent {
  snapshot = '';

  constructor(client, workspace) {
    this.client = client;
    this.workspace = workspace;
  }

  /** Calls a tool. `raw` is the text as sent; in `text`, a linked snapshot's content follows its link. */
  async try(name, args = {}) {
    const result = await this.client.callTool({ name, arguments: args }, undefined, { timeout: 90_000 });
    const raw = result.content.flatMap(block => (block.type === 'text' ? [block.text] : [])).join('\n');
    const text = raw.replace(/^- \[Snapshot\]\((.+)\)$/m, (link, file) => {
      // The server may be the one for Windows, under Wine.
      const snapshot = fs.readFileSync(path.resolve(this.workspace, file.replaceAll('\\', '/')), 'utf8');
      return [link, '```yaml', snapshot, '```'].join('\n');
    });
    this.snapshot = /```yaml\n([^]*)\n```/.exec(text)?.[1] ?? this.snapshot;
    return { ...result, raw, text };
  }

  /** Like `try`, but a tool error throws. */
  async call(name, args) {
    const result = await this.try(name, args);
    if (result.isError) throw new Error(`${name} failed: ${result.raw.slice(0, 300)}`);
    return result;
  }

  /** The JSON in a result's first block. */
  async json(name, args) {
    return JSON.parse((await this.call(name, args)).content[0].text);
  }

  async evaluate(source, more = {}) {
    const { raw } = await this.call('browser_evaluate', { function: source, ...more });
    const value = /### Result\n([^]*?)(?=\n### |$)/.exec(raw)[1];
    return value === 'undefined' ? undefined : JSON.parse(value);
  }

  /** The ref on the first line of the latest snapshot that contains `text`. */
  ref(text) {
    const line = this.snapshot.split('\n').find(line => line.includes(text) && line.includes('[ref='));
    if (!line) throw new Error(`no ref for ${text} in:\n${this.snapshot.slice(0, 600)}`);
    return /\[ref=(\w+)\]/.exec(line)[1];
  }
}
