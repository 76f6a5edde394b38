// Draws docs/images/speed.svg from the figures in docs/benchmarks.md.
import fs from 'node:fs';

const ROWS = {
  'click (ms)': 'Click',
  'snapshot, 5,000 rows (ms)': 'Snapshot of 5,000 rows',
  "second agent's first page (ms)": "A second agent's first page",
  'TodoMVC task (ms)': 'TodoMVC task',
  'team of 8 (ms)': 'Eight agents, that task',
  'team of 8, all memory (MiB)': 'Eight agents, memory',
};
const SERIES = [
  ['forge-mcp', '#d9480f'],
  ['Playwright MCP', '#6b7785'],
  ['Playwright MCP with no pause, one server', '#b4bcc6'],
];
const LEFT = 200;
const LONGEST = 430;
const BAR = 15;
const GROUP = 62;
const TOP = 48;

const docs = name => new URL(`../../docs/${name}`, import.meta.url);
const tables = fs.readFileSync(docs('benchmarks.md'), 'utf8').split('\n');
const text = (x, y, words, more = '') => `<text x="${x}" y="${y}" ${more}>${words}</text>`;
const box = (x, y, width, fill) => `<rect x="${x}" y="${y}" width="${width}" height="${BAR - 2}" rx="2" fill="${fill}"/>`;

const legend = SERIES.flatMap(([name, colour], at) => {
  const x = LEFT + [0, 100, 232][at];
  return [box(x, 14, BAR - 2, colour), text(x + 18, 25, name)];
});
const groups = Object.entries(ROWS).flatMap(([row, label], index) => {
  const values = tables.find(line => line.startsWith(`| ${row} |`)).split('|').slice(2, 5).map(Number);
  const top = TOP + index * GROUP;
  const unit = /\((\w+)\)$/.exec(row)[1];
  const bars = values.flatMap((value, at) => {
    const width = Math.round((value / Math.max(...values)) * LONGEST);
    const y = top + at * BAR;
    const figure = `${Math.round(value).toLocaleString('en')} ${unit}`;
    return [box(LEFT, y, width, SERIES[at][1]), text(LEFT + width + 6, y + 11, figure, at ? '' : 'font-weight="bold"')];
  });
  return [text(LEFT - 12, top + 26, label, 'text-anchor="end" font-size="13"'), ...bars];
});
const size = `width="720" height="${TOP + Object.keys(ROWS).length * GROUP}"`;
const svg = [
  `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1c2430">`,
  `<rect ${size} rx="8" fill="#fff"/>`,
  ...legend,
  ...groups,
  '</svg>\n',
];
fs.writeFileSync(docs('images/speed.svg'), svg.join('\n'));
