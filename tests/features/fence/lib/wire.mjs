// Servers that speak HTTP as bytes, so that they can misbehave, and a bare and a fenced agent to point at them.
import { once } from 'node:events';
import net from 'node:net';

/** A whole response with these header lines and this body. */
export const reply = (body, headers = [`Content-Length: ${body.length}`], status = '200 OK') =>
  [`HTTP/1.1 ${status}`, 'Content-Type: text/html', 'Cache-Control: no-store', ...headers, '', body].join('\r\n');

/**
 * Listens until the test ends, and calls `answer(socket, { method, target, head })` at the head of each request.
 * `requests` lists their methods and targets, and `sockets` holds the open connections.
 */
export async function wireServer(context, answer, host = '127.0.0.1', wantedPort = 0) {
  const requests = [];
  const sockets = new Set();
  const server = net.createServer(socket => {
    let input = '';
    let bodyLeft = 0;
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket)).on('error', () => {});
    socket.setEncoding('latin1').on('data', data => {
      input += data.slice(bodyLeft);
      bodyLeft = Math.max(0, bodyLeft - data.length);
      const end = input.indexOf('\r\n\r\n');
      if (end < 0) return;
      const head = input.slice(0, end);
      bodyLeft = Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0) - (input.length - end - 4);
      input = '';
      const [method, target] = head.split(' ');
      if (target.endsWith('/favicon.ico')) return void socket.write(reply(''));
      requests.push(`${method} ${target}`);
      answer(socket, { method, target, head });
    });
  });
  await once(server.listen(wantedPort, host), 'listening');
  context.after(() => [...sockets].forEach(socket => socket.destroy()));
  context.after(() => void server.close());
  const { port } = server.address();
  return { port, host: `127.0.0.1:${port}`, origin: `http://127.0.0.1:${port}`, requests, sockets };
}

/** Runs `observe(agent)` with no policy and then under one that allows `allow`, and gives both results. */
export async function bareAndFenced({ world, policy }, allow, observe, flags = []) {
  const results = {};
  for (const [name, fence] of Object.entries({ bare: [], fenced: policy({ allow }) })) {
    const agent = await world.agent('--isolated', ...flags, ...fence);
    results[name] = await observe(agent);
    await agent.client.close();
  }
  return results;
}

/** The status and text of a `fetch` in the page, or `failed`. Both arguments are JavaScript. */
export const fetched = (agent, url, options = '{}') =>
  agent.evaluate(
    `() => fetch(${url}, ${options}).then(async it => it.status + ' ' + await it.text()).catch(() => 'failed')`,
  );
