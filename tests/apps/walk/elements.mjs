// The elements of a snapshot, each with a name that finds it again in another server's snapshot.

/** What a step can change about an element, or what differs between servers, is no part of its name. */
const PASSING = / \[(ref=\w+|active|cursor=pointer)\]|:$/g;

/** `{ id, ref, role, line, url, options }` for each line that has a ref. `mask` hides what changes from run to run. */
export function elementsOf(snapshot, mask) {
  const lines = snapshot.split('\n').map(line => line.trim().slice(2));
  const counts = new Map();
  return lines.flatMap((line, index) => {
    const ref = /\[ref=(\w+)\]/.exec(line)?.[1];
    if (!ref) return [];
    const name = mask(line).replace(PASSING, '');
    counts.set(name, (counts.get(name) ?? 0) + 1);
    const options = [];
    for (let next = index + 1; /^option "[^"]*"( \[selected\])?$/.test(lines[next]); next++)
      options.push(lines[next].split('"')[1]);
    const url = /^\/url: "?(.*?)"?$/.exec(lines[index + 1])?.[1];
    return [{ id: `${name} #${counts.get(name)}`, ref, role: /\w+/.exec(line)[0], line, url, options }];
  });
}
