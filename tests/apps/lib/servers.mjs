// The MCP servers, each with a browser that can reach nothing but 127.0.0.1.
import fs from 'node:fs';
import path from 'node:path';
import { SUBJECT, UPSTREAM, serverFor } from '../../support/programs.mjs';
import { withWorld } from '../../support/world.mjs';

/** `thrifty` is the newest upstream, under an agent that reads as little as it can. `fenced` has a policy. */
export const SERVERS = {
  upstream: UPSTREAM,
  forge: SUBJECT,
  fenced: SUBJECT,
  thrifty: serverFor(UPSTREAM, { newest: true }),
  lean: { ...SUBJECT, flags: [...SUBJECT.flags, '--lean'] },
};

/** `--allowed-origins` would do too, but it intercepts every request, and that changes the timing and the cache. */
const LOOPBACK_ONLY = ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

/** The flags for an isolated browser that can reach nothing but 127.0.0.1. */
export function loopbackFlags(world) {
  const config = path.join(world.root, 'config.json');
  const browser = { launchOptions: { args: LOOPBACK_ONLY }, contextOptions: { locale: 'en-US', timezoneId: 'UTC' } };
  fs.writeFileSync(config, JSON.stringify({ browser }));
  return ['--isolated', '--config', config];
}

/** Runs `body` with an agent of the named server, in a world of its own, and under `policy` if there is one. */
export function withAgent(server, flags, body, policy) {
  return withWorld(SERVERS[server], async world => {
    const policyFile = path.join(world.root, 'policy.json');
    if (policy) fs.writeFileSync(policyFile, JSON.stringify(policy));
    const fence = policy ? ['--policy', policyFile] : [];
    return body(await world.agent(...loopbackFlags(world), ...fence, ...flags));
  });
}
