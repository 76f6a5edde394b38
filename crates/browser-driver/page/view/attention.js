// What the agent has last pointed at or typed into, which needs no telling.
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { knownRefOf } from './read/controls.js';
import { edgesOf, overlapOf, viewportEdges } from './screen.js';

/** @type {{ element: Element, scroll: number } | null} */
let lastAim = null;

for (const type of ['pointerdown', 'pointermove', 'input']) {
  addEventListener(
    type,
    event => {
      const [element] = event.composedPath();
      // The browser repeats the pointer's last position after a scroll.
      const isRepeat = event instanceof PointerEvent && type === 'pointermove' && !event.movementX && !event.movementY;
      if (element instanceof Element && !isRepeat) lastAim = { element, scroll: scrollY };
    },
    { capture: true, passive: true },
  );
}

/** The focus, and whether the agent knows where it and the screen are. It is asked once after each action. */
export function takeAttention() {
  const aim = lastAim;
  lastAim = null;
  let focused = safe(document).activeElement;
  for (let inner; focused && (inner = safe(focused).shadowRoot?.activeElement);) focused = inner;
  const aimedAt = lineage(aim?.element ?? null, flatParent);
  const isAimedAt =
    !!focused &&
    aimedAt.some(
      element => element === focused || (element instanceof HTMLLabelElement && element.control === focused),
    );
  const isFrame = focused instanceof HTMLIFrameElement;
  return {
    focus: focused && !isFrame && safe(document).hasFocus() ? knownRefOf(focused) : undefined,
    focusWasAimedAt: isAimedAt,
    aimIsInSight: !!aim && (aim.scroll === scrollY || !!overlapOf(edgesOf(aim.element), viewportEdges())),
  };
}
