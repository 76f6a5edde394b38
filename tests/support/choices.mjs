import { createHash } from 'node:crypto';

/** A stream of choices that depends on nothing but its name. */
export function choices(name) {
  let count = 0;
  const below = bound => createHash('sha256').update(`${name} ${count++}`).digest().readUInt32BE() % bound;
  return { below, pick: list => list[below(list.length)] };
}
