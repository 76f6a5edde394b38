// Whether the page has caught up with its input. Focus, hover, scroll events and observers only do so in a frame.
import { ledger, native, wrap } from './ledger.js';

/** Frames stop in a tab that is not drawn, so a timer stands in for one. */
export const FRAME_TIMEOUT_MS = 50;

const ANY_CHANGE = { subtree: true, childList: true, attributes: true, characterData: true };
const { elementFromPoint } = Document.prototype;
const { matches } = Element.prototype;
const changes = new MutationObserver(outdateFrame);

/** Whether a frame has followed the last input, and the document has not changed since. */
let frameIsCurrent = false;
/** Changes in a shadow tree are not reported, so with one no frame is known to be current. */
let hasShadowTrees = false;
/** @type {PointerEvent | undefined} */
let pointer;

export function outdateFrame() {
  frameIsCurrent = false;
  changes.disconnect();
}

export function isDrawn() {
  return frameIsCurrent && !hasShadowTrees;
}

export function nextFrame() {
  return new native.Promise((resolve) => {
    native.requestAnimationFrame(resolve);
    native.setTimeout(resolve, FRAME_TIMEOUT_MS);
  });
}

/** Whether layout has moved something else under the pointer, which the page is told in its next frame. */
export function hoverLags() {
  const under = pointer && native.apply(elementFromPoint, document, [pointer.clientX, pointer.clientY]);
  return !!under && !native.apply(matches, under, [':hover']);
}

/** The frame that input brings often comes before the driver asks for one. Noting it spares the wait for a second. */
function noteNextFrame() {
  outdateFrame();
  if (!ledger.watching) return;
  native.requestAnimationFrame(() => {
    frameIsCurrent = true;
    changes.observe(document, ANY_CHANGE);
  });
}

export function watchFrames() {
  /** @type {(types: string[], listener: (event: any) => unknown) => void} */
  const onInput = (types, listener) => {
    for (const type of types) addEventListener(type, (event) => event.isTrusted && listener(event), true);
  };
  onInput(['keyup', 'pointerup'], noteNextFrame);
  onInput(['pointerover', 'pointermove'], (event) => (pointer = event));
  onInput(['pointerout'], () => (pointer = undefined));
  wrap(Element.prototype, 'attachShadow', (call, args) => {
    hasShadowTrees = true;
    return call(args);
  });
}
