// Collects samples, and prints tables of them.

export const ROUNDS = Number(process.env.ROUNDS ?? 3);
export const range = count => [...Array(count).keys()];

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
    const sorted = this.all(row, column).toSorted((a, b) => a - b);
    return sorted[sorted.length >> 1];
  }
}

/** Prints rows of `{ cells, met }` as Markdown, and returns their `met`. */
export function report(headings, rows) {
  const format = cell => (typeof cell === 'number' ? cell.toFixed(1) : cell);
  const line = cells => `| ${cells.map(format).join(' | ')} |`;
  const header = [...headings, 'met'];
  const body = rows.map(({ cells, met }) => line([...cells, met ? 'yes' : 'no']));
  console.log([line(header), line(header.map(() => '---')), ...body, ''].join('\n'));
  return rows.map(({ met }) => met);
}
