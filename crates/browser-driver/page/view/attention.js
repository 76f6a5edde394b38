// What the agent has last pointed at or typed into, which needs no telling.
import { deepestFocus, flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { knownRefOf } from './read/line.js';
import { edgesOf, overlapOf, viewportEdges } from './screen.js';

/** @type {{ element: Element, scroll: number } | null} */
let lastAim = null;
/** @type {WeakRef<Element> | undefined} */
let lastPointed;
let lastInputAt = 0;
/** Whether anything has scrolled, and what has since the last input. Scrolling before that only brought the target into view. */
let scrolling = { hasScrolled: false, byInput: /** @type {Element | null} */ (null) };

const WATCHING = { capture: true, passive: true };
for (const type of ['pointerdown', 'pointermove', 'input', 'keydown']) {
  addEventListener(
    type,
    event => {
      const [element] = event.composedPath();
      if (!(element instanceof Element)) return;
      if (event instanceof PointerEvent) lastPointed = new WeakRef(element);
      // The browser repeats the pointer's last position after a scroll.
      if (event instanceof PointerEvent && type === 'pointermove' && !event.movementX && !event.movementY) return;
      lastInputAt = performance.now();
      if (type === 'keydown') return;
      lastAim = { element, scroll: scrollY };
      scrolling.byInput = null;
    },
    WATCHING,
  );
}
addEventListener(
  'scroll',
  ({ target }) =>
    (scrolling = { hasScrolled: true, byInput: target instanceof Element ? target : safe(document).documentElement }),
  WATCHING,
);

export const pointedElement = () => lastPointed?.deref() ?? null;
export const lastInputTime = () => lastInputAt;

export function takeScrolling() {
  const taken = scrolling;
  scrolling = { hasScrolled: false, byInput: null };
  return taken;
}

/** The focus, and whether the agent knows where it and the screen are. It is asked once after each action. */
export function takeAttention() {
  const aim = lastAim;
  lastAim = null;
  const focused = deepestFocus();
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
