// A site that keeps a ledger of what is sent to it, and agents that record and run flows on it.
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { useServer } from '../../../support/server.mjs';

export const FORM = `<h1>New order</h1><form method=post action=/orders><label>Customer <input name=customer></label>
  <button>Place order</button></form>`;

export const FIELD = '<h1>New order</h1><label>Customer <input id=c name=customer></label>';
/** Code that orders for the customer in the field, unless it is given another expression. */
export const post = (customer = 'c.value', address = '/orders') =>
  `fetch('${address}', { method: 'POST', body: new URLSearchParams({ customer: ${customer} }) })`;
export const button = code => `<button onclick="${code}">Send</button>`;
export const script = body => ({ headers: { 'content-type': 'text/javascript' }, body });
export const statuses = ({ rows, refusal }) => refusal ?? rows.map(row => row.status);
export const rowsOf = (...customers) => ({ rows: customers.map(customer => ({ customer })) });

const escape = words => words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** The file's server, with `ledger`, the forms that `/orders` has taken, and `shop(...flags)`, which gives a new agent. */
export function useShop() {
  const server = useServer();
  server.ledger = [];
  server.ordered = () => server.ledger.map(order => order.customer).sort();
  server.policy = rules => ['--policy', server.write('policy.json', JSON.stringify(rules))];
  server.shop = async (...flags) => {
    server.ledger.length = 0;
    server.answer = () => {};
    server.pages['/form'] = FORM;
    server.pages['/orders'] = async (request, response) => {
      const order = Object.fromEntries(new URLSearchParams(await text(request)));
      server.ledger.push(order);
      const [status, page, headers] = (await server.answer(order, request)) ?? [
        200,
        `<h1>Order placed</h1><p id=receipt>${escape(order.customer ?? '')}`,
      ];
      const usual = { 'content-type': 'text/html; charset=utf-8', 'access-control-allow-origin': '*' };
      response.writeHead(status, { ...usual, ...headers }).end(page);
    };
    await server.last?.client.close();
    fs.rmSync(path.join(server.world.workspace, '.forge'), { recursive: true, force: true });
    server.last = await server.world.agent('--isolated', '--families', 'flows', '--timeout-action', '1500', ...flags);
    return verbs(server.last, server);
  };
  return server;
}

function verbs(agent, server) {
  const shop = {
    agent,
    do: (tool, args) => agent.call(`browser_${tool}`, args),
    open: (address = '/form') => shop.do('navigate', { url: server.site.origin + address }),
    /** Saves the flow `f`, and forgets what recording it has sent. */
    async save(parameters, more) {
      const { raw } = await agent.call('flow_save', { name: 'f', parameters, ...more });
      server.ledger.length = 0;
      return raw;
    },
    async recordOrder() {
      await shop.open();
      await shop.do('type', { target: agent.ref('textbox'), text: 'Acme' });
      await shop.do('click', { target: agent.ref('button') });
      await agent.evaluate('() => receipt.textContent');
      await shop.save({ customer: 'Acme' });
    },
    /** Records typing Acme into this page and pressing its button. */
    async record(page, more) {
      server.pages['/form'] = page;
      await shop.open();
      await shop.do('type', { target: '#c', text: 'Acme' });
      await shop.do('click', { target: 'button' });
      return shop.save({ customer: 'Acme' }, more);
    },
    /** Another agent in the same workspace, in place of this one. */
    async under(...flags) {
      await server.last.client.close();
      server.last = await server.world.agent('--isolated', '--families', 'flows', '--timeout-action', '1500', ...flags);
      return verbs(server.last, server);
    },
    /** The first block, with its first row as `row` and the whole answer as `raw`. */
    async run(args) {
      const { content, raw, isError } = await agent.try('flow_run', { name: 'f', ...args });
      if (!raw.startsWith('{')) return { refusal: raw };
      const summary = JSON.parse(content[0].text);
      return { ...summary, row: summary.rows[0], raw, isError };
    },
    file: name => path.join(agent.workspace, name),
    read: (name = '.forge/flows/f.json') => fs.readFileSync(shop.file(name), 'utf8'),
    edit(change) {
      const flow = JSON.parse(shop.read());
      change(flow);
      server.write('.forge/flows/f.json', JSON.stringify(flow));
    },
  };
  return shop;
}
