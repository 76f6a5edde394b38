// The development server, with the application's API and an access log. The orders are in orders.json in the working folder.
import fs from 'node:fs';
import { text } from 'node:stream/consumers';

async function orders(request, response) {
  if (request.method === 'PUT') fs.writeFileSync('orders.json', await text(request));
  response.setHeader('content-type', 'application/json').end(fs.readFileSync('orders.json'));
}

function logAccess(request, _, next) {
  console.log('access:', request.method, request.url);
  next();
}

export default {
  esbuild: { jsx: 'automatic' },
  server: { host: '127.0.0.1', strictPort: true, watch: null },
  plugins: [
    { name: 'access-log', configureServer: server => void server.middlewares.use(logAccess) },
    { name: 'orders', configureServer: server => void server.middlewares.use('/api/orders', orders) },
  ],
};
