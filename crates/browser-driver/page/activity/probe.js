// Tells the isolated world what only the page's world can know: which elements have listeners, and which have a closed
// shadow tree. `view/read/probe.js` asks with an event, and is answered with events.
import { bare, getterOf, harmless, native, unbound, withOwnMethods } from './builtins.js';
import { isBuiltIn } from './hooks.js';

/** The bit that each type of listener sets in an answer: a press, a drop, the wheel, and hovering. */
const BITS = bare(
  /** @type {Record<string, number>} */ ({
    click: 1,
    dblclick: 1,
    contextmenu: 1,
    mousedown: 1,
    mouseup: 1,
    pointerdown: 1,
    pointerup: 1,
    dragover: 2,
    drop: 2,
    wheel: 4,
    mousewheel: 4,
    mouseenter: 8,
    mouseover: 8,
    pointerenter: 8,
    pointerover: 8,
  }),
);
/** An element that listens for more types of event than this is a framework's root, which only passes them on. */
const MOST_TYPES = 24;

const typesOf = Object.keys;
const pathOf = unbound(Event.prototype.composedPath);
const elementsUnder = unbound(Element.prototype.querySelectorAll);
const elementsInTree = unbound(DocumentFragment.prototype.querySelectorAll);
const openRootOf = getterOf(Element.prototype, 'shadowRoot');
const countOf = getterOf(NodeList.prototype, 'length');
const HTML_ELEMENTS = HTMLElement.prototype;
const NumberEvent = UIEvent;
// The browser hides a closed tree's elements in every other field of an event.
const ElementEvent = SubmitEvent;

/** @type {WeakMap<Element, ShadowRoot>} */
const rootsByHost = withOwnMethods(new WeakMap());
/** @type {import('./animations.js').ListenersOf | undefined} */
let listenersOfElement;

/**
 * @param {Element} host
 * @param {ShadowRoot} root
 */
export function noteShadowRoot(host, root) {
  rootsByHost.set(host, root);
}

/** @param {import('./animations.js').ListenersOf} listenersOf The function that the DevTools console has for this. */
export function learnListeners(listenersOf) {
  if (isBuiltIn(listenersOf)) listenersOfElement = listenersOf;
}

/** @param {Element} element */
function tellListeners(element) {
  const types = listenersOfElement ? typesOf(listenersOfElement(element)) : [];
  let detail = 0;
  for (let index = 0; index < types.length; index++) detail |= BITS[types[index]] ?? 0;
  if (detail && types.length <= MOST_TYPES)
    native.dispatch(element, new NumberEvent('forge-mcp:listens', bare({ detail, composed: true })));
}

/**
 * @param {Element} element
 * @param {boolean} isInClosedTree
 */
function tellAbout(element, isInClosedTree) {
  if (!isInClosedTree) tellListeners(element);
  const open = openRootOf(element);
  const root = open ?? rootsByHost.get(element);
  if (!root) return;
  const inner = elementsInTree(root, '*');
  let isKnown = !!open;
  for (let index = 0, count = countOf(inner); index < count; index++) {
    if (!isKnown && native.inherits(HTML_ELEMENTS, inner[index])) {
      native.dispatch(window, new ElementEvent('forge-mcp:closed', bare({ submitter: inner[index] })));
      isKnown = true;
    }
    tellAbout(inner[index], isInClosedTree || !open);
  }
}

/** Answers for the event's target and all that is under it. */
export const onProbe = harmless(event => {
  const top = pathOf(event)[0];
  const inner = elementsUnder(top, '*');
  tellAbout(top, false);
  for (let index = 0, count = countOf(inner); index < count; index++) tellAbout(inner[index], false);
});

/** @type {WeakRef<EventTarget[]> | undefined} */
let collected;

/** An array that will hold the elements which the isolated world hands over next. */
export function collectElements() {
  /** @type {EventTarget[]} */
  const elements = [];
  collected = new native.WeakRef(elements);
  native.listen(window, 'forge-mcp:element', onElement, true);
  return elements;
}

const onElement = harmless(event => {
  const elements = collected?.deref();
  if (elements) elements[elements.length] = pathOf(event)[0];
});
