// The socket to the fleet. It connects again by itself.

/**
 * @typedef {{ id: string, url: string, title: string, current: boolean, modal: { kind: string, message: string } | null }} Tab
 * @typedef {{ id: number, tool: string, outcome: string, at: string, milliseconds: number | null }} Call
 * @typedef {{ pid: number | null, profile: string | null, browser: string, remote: boolean, headless: boolean, sessions: string[] }} Host
 * @typedef {{ id: string, reason: string, tab: string, slot: string, project: string, since: string, sessionId: string,
 *   annotate: boolean }} HandOff
 * @typedef {{ id: string, name: string, status: string, project: string, createdBy: string, createdAt: string,
 *   profile: string | null, lastError?: string, tabs: Tab[], calls: Call[],
 *   video: { size: { width: number, height: number }, files: number } | null }} Session
 *
 * @typedef {object} State
 * @property {HandOff[]} handOffs
 * @property {Session[]} sessions
 * @property {string} [only] the one hand-off that this page's link opens, in which case it has no hosts or desks
 * @property {Host[]} [hosts]
 * @property {{ count: number | null, taken: string[] }} [desks]
 *
 * @typedef {object} Listener
 * @property {(isOpen: boolean) => void} connection
 * @property {(message: any) => void} message
 * @property {(packed: ArrayBuffer) => void} picture
 */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

/** @type {WebSocket | undefined} */
let socket;

/**
 * @param {Listener} listener
 * @param {number} retry
 */
export function connect(listener, retry = FIRST_RETRY_MS) {
  socket = new WebSocket(`ws://${location.host}${location.pathname}socket`);
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => {
    retry = FIRST_RETRY_MS;
    listener.connection(true);
  };
  socket.onmessage = ({ data }) => (typeof data === 'string' ? listener.message(JSON.parse(data)) : listener.picture(data));
  socket.onclose = () => {
    // The first attempt may be refused for no fault of the person's, which is not worth a warning.
    if (retry > FIRST_RETRY_MS) listener.connection(false);
    setTimeout(connect, retry, listener, Math.min(retry * 2, LONGEST_RETRY_MS));
  };
}

/**
 * While there is no connection the request is dropped: a click that arrived late would hit something else.
 * @param {object} request
 */
export function send(request) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}
