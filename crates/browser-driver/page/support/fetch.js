// Sends a script's request.
import { after } from '../delay.js';

/** The event of a content security policy comes a moment after the request has failed. */
const VIOLATION_DELAY_MS = 20;

/**
 * Gives null if the page's content security policy has kept the request from being sent.
 * @param {object} options
 * @param {{ url: string, method: string, headers: Record<string, string>, body: string | null }} options.request
 * @param {number} options.timeout
 * @param {number} options.limit The most bytes of a response.
 */
export async function sendRequest({ request: { url, ...init }, timeout, limit }) {
  const stop = new AbortController();
  const cancelTimeout = after(timeout, () => stop.abort(new Error(`There was no answer within ${timeout} ms.`)));
  let isForbidden = false;
  /** @param {SecurityPolicyViolationEvent} event */
  const noteViolation = event =>
    (isForbidden ||= event.isTrusted && event.disposition === 'enforce' && event.blockedURI === url.split('#')[0]);
  document.addEventListener('securitypolicyviolation', noteViolation, { signal: stop.signal });
  try {
    const response = await fetch(url, { ...init, cache: 'no-store', credentials: 'include', signal: stop.signal });
    const decoder = new TextDecoder(/charset="?([\w-]+)/i.exec(response.headers.get('content-type') ?? '')?.[1]);
    let body = '';
    let size = 0;
    for await (const chunk of /** @type {any} */ (response.body) ?? []) {
      if ((size += chunk.length) > limit) throw new Error(`The response is over ${limit >> 20} MiB.`);
      body += decoder.decode(chunk, { stream: true });
    }
    const { status, statusText, headers } = response;
    return {
      status,
      statusText,
      url: response.url,
      headers: Object.fromEntries(headers),
      body: body + decoder.decode(),
    };
  } catch (cause) {
    if (!(cause instanceof TypeError) || cause.message !== 'Failed to fetch') throw cause;
    await new Promise(wake => after(VIOLATION_DELAY_MS, () => wake(undefined)));
    if (isForbidden) return null;
    throw new Error('The request failed. It was blocked, got no answer, or was redirected to another origin.', {
      cause,
    });
  } finally {
    cancelTimeout();
    stop.abort();
  }
}
