// The connection to forge-mcp. Each side proves that it knows the secret before any command is taken.

const PROTOCOL = 1;
const REDIAL_MS = 1000;

/**
 * @typedef {{ port: number, secret: string, name: string, id: string }} Pairing
 * @typedef {{ id: number, method: string, params: any, sessionId?: string, lending?: any }} Command
 * @typedef {{ onCommand: (command: Command) => void, onClose: () => Promise<void> }} Handlers
 * @typedef {{ state: 'unpaired' | 'waiting' | 'connected' | 'refused', name?: string, refusal?: string }} Status
 */

/** @type {Handlers} */
let handlers;
/** @type {Pairing | undefined} */
let pairing;
/** @type {WebSocket | undefined} */
let socket;
let trusted = false;
/** @type {string | undefined} */
let refusal;

/** @param {Handlers} given */
export async function start(given) {
  handlers = given;
  pairing = /** @type {Pairing | undefined} */ ((await chrome.storage.local.get('pairing')).pairing);
  dial();
}

/** @returns {Status} */
export function status() {
  if (!pairing) return { state: 'unpaired' };
  return { state: trusted ? 'connected' : refusal ? 'refused' : 'waiting', name: pairing.name, refusal };
}

/**
 * @param {string} code
 * @param {string} name
 */
export async function pair(code, name) {
  const [, port, secret] = /^([1-9]\d{3,4})-([0-9a-f]{32})$/.exec(code.trim()) ?? [];
  if (!secret || Number(port) > 65535) throw new Error('That is not a pairing code. Copy the whole of it.');
  pairing = { port: Number(port), secret, name: name.trim(), id: pairing?.id ?? crypto.randomUUID() };
  refusal = undefined;
  socket?.close();
  await chrome.storage.local.set({ pairing: { version: 1, ...pairing } });
  dial();
}

export async function unpair() {
  pairing = refusal = undefined;
  socket?.close();
  await chrome.storage.local.remove('pairing');
}

/** Keeps a paired worker running, so that it finds a daemon as soon as one starts. */
export function heartbeat() {
  if (pairing) chrome.runtime.getPlatformInfo();
  send({});
}

/** @param {object} message */
export function send(message) {
  sender()(message);
}

/** Sends over the present connection only: a late reply must not answer another connection's command. */
export function sender() {
  const current = trusted ? socket : undefined;
  return (/** @type {object} */ message) => {
    if (current?.readyState === WebSocket.OPEN) current.send(JSON.stringify(message));
  };
}

export function dial() {
  if (socket || !pairing) return;
  const { port, secret, name, id } = pairing;
  const nonce = crypto.randomUUID();
  const expected = sign(secret, `daemon:${nonce}`);
  const own = (socket = new WebSocket(`ws://127.0.0.1:${port}/`));

  /** @param {{ challenge?: string, proof?: string, refused?: string }} message */
  const greet = async ({ challenge, proof, refused }) => {
    if (challenge) {
      const answer = await sign(secret, `extension:${challenge}`);
      own.send(JSON.stringify({ protocol: PROTOCOL, id, name, nonce, proof: answer, lends: true }));
    } else if (proof === (await expected)) {
      trusted = own.readyState === WebSocket.OPEN;
      refusal = undefined;
    } else {
      refusal = refused ?? `The program on port ${port} is not the forge-mcp that made this code.`;
      own.close();
    }
  };

  // The first command can arrive while the proof is still being checked.
  let queue = Promise.resolve();
  own.onmessage = ({ data }) => {
    const take = () => (trusted ? handlers.onCommand(JSON.parse(data)) : greet(JSON.parse(data)));
    queue = queue.then(() => (socket === own ? take() : undefined)).catch(() => own.close());
  };
  own.onclose = async () => {
    await queue;
    const wasTrusted = trusted;
    trusted = false;
    if (wasTrusted) await handlers.onClose();
    socket = undefined;
    // After a refusal the alarm is soon enough.
    if (!refusal) setTimeout(dial, wasTrusted ? 0 : REDIAL_MS);
  };
}

/**
 * HMAC-SHA-256, in hex.
 * @param {string} secret
 * @param {string} text
 */
async function sign(secret, text) {
  const encoder = new TextEncoder();
  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const key = await crypto.subtle.importKey('raw', encoder.encode(secret), algorithm, false, ['sign']);
  const mac = new Uint8Array(await crypto.subtle.sign('HMAC', key, encoder.encode(text)));
  return Array.from(mac, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
