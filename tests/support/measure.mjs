// Collects samples, and prints tables of them.
import { setTimeout as sleep } from 'node:timers/promises';
import { withWorld } from './world.mjs';

export const ROUNDS = Number(process.env.ROUNDS ?? 3);
export const range = count => [...Array(count).keys()];
export const median = values => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The system is still clearing away the last browser when its processes are gone from sight. */
export const afterPause = (server, body) => sleep(1000).then(() => withWorld(server, body));

export class Samples {
  #values = new Map();

  /** What a piece of work uses to file samples under one column. */
  meter(column) {
    const record = (row, value) => {
      const key = `${row}\n${column}`;
      this.#values.set(key, [...(this.#values.get(key) ?? []), value]);
    };
    const time = async (row, action) => {
      const start = performance.now();
      const result = await action();
      record(row, performance.now() - start);
      return result;
    };
    return { record, time };
  }

  all(row, column) {
    return this.#values.get(`${row}\n${column}`) ?? [];
  }

  median(row, column) {
    return median(this.all(row, column));
  }
}

/** A row for a cost that may grow as the work does, `factor` times, with half as much again for noise. */
export function growth(label, [small, large], factor) {
  const ratio = large / small;
  const limit = factor * 1.5;
  return { cells: [label, small, large, `${ratio.toFixed(1)} (${limit})`], met: ratio <= limit };
}

/** Prints rows of `{ cells, met? }` as Markdown, and returns their `met`. */
export function report(headings, rows) {
  const format = cell => (typeof cell === 'number' ? cell.toFixed(1) : cell);
  const line = cells => `| ${cells.map(format).join(' | ')} |`;
  const verdict = text => (rows.some(({ met }) => met !== undefined) ? [text] : []);
  const header = [...headings, ...verdict('met')];
  const body = rows.map(({ cells, met }) => line([...cells, ...verdict(met ? 'yes' : 'no')]));
  console.log([line(header), line(header.map(() => '---')), ...body, ''].join('\n'));
  return rows.map(({ met }) => met);
}
