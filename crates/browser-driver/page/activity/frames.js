// Whether the page has caught up with its input. Focus, hover, scroll events and observers only do so in a frame.
import { bare, harmless, native, unbound, withOwnMethods } from './builtins.js';
import { intercept } from './hooks.js';
import { ledger } from './ledger.js';
import { noteShadowRoot } from './probe.js';

/** Frames stop in a tab that is not drawn, so a timer stands in for one. */
export const FRAME_TIMEOUT_MS = 50;

const ANY_CHANGE = bare({ subtree: true, childList: true, attributes: true, characterData: true });
const elementFromPoint = unbound(Document.prototype.elementFromPoint);
const matches = unbound(Element.prototype.matches);
const changes = withOwnMethods(new MutationObserver(harmless(noteChange)));
const deref = unbound(WeakRef.prototype.deref);

/** Whether a frame has followed the last input, and the document has not changed since. */
let frameIsCurrent = false;
/** @type {Set<WeakRef<ShadowRoot>>} Changes in these are not reported, so with one nothing is known to be unchanged. */
const shadowRoots = withOwnMethods(new Set());
/** @type {PointerEvent | undefined} */
let pointer;

/** Notes a change to the document, or what may have been one. */
export function noteChange() {
  frameIsCurrent = false;
  ledger.triggers++;
  if (!ledger.onProgress) changes.disconnect();
}

/** Changes are reported for as long as somebody waits, and after that up to the next one. */
export function observeChanges() {
  changes.observe(document, ANY_CHANGE);
}

export function hasShadowTrees() {
  return shadowRoots.size > 0;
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
  return frameIsCurrent && !hasShadowTrees();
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
    if (shadowRoots.add(new native.WeakRef(root)).size < sweepAt) return;
    eachShadowRoot(() => {});
    sweepAt = shadowRoots.size * 2 + 1024;
  });
}
