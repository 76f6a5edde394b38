// The tracker that tells the driver when an action is over. It runs in the page's own world, before the page's scripts,
// because only there can it see the timers and messages that they start, and take the built-ins as they were.
import { animationsEnd } from './animations.js';
import { bare, canRunScripts, getterOf, harmless, native } from './builtins.js';
import { judgeClocksAt } from './clocks.js';
import { evaluate } from './evaluate.js';
import { noteChange, observeChanges, onInputEnd, onPointerMove, watchShadowTrees } from './frames.js';
import { keepSourceTexts } from './hooks.js';
import { forgetReplies, ledger } from './ledger.js';
import { mail, onWindowMessage, watchMessages } from './messages.js';
import { muteConsole } from './mute.js';
import { collectElements, learnListeners, onProbe } from './probe.js';
import { untilQuiet } from './quiet.js';
import { bodiesRead, watchOpenEndedCalls, watchReplies } from './replies.js';
import { retire } from './retire.js';
import { timersAreCalm, watchTimers } from './timers.js';

/** A document that nobody asks about stops keeping count after this long. */
const UNWATCHED_MS = 30_000;
const FIRST_AND_PASSIVE = bare({ capture: true, passive: true });

const titleOf = getterOf(Document.prototype, 'title');
const runsScripts = canRunScripts();
const seen = { download: false, scroll: false, drag: /** @type {Event | undefined} */ (undefined) };
let unwatch = 0;
let watchedUntil = 0;
let watchesOpenEndedCalls = false;

/**
 * A page can stop an event before the isolated world's guard sees it, but not before the first listener does.
 * @param {Event} event
 */
function tellGuard(event) {
  native.dispatch(window, new native.Event(`forge-mcp:${event.type}`));
}

/** @type {Record<string, (event: any) => unknown>} */
const ON_TRUSTED_EVENT = {
  keyup: onInputEnd,
  pointerup: onInputEnd,
  pointerdown: tellGuard,
  pointermove: (event) => (onPointerMove(event), tellGuard(event)),
  pointerover: onPointerMove,
  pointerout: onPointerMove,
  message: onWindowMessage,
  dragstart: (event) => (seen.drag = event),
  scroll: () => (seen.scroll = true),
};
const EVENT_TYPES = Object.keys(ON_TRUSTED_EVENT);
const onEvent = harmless((event) => event.isTrusted && ON_TRUSTED_EVENT[event.type](event));
// The isolated world asks this before it aims, and so needs no round trip through the driver.
const onCalmQuestion = harmless((event) => timersAreCalm() && event.preventDefault());

/** Listens afresh each time, since `document.open()` removes all listeners. */
function startWatching() {
  for (let index = 0; index < EVENT_TYPES.length; index++) {
    native.listen(window, EVENT_TYPES[index], onEvent, FIRST_AND_PASSIVE);
  }
  native.listen(window, 'forge-mcp:calm', onCalmQuestion);
  native.listen(window, 'forge-mcp:probe', onProbe, FIRST_AND_PASSIVE);
  ledger.watching = true;
  watchedUntil = native.now() + UNWATCHED_MS;
  native.clearTimeout(unwatch);
  unwatch = native.setTimeout(() => (ledger.watching = false), UNWATCHED_MS);
}

/**
 * What the driver has to know to go on waiting, and the title, which spares its answer a round trip.
 * @param {boolean} wasBusy
 * @param {number} [animatesFor]
 */
function report(wasBusy, animatesFor = 0) {
  const reading = bare(/** @type {Record<string, true>} */ ({}));
  bodiesRead.forEach((url) => (reading[url] = true));
  const { sent, listens, heardAt, gotPost } = mail;
  mail.gotPost = false;
  const heardAgo = native.min(native.now() - heardAt, UNWATCHED_MS);
  const title = window === window.top ? titleOf(document) : undefined;
  return bare({ download: seen.download, sent, listens, heardAgo, reading, animatesFor, wasBusy: wasBusy || gotPost, title });
}

function takeScroll() {
  const { scroll } = seen;
  seen.scroll = false;
  return scroll;
}

export const api = Object.freeze({
  /**
   * Starts a new action. All work that is pending now becomes older work.
   * @param {{ isPatient: boolean }} action
   */
  begin({ isPatient }) {
    if (!runsScripts) return;
    ledger.action++;
    ledger.isActing = true;
    ledger.hasEffect = false;
    judgeClocksAt(native.min(native.now(), watchedUntil));
    forgetReplies();
    bodiesRead.clear();
    noteChange();
    seen.download = seen.scroll = mail.sent = false;
    startWatching();
    if (isPatient) observeChanges();
    if (isPatient && !watchesOpenEndedCalls) watchOpenEndedCalls();
    watchesOpenEndedCalls ||= isPatient;
  },

  /**
   * @param {import('./quiet.js').Limits & { hasNews: boolean, hasWritten: boolean }} limits
   *   `hasNews` tells of input or a response since the last call
   * @param {import('./animations.js').ListenersOf} [listenersOf]
   */
  async settle(limits, listenersOf) {
    if (limits.hasNews) ledger.triggers++;
    ledger.hasWritten = limits.hasWritten;
    if (canRunScripts()) return report(await untilQuiet(limits, takeScroll, listenersOf));
    // No timer would fire here, so the driver does the waiting.
    return report(false, limits.draw ? native.max(0, animationsEnd(native.now() + limits.window) - native.now()) : 0);
  },

  evaluate,
  collectElements,
  learnListeners,
  /** @type {typeof retire} */
  retire: (address, listenersOf) => runsScripts && retire(address, listenersOf),
  /** Another frame's tracker calls this when the page has started work through that frame's built-ins. */
  expectMore: () => void (mail.sent = true),
  mute: muteConsole,

  /** Whether the page has let a drag start since this was last asked. */
  dragStarted() {
    const { drag } = seen;
    seen.drag = undefined;
    return drag !== undefined && !drag.defaultPrevented;
  },
});

// Each listener in a document that cannot run scripts would put an error into its console.
if (!('__forgeMcp' in window) && Reflect.defineProperty(window, '__forgeMcp', { value: api }) && runsScripts) {
  const onNavigate = harmless((event) => (seen.download ||= event.downloadRequest !== null));
  const watchDownloads = () => /** @type {any} */ (window).navigation?.addEventListener('navigate', onNavigate);
  const parts = [startWatching, watchTimers, watchMessages, watchReplies, watchShadowTrees, watchDownloads, keepSourceTexts];
  for (const watch of parts) harmless(watch)();
}
