// What fails a run of the bench. A run maps each server's name to the results of its attempts.

/** Maps `task, action` to `{ shown, tried, late }`. */
export function tallyEffects(results) {
  const tally = new Map();
  for (const { task, effects } of results) {
    for (const { action, shown, late } of effects) {
      const key = `${task}, ${action}`;
      const sum = tally.get(key) ?? { shown: 0, tried: 0, late };
      tally.set(key, { late, shown: sum.shown + Number(shown), tried: sum.tried + 1 });
    }
  }
  return tally;
}

/**
 * A line for each of our tasks that was not done, and each effect that we showed less often than upstream.
 * Where upstream has no figure, it is taken to show every effect that is not marked late.
 */
export function faultsOf({ forge = [], upstream = [], lean = [], fenced = [] }) {
  const undone = [...forge, ...lean, ...fenced].filter(({ failure }) => failure).map(({ task }) => `not done: ${task}`);
  const theirs = tallyEffects(upstream);
  const missed = [...tallyEffects(forge)].filter(([key, { shown, tried, late }]) => {
    const other = theirs.get(key) ?? { shown: late ? 0 : 1, tried: 1 };
    return shown * other.tried < other.shown * tried;
  });
  return [...undone, ...missed.map(([key]) => `missed an effect: ${key}`)];
}
