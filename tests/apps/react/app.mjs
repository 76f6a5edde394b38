// React with MUI on Vite's development server, as its developer runs it. Its state is what its API has stored.
import fs from 'node:fs';
import path from 'node:path';

const ORDERS = Array.from({ length: 120 }, (_, index) => ({
  id: index + 1,
  product: ['Bolts', 'Hinges', 'Rivets', 'Washers'][index % 4],
  quantity: 10 + ((index * 53) % 211),
  delivery: `2024-02-${10 + (index % 19)}`,
}));

export const WHOLE_PAGE = /gridcell "No\. 1"/;
const enter = (user, url) => user.act('navigate', { url }, { shows: WHOLE_PAGE, late: true });

export async function start({ folder, source, port, serve }) {
  const orders = path.join(folder, 'orders.json');
  const vite = path.join(source, '../node_modules/vite/bin/vite.js');
  await serve([process.execPath, vite, source, '--port', `${port}`]);
  return {
    path: '/',
    enter,
    reset: () => fs.writeFileSync(orders, JSON.stringify(ORDERS)),
    state: () => JSON.parse(fs.readFileSync(orders, 'utf8')),
  };
}
