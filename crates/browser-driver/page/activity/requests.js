// Work that ends outside the page's thread: requests, files, databases, workers, sockets and history.
import { beginWork, endWork, ledger, native, resume, wrap } from './ledger.js';

/** @typedef {import('./ledger.js').Work} Work */

/**
 * @param {any} owner
 * @param {Work['kind']} kind
 * @param {string[]} names methods that return a promise
 */
function watchPromises(owner, kind, names) {
  for (const name of names) {
    wrap(owner, name, (call, args) => {
      const promise = call(args);
      if (!(promise instanceof native.Promise)) return promise;
      const work = beginWork(kind);
      const finish = () => {
        resume(work.cause);
        endWork(work);
      };
      // The page gets the derived promise, so that a rejection which it ignores is still reported.
      return native.apply(native.then, promise, [
        (/** @type {unknown} */ value) => (finish(), value),
        (/** @type {unknown} */ error) => {
          finish();
          throw error;
        },
      ]);
    });
  }
}

/**
 * @param {any} owner
 * @param {Work['kind']} kind
 * @param {string[]} names methods that start something
 * @param {string[]} endings the events that end it
 * @param {(self: any, result: any) => EventTarget} [sourceOf] where those events fire
 */
function watchEvents(owner, kind, names, endings, sourceOf = (self) => self) {
  for (const name of names) {
    wrap(owner, name, (call, args, self) => {
      const result = call(args);
      const source = sourceOf(self, result);
      // A synchronous request is over already.
      if (source instanceof XMLHttpRequest && source.readyState === XMLHttpRequest.DONE) return result;
      const work = beginWork(kind);
      if (source !== window) ledger.owners.set(source, work.cause);
      if (ledger.pending.has(work)) {
        for (const ending of endings) native.apply(native.listen, source, [ending, () => endWork(work), { once: true }]);
      }
      return result;
    });
  }
}

export function watchRequests() {
  const bodies = ['arrayBuffer', 'blob', 'bytes', 'formData', 'json', 'text'];
  watchPromises(window, 'request', ['fetch']);
  watchPromises(Response.prototype, 'request', bodies);
  watchEvents(XMLHttpRequest.prototype, 'request', ['send'], ['loadend']);

  watchPromises(ReadableStreamDefaultReader.prototype, 'reply', ['read']);
  watchPromises(Blob.prototype, 'reply', bodies);
  watchPromises(window, 'reply', ['createImageBitmap']);
  watchPromises(HTMLImageElement.prototype, 'reply', ['decode']);
  watchPromises(window.Clipboard?.prototype, 'reply', ['read', 'readText', 'write', 'writeText']);
  watchPromises(window.Cache?.prototype, 'reply', ['add', 'addAll', 'delete', 'keys', 'match', 'put']);
  watchPromises(window.CacheStorage?.prototype, 'reply', ['delete', 'has', 'keys', 'match', 'open']);
  watchPromises(window.Permissions?.prototype, 'reply', ['query']);
  watchPromises(window.SubtleCrypto?.prototype, 'reply', Object.keys(window.SubtleCrypto?.prototype ?? {}));
  watchPromises(/** @type {any} */ (window).Scheduler?.prototype, 'reply', ['postTask', 'yield']);

  const readers = ['readAsArrayBuffer', 'readAsBinaryString', 'readAsDataURL', 'readAsText'];
  watchEvents(FileReader.prototype, 'reply', readers, ['loadend']);
  watchEvents(IDBFactory.prototype, 'reply', ['open', 'deleteDatabase'], ['success', 'error'], (_, request) => request);
  watchEvents(IDBDatabase.prototype, 'reply', ['transaction'], ['complete', 'abort'], (_, begun) => begun);
  watchEvents(Worker.prototype, 'reply', ['postMessage'], ['message', 'error']);
  watchEvents(WebSocket.prototype, 'reply', ['send'], ['message', 'close']);
  watchEvents(History.prototype, 'reply', ['back', 'forward', 'go'], ['popstate'], () => window);

  wrap(window.Geolocation?.prototype, 'getCurrentPosition', (call, [found, failed, options]) => {
    const work = beginWork('reply');
    /** @param {unknown} callback */
    const ending = (callback) => (/** @type {unknown} */ outcome) => {
      endWork(work);
      if (typeof callback === 'function') callback(outcome);
    };
    return call([ending(found), ending(failed), options]);
  });
  wrap(Document.prototype, 'startViewTransition', (call, args) => {
    const transition = call(args);
    const work = beginWork('reply');
    transition.updateCallbackDone.then(
      () => endWork(work),
      () => endWork(work),
    );
    return transition;
  });
  // A socket that the action opens counts until its first message.
  window.WebSocket = new native.Proxy(WebSocket, {
    construct(type, args, subtype) {
      const socket = Reflect.construct(type, args, subtype);
      const work = beginWork('reply');
      ledger.owners.set(socket, work.cause);
      for (const ending of ['message', 'close']) native.apply(native.listen, socket, [ending, () => endWork(work)]);
      return socket;
    },
  });
  WebSocket.prototype.constructor = window.WebSocket;
}
