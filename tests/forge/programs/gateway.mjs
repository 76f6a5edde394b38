// Stands before a browser's DevTools server, with TLS, as a hosted browser or a Grid does.
// It takes that server's URL and a PEM file with its key and certificate, prints its port, and ends with its input.
import fs from 'node:fs';
import https from 'node:https';
import net from 'node:net';

const [server, file] = process.argv.slice(2);
const pem = fs.readFileSync(file);
const socket = new URL((await (await fetch(`${server}/json/version`)).json()).webSocketDebuggerUrl);

const gateway = https.createServer({ key: pem, cert: pem }, (request, response) => {
  const address = `wss://${request.headers.host}/socket`;
  const session = { sessionId: 'one', capabilities: { 'se:cdp': address } };
  if (request.method === 'DELETE') console.log('deleted');
  response.end(JSON.stringify({ webSocketDebuggerUrl: address, value: session }));
});
gateway.on('upgrade', (request, near) => {
  const far = net.connect(Number(socket.port), socket.hostname);
  const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
  far.write(`GET ${socket.pathname} HTTP/1.1\r\n${headers.join('')}\r\n`);
  near.on('error', () => far.destroy()).pipe(far);
  far.on('error', () => near.destroy()).pipe(near);
});
gateway.listen(0, '127.0.0.1', () => console.log(String(/** @type {net.AddressInfo} */ (gateway.address()).port)));
process.stdin.on('end', () => process.exit()).resume();
