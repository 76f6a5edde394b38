// Whether the page has caught up with its input. Focus, hover, scroll events and observers only do so in a frame.
import { bare, getterOf, harmless, native, unbound, withOwnMethods } from './builtins.js';
import { wasTicking } from './clocks.js';
import { intercept } from './hooks.js';
import { isOutsideAction, ledger } from './ledger.js';
import { noteShadowRoot } from './probe.js';

/** Frames stop in a tab that is not drawn, so a timer stands in for one. */
export const FRAME_TIMEOUT_MS = 50;

/** More changes at once than this are no clock's, and more shadow trees cost too much to observe. */
const MOST_CHANGES = 200;
const MOST_TREES = 500;

const ANY_CHANGE = bare({ subtree: true, childList: true, attributes: true, characterData: true });
const elementFromPoint = unbound(Document.prototype.elementFromPoint);
const matches = unbound(Element.prototype.matches);
const targetOf = getterOf(MutationRecord.prototype, 'target');
const addedIn = getterOf(MutationRecord.prototype, 'addedNodes');
const typeOf = getterOf(MutationRecord.prototype, 'type');
const textIn = getterOf(Node.prototype, 'textContent');
const changes = withOwnMethods(new MutationObserver(harmless(onChanges)));
const deref = unbound(WeakRef.prototype.deref);

/** Whether a frame has followed the last input, and the document has not changed since. */
let frameIsCurrent = false;
let isObserving = false;
/** @type {Set<WeakRef<ShadowRoot>>} */
const shadowRoots = withOwnMethods(new Set());
/** @type {PointerEvent | undefined} */
let pointer;

/** Notes a change to the document, or what may have been one. */
export function noteChange() {
  frameIsCurrent = false;
  ledger.triggers++;
}

/**
 * A ripple or a class is the page's answer to any press. New text is a result.
 * @param {MutationRecord} record
 */
function bringsText(record) {
  const node = typeOf(record) === 'characterData' ? targetOf(record) : addedIn(record)[0];
  return !!node && !!textIn(node);
}

/** @param {MutationRecord[]} records */
function onChanges(records) {
  const isFlood = records.length > MOST_CHANGES;
  const isOthers = isOutsideAction();
  let isNew = isFlood;
  for (let index = 0; index < records.length && !isFlood; index++) {
    if (wasTicking(targetOf(records[index]), ledger.action, isOthers)) continue;
    isNew = true;
    ledger.hasEffect ||= !isOthers && bringsText(records[index]);
  }
  frameIsCurrent = false;
  if (isNew) noteChange();
  if (!ledger.onProgress && (isFlood || !ledger.watching)) {
    changes.disconnect();
    isObserving = false;
  }
}

/** Changes are reported for as long as somebody waits, and after that while they are few and somebody may ask. */
export function observeChanges() {
  changes.observe(document, ANY_CHANGE);
  if (!isObserving && !hasUnwatchedTrees()) eachShadowRoot((root) => changes.observe(root, ANY_CHANGE));
  isObserving = true;
}

/** Whether the page has too many shadow trees to observe. Nothing is then known to be unchanged. */
export function hasUnwatchedTrees() {
  return shadowRoots.size > MOST_TREES;
}

/** @param {(root: ShadowRoot) => void} visit */
export function eachShadowRoot(visit) {
  shadowRoots.forEach((reference) => {
    const root = deref(reference);
    if (root) visit(root);
    else shadowRoots.delete(reference);
  });
}

export function isDrawn() {
  return frameIsCurrent && !hasUnwatchedTrees();
}

function noteFrame() {
  frameIsCurrent = true;
  observeChanges();
}

export async function nextFrame() {
  await new native.Promise((resolve) => {
    native.requestAnimationFrame(resolve);
    native.setTimeout(resolve, FRAME_TIMEOUT_MS);
  });
  noteFrame();
}

/** Whether layout has moved something else under the pointer, which the page is told in its next frame. */
export function hoverLags() {
  const under = pointer && elementFromPoint(document, pointer.clientX, pointer.clientY);
  return !!under && !matches(under, ':hover');
}

/** The frame that input brings often comes before the driver asks for one. Noting it spares the wait for a second. */
export function onInputEnd() {
  frameIsCurrent = false;
  if (ledger.watching) native.requestAnimationFrame(harmless(noteFrame));
}

/** @param {PointerEvent} event */
export function onPointerMove(event) {
  pointer = event.type === 'pointerout' ? undefined : event;
}

export function watchShadowTrees() {
  let sweepAt = 1024;
  intercept(Element.prototype, 'attachShadow', (host, _args, root) => {
    noteShadowRoot(host, root);
    if (isObserving && !hasUnwatchedTrees()) changes.observe(root, ANY_CHANGE);
    if (shadowRoots.add(new native.WeakRef(root)).size < sweepAt) return;
    eachShadowRoot(() => {});
    sweepAt = shadowRoots.size * 2 + 1024;
  });
}
