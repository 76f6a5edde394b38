// Forms and documents let named children shadow their own members: with `<input name=children>`,
// `form.children` is that input. Every read of a node that might be one goes through here.

/** @type {ProxyHandler<Node>} */
const PROTOTYPE_ONLY = {
  get(node, key) {
    const member = Reflect.get(Object.getPrototypeOf(node), key, node);
    return typeof member === 'function' ? member.bind(node) : member;
  },
};

/**
 * A view for reading members and calling methods. It is not the node: never compare it or pass it on.
 * @template {Node} T
 * @param {T} node
 * @returns {T}
 */
export function safe(node) {
  const exposed = node instanceof HTMLFormElement || node instanceof Document;
  return exposed ? /** @type {T} */ (new Proxy(node, PROTOTYPE_ONLY)) : node;
}

/**
 * The parent element, or the host for a child of a shadow root.
 * @param {Element} element
 * @returns {Element | null}
 */
export function parentOrHost(element) {
  const parent = safe(element).parentNode;
  if (parent instanceof Element) return parent;
  return parent instanceof ShadowRoot ? parent.host : null;
}

/**
 * The parent in the tree that is rendered.
 * @param {Element} element
 */
export function flatParent(element) {
  return safe(element).assignedSlot ?? parentOrHost(element);
}

/**
 * The element and what encloses it, innermost first.
 * @param {Element | null} element
 * @param {(element: Element) => Element | null} [up]
 */
export function lineage(element, up = parentOrHost) {
  const chain = [];
  for (let at = element; at; at = up(at)) chain.push(at);
  return chain;
}

/**
 * The document or shadow root that an attached element is in.
 * @param {Element} element
 */
export function treeOf(element) {
  return /** @type {Document | ShadowRoot} */ (safe(element).getRootNode());
}

/**
 * The topmost element at a point, or else the one with the focus, through open shadow trees.
 * @param {[number, number] | null} [point]
 */
export function deepestAt(point) {
  if (!point) return deepestFocus();
  let element = safe(document).elementFromPoint(...point);
  for (let inner; element && (inner = safe(element).shadowRoot?.elementFromPoint(...point)) && inner !== element;) element = inner;
  return element;
}

/**
 * The element that has the focus, through open shadow trees.
 * @param {Document | ShadowRoot | null} [tree]
 */
export function deepestFocus(tree) {
  let element = safe(tree ?? document).activeElement;
  for (let inner; element && (inner = safe(element).shadowRoot?.activeElement);) element = inner;
  return element;
}
