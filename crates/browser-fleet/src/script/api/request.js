// `page.request`, whose requests the browser sends.
import { Use, checkOptions, runtime, strict, toJson } from './runtime.js';
import { SearchParams, Url } from './url.js';
/** @import { Options } from './runtime.js' */

/**
 * @param {Options} options
 * @returns {[body?: string, type?: string]}
 */
function bodyOf({ data, form }) {
  if (form) return [String(new SearchParams(form)), 'application/x-www-form-urlencoded'];
  if (data === undefined) return [];
  return typeof data === 'string' ? [data, 'application/octet-stream'] : [toJson(data), 'application/json'];
}

/**
 * @param {string} address
 * @param {Options} [options]
 */
async function send(address, options = {}) {
  checkOptions('request', options, ['method', 'headers', 'data', 'form', 'params', 'failOnStatusCode']);
  const url = new Url(address, runtime.tab.url.startsWith('http') ? runtime.tab.url : undefined);
  for (const [name, value] of new SearchParams(options.params)) url.searchParams.append(name, value);
  const [body, type] = bodyOf(options);
  const given = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), String(value)]);
  const headers = { 'content-type': type, ...Object.fromEntries(given) };
  const method = (options.method ?? 'GET').toUpperCase();
  const use = new Use(options);
  const answer = await use.call('request', { url: String(url), method, headers, body });
  if (options.failOnStatusCode && answer.status >= 400)
    throw use.error('Error', `${answer.status} ${answer.statusText}`);
  return strict('response', {
    ok: () => answer.status >= 200 && answer.status < 300,
    status: () => answer.status,
    statusText: () => answer.statusText,
    url: () => answer.url,
    headers: () => answer.headers,
    text: async () => answer.body,
    json: async () => JSON.parse(answer.body),
    dispose: async () => {},
  });
}

/** @type {(method: string) => typeof send} */
const sending = method => (address, options) => send(address, { ...options, method });

export const request = strict('page.request', {
  fetch: send,
  ...Object.fromEntries(['get', 'post', 'put', 'patch', 'delete', 'head'].map(method => [method, sending(method)])),
});
