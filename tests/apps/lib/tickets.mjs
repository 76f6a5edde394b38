// Thirty tickets as a team might collect them, and how each issue tracker takes one.
import * as gitea from '../gitea/app.mjs';
import * as roundup from '../roundup/app.mjs';

const LONG = `Checkout fails ${'when the basket holds a gift card and the address is abroad, '.repeat(5)}again`;
const TITLES = [
  'Search ignores the second word',
  'Crash in `parse_order()` on an empty basket',
  'Invoice total is off by 0.01',
  'Release :tada: notes for March',
  'Zoë cannot change her surname to Müller-Ødegård',
  LONG,
  'Show "Out of stock", not an empty cell',
  'Refund button does nothing',
  'Escape <b> & <script> in product names',
  'Follow up on #2 with @nobody',
  '配送先の住所が保存されない',
  'Export to CSV; keep commas, please',
  '404',
  'Error: payment failed',
  'Search ignores the second word',
  'Add a 🚀 to the **launch** banner',
  "Don't log out after 5 minutes",
  'Coupon SAVE10 gives 100% off',
  'Use `--dry-run` in the :warning: deploy guide',
  'C:\\exports\\orders.csv is locked',
  `${LONG} (second report)`,
  'Two  spaces break the sort order',
  'Prices show as $NaN in Safari',
  'Newsletter is sent twice',
  '[mobile] Menu covers the basket',
  'Login page is slow',
  'Support /orders?status=open&page=2',
  'الفاتورة لا تظهر',
  'Rename {customer} in the mail template',
  'Wrong VAT for Åland',
];

/** `body` names its ticket, so that a stored issue can be traced to its row. */
const tickets = () =>
  TITLES.map((title, index) => {
    const ticket = `T-${101 + index}`;
    const details = index % 3 ? 'Seen on the live shop.' : 'Steps:\n1. Open the shop\n2. Look at the "Total" line';
    return { ticket, title, body: `Ticket ${ticket}. ${details}` };
  });

/**
 * For each tracker: `form` is the new issue's page, `fill` enters `example` there, and `posts` matches the log line of
 * a submission. `rows` are the sound rows. `faults` maps the index of a row to the cells that make it fail, whether the
 * row still reaches the server, and what its reason says.
 */
export const TRACKERS = {
  gitea: {
    password: gitea.PASSWORD,
    form: '/ada/shop/issues/new',
    example: { title: 'Sample report', body: 'What went wrong' },
    async fill(agent, { title, body }) {
      await agent.call('browser_type', { target: agent.ref('textbox "Title"'), text: title });
      await agent.call('browser_type', { target: agent.ref('textbox "Leave a comment"'), text: body });
      await agent.call('browser_click', { target: agent.ref('button "Create Issue"') });
    },
    posts: /"POST \/ada\/shop\/issues\/new /g,
    // JSON, because a CSV cell cannot hold a title of spaces alone.
    file: 'tickets.json',
    rows: tickets().map(row => ({ ...row, title: row.title.slice(0, 200).trim() })),
    faults: {
      2: { cells: { title: '' }, wrote: false, reason: /Title/ },
      5: { cells: { title: TITLES[5] }, wrote: false, reason: /Title/ },
      7: { cells: { title: '   ' }, wrote: true, reason: /Title|title/ },
      20: { cells: { title: TITLES[20] }, wrote: false, reason: /Title/ },
      23: { cells: { title: '   ' }, wrote: true, reason: /Title|title/ },
    },
  },
  roundup: {
    password: roundup.PASSWORD,
    form: '/shop/issue?@template=item',
    example: { title: 'Sample report', priority: 'feature', watchers: 'anonymous', body: 'What went wrong' },
    async fill(agent, { title, priority, watchers, body }) {
      await agent.call('browser_type', { target: '[name=title]', text: title });
      await agent.call('browser_select_option', { target: '[name=priority]', values: [priority] });
      await agent.call('browser_type', { target: '[name=nosy]', text: watchers });
      await agent.call('browser_type', { target: '[name="@note"]', text: body });
      await agent.call('browser_click', { target: agent.ref('button "Submit New Entry"') });
    },
    posts: /"POST \/shop\/issue/g,
    file: 'tickets.csv',
    // Roundup has no limit on a title, so the long ones have to be stored whole.
    rows: tickets().map((row, index) => ({
      ...row,
      priority: ['bug', 'urgent', 'wish', 'feature'][index % 4],
      watchers: index % 2 ? 'admin' : '',
    })),
    faults: {
      2: { cells: { title: '' }, wrote: true, reason: /title not supplied/ },
      4: { cells: { priority: 'high' }, wrote: false, reason: /high[^]*urgent/ },
      7: { cells: { watchers: 'grace' }, wrote: true, reason: /grace/ },
      23: { cells: { priority: '' }, wrote: true, reason: /priority not supplied/ },
    },
  },
};

/** The text of a table in the format that `file` names. */
export function tableText(file, rows) {
  if (file.endsWith('.json')) return JSON.stringify(rows, null, 2);
  const line = cells => `${cells.map(cell => `"${cell.replaceAll('"', '""')}"`).join(',')}\r\n`;
  return [Object.keys(rows[0]), ...rows.map(Object.values)].map(line).join('');
}
