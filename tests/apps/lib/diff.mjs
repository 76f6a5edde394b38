// Reads `--snapshot-mode diff` as an agent does. docs/lean.md#diffs-and-cut-answers gives the format.

const depthOf = line => line.search(/\S/);

/** The snapshot that `diff` makes of the one before it. */
export function applyDiff(before, diff) {
  const old = before.split('\n');
  const lines = [];
  let next = 0;
  for (const line of diff.split('\n')) {
    if (line.startsWith('@@ ')) {
      const start = parseInt(line.slice(3)) - 1;
      lines.push(...old.slice(next, start));
      next = start;
    }
    if (/^[+~]/.test(line)) lines.push(line.slice(1));
    if (/^[-~]/.test(line)) next++;
    if (line.startsWith('-') && line.endsWith(' …') && line.slice(1) !== old[next - 1]) {
      const depth = depthOf(old[next - 1]);
      while (next < old.length && depthOf(old[next]) > depth) next++;
    }
  }
  return [...lines, ...old.slice(next)].join('\n');
}
