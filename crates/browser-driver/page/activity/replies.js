// Browser APIs that answer later.
import { bare, getterOf, harmless, native, unbound, withOwnMethods } from './builtins.js';
import { intercept, notice } from './hooks.js';
import { beginWork, endWork } from './ledger.js';
import { mail } from './messages.js';

const MAX_BODIES = 256;

/** No event marks the last answer of these APIs, so a call to one is waited for as long as upstream would wait. */
const OPEN_ENDED = Object.entries({
  AbortSignal: 'timeout',
  BaseAudioContext: 'decodeAudioData',
  Blob: 'arrayBuffer bytes stream text',
  Cache: 'add addAll delete keys match matchAll put',
  CacheStorage: 'delete has keys match open',
  Clipboard: 'read readText write writeText',
  CookieStore: 'delete get getAll set',
  CredentialsContainer: 'create get store',
  Document: 'exitFullscreen requestStorageAccess startViewTransition',
  Element: 'requestFullscreen requestPointerLock',
  FileSystemDirectoryHandle: 'getDirectoryHandle getFileHandle removeEntry',
  FileSystemFileHandle: 'createWritable getFile',
  FontFace: 'load',
  Geolocation: 'getCurrentPosition watchPosition',
  History: 'back forward go',
  HTMLCanvasElement: 'toBlob',
  HTMLImageElement: 'decode',
  HTMLMediaElement: 'load play',
  LockManager: 'request',
  MediaDevices: 'enumerateDevices getDisplayMedia getUserMedia',
  MediaRecorder: 'start stop',
  Navigation: 'back forward traverseTo',
  Notification: 'requestPermission',
  OffscreenCanvas: 'convertToBlob',
  Permissions: 'query',
  RTCDataChannel: 'send',
  RTCPeerConnection: 'createAnswer createOffer setLocalDescription setRemoteDescription',
  Scheduler: 'postTask yield',
  ServiceWorkerContainer: 'getRegistration getRegistrations register',
  ServiceWorkerRegistration: 'unregister update',
  SpeechSynthesis: 'speak',
  StorageManager: 'estimate getDirectory persist persisted',
  SubtleCrypto: 'decrypt deriveBits deriveKey digest encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey',
  WebAssembly: 'compile compileStreaming instantiate instantiateStreaming',
  Window: 'createImageBitmap',
}).map(([type, names]) => ({ type, names: names.split(' ') }));

/** These end with an event: on the object that they return, or else on the one that they were called on. */
const EVENTFUL = [
  { type: 'IDBFactory', names: ['open', 'deleteDatabase'], endings: ['success', 'error'] },
  { type: 'IDBDatabase', names: ['transaction'], endings: ['complete', 'abort'] },
  { type: 'FileReader', names: ['readAsArrayBuffer', 'readAsBinaryString', 'readAsDataURL', 'readAsText'], endings: ['loadend'] },
];
const BODY_READERS = ['arrayBuffer', 'blob', 'body', 'bytes', 'clone', 'formData', 'json', 'text'];

const each = unbound(Array.prototype.forEach);
const RESPONSES = Response.prototype;
const responseUrl = getterOf(RESPONSES, 'url');

/** @type {Set<string>} the responses whose body the page has asked for. One that nobody reads may never finish. */
export const bodiesRead = withOwnMethods(new Set());

/** @param {string} name */
function globalNamed(name) {
  return native.getOwnPropertyDescriptor(window, name)?.value;
}

/** @type {(endings: string[]) => (self: EventTarget, args: unknown, result?: EventTarget) => void} */
const awaitEvent = (endings) => (self, _args, result) => {
  const work = beginWork('reply');
  const end = harmless(() => endWork(work));
  each(endings, (/** @type {string} */ ending) => native.listen(result ?? self, ending, end, bare({ once: true })));
};

export function watchReplies() {
  for (const name of BODY_READERS) {
    intercept(RESPONSES, name, (response) => bodiesRead.size < MAX_BODIES && bodiesRead.add(responseUrl(response)));
  }
  // A blob is put together by another process, after the last byte has come.
  notice(RESPONSES, 'blob', () => (mail.sent = true));
  notice(globalNamed('IDBFactory')?.prototype, 'open', () => (mail.hasDatabase = true));
  for (const { type, names, endings } of EVENTFUL) {
    for (const name of names) intercept(globalNamed(type)?.prototype, name, awaitEvent(endings));
  }
}

/** Touching this many interfaces takes milliseconds, so it is put off until the first action that waits. */
export function watchOpenEndedCalls() {
  const hook = () => (mail.sent = true);
  /** @param {{ type: string, names: string[] }} row */
  const watch = ({ type, names }) => {
    const holder = type === 'Window' ? window : globalNamed(type);
    each(names, (/** @type {string} */ name) => {
      notice(native.getOwnPropertyDescriptor(holder, name) ? holder : holder.prototype, name, hook);
    });
  };
  each(OPEN_ENDED, harmless(watch));
}
