// The socket to the fleet. It connects again by itself.

/**
 * @typedef {{ id: number, kind: string, message?: string, defaultText?: string, multiple?: boolean }} Modal
 * @typedef {{ id: string, url: string, title: string, current: boolean, opener: string | null, cameFromPost: boolean,
 *   isDetached: boolean, modal: Modal | null }} Tab
 * @typedef {{ pid: number | null, profile: string | null, browser: string, remote: boolean, headless: boolean, sessions: string[] }} Host
 * @typedef {{ id: string, reason: string, tab: string, slot: string, project: string, since: string, sessionId: string,
 *   annotate: boolean, approval?: { method: string, address: string, fields: string[] } }} HandOff
 * @typedef {{ id: string, name: string, status: string, project: string, createdBy: string, createdAt: string,
 *   profile: string | null, lastError?: string, tabs: Tab[], pause: { since: string, hasTabs: boolean } | null,
 *   video: { size: { width: number, height: number }, files: number } | null }} Session
 * @typedef {{ values: string[], status: string | null, reason: string | null, hasPicture: boolean }} Row
 * @typedef {{ id: string, flow: string, slot: string, sessionId: string, since: string, rows: number, done: number,
 *   stopped: number, unknown: number, listed: Record<string, Row>, isOver: boolean, isCalledOff: boolean }} Run
 * @typedef {{ id: string, name: string, project: string, origins: string[], since: string, holders: string[],
 *   writes: 'allow' | 'ask' | 'deny' }} Loan
 *
 * @typedef {object} State
 * @property {HandOff[]} handOffs
 * @property {Record<string, string>} endings how the latest hand-offs ended, by id
 * @property {Session[]} sessions
 * @property {string} [only] the one hand-off that this page's link opens, in which case the rest is missing
 * @property {Host[]} [hosts]
 * @property {{ count: number | null, taken: string[] }} [desks]
 * @property {Run[]} [runs]
 * @property {Loan[]} [loans]
 *
 * @typedef {object} Listener
 * @property {() => void} opened
 * @property {(lastHeard: Date | undefined) => void} lost
 * @property {() => void} expired the fleet is there, and this link opens nothing any more
 * @property {(message: any) => void} message
 * @property {(packed: ArrayBuffer) => void} picture
 */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
/** The fleet says something every second. */
const SILENCE_MS = 5000;

/** @type {WebSocket | undefined} */
let socket;
/** @type {Date | undefined} */
let lastHeard;

/**
 * @param {Listener} listener
 * @param {number} retry
 */
export function connect(listener, retry = FIRST_RETRY_MS) {
  const own = (socket = new WebSocket(`ws://${location.host}${location.pathname}socket`));
  const giveUp = () => {
    clearTimeout(silence);
    own.onopen = own.onmessage = own.onclose = null;
    own.close();
    // The very first attempt may be refused for no fault of the person's, which is not worth a warning.
    if (lastHeard || retry > FIRST_RETRY_MS) listener.lost(lastHeard);
    isExpired().then((expired) => expired && listener.expired());
    setTimeout(connect, retry, listener, Math.min(retry * 2, LONGEST_RETRY_MS));
  };
  let silence = setTimeout(giveUp, SILENCE_MS);
  own.binaryType = 'arraybuffer';
  own.onclose = giveUp;
  own.onopen = () => {
    retry = FIRST_RETRY_MS;
    listener.opened();
  };
  own.onmessage = ({ data }) => {
    lastHeard = new Date();
    clearTimeout(silence);
    silence = setTimeout(giveUp, SILENCE_MS);
    if (typeof data === 'string') listener.message(JSON.parse(data));
    else listener.picture(data);
  };
}

/** A socket does not tell why it was refused. */
function isExpired() {
  const asked = fetch(location.pathname, { method: 'HEAD', signal: AbortSignal.timeout(SILENCE_MS) });
  return asked.then(({ status }) => status === 404).catch(() => false);
}

/**
 * While there is no connection the request is dropped: a click that arrived late would hit something else.
 * @param {object} request
 */
export function send(request) {
  if (socket?.readyState !== WebSocket.OPEN) return;
  socket.send(JSON.stringify(request, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value)));
}
