// Finding elements across open shadow roots, and following references between them.
import { factsOf, oncePerSurvey } from './facts.js';
import { Kept } from './kept.js';
import { safe, treeOf } from './safe.js';
/** @import { Facts } from './facts.js' */

/** @typedef {Document | Element} Scope */

/** @param {MutationRecord} record */
const movesElements = ({ addedNodes, removedNodes }) => [...addedNodes, ...removedNodes].some(node => node instanceof Element);

/** @type {Kept<Element[]>} Handing each element to a script costs several times as much as asking it for a shadow root. */
const documentElements = new Kept(movesElements);

/** @param {Scope | ShadowRoot} root */
function listElements(root) {
  const elements = [];
  const walker = safe(document).createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let node; (node = walker.nextNode());) elements.push(/** @type {Element} */ (node));
  return elements;
}

/**
 * The open shadow roots directly under a node.
 * @param {Scope | ShadowRoot} root
 */
function shadowRootsIn(root) {
  const roots = [];
  const own = root instanceof Element && safe(root).shadowRoot;
  if (own) roots.push(own);
  const elements = root === document ? documentElements.recall() ?? documentElements.keep(listElements(root), [root]) : listElements(root);
  for (const { shadowRoot } of elements) {
    // On a form this can be a control of that name.
    if (shadowRoot && shadowRoot instanceof ShadowRoot) roots.push(shadowRoot);
  }
  return roots;
}

/**
 * The scope, and then every shadow root under it.
 * @param {Scope} scope
 */
function findTrees(scope) {
  return oncePerSurvey(scope, () => {
    const trees = [];
    /** @type {(Scope | ShadowRoot)[]} */
    const stack = [scope];
    for (let tree; (tree = stack.pop());) {
      trees.push(tree);
      for (const root of shadowRootsIn(tree).reverse()) stack.push(root);
    }
    return trees;
  });
}

export function pageHasShadowRoots() {
  return findTrees(document).length > 1;
}

/**
 * What a search from the scope covers.
 * @param {Scope} scope
 * @param {boolean} pierce
 */
export function treesUnder(scope, pierce) {
  return pierce && pageHasShadowRoots() ? findTrees(scope) : [scope];
}

/**
 * Matches of native CSS under the scope: those of its own tree first, then each shadow tree's.
 * @param {Scope} scope
 * @param {string} css
 * @param {boolean} [pierce]
 * @returns {Element[]}
 */
export function selectAll(scope, css, pierce = true) {
  const found = [];
  for (const tree of treesUnder(scope, pierce)) {
    const matches = safe(tree).querySelectorAll(css);
    for (let index = 0, count = matches.length; index < count; index++) found.push(matches[index]);
  }
  return found;
}

/** Each element's place in the document, with a host's shadow tree after its children. */
function rankElements() {
  /** @type {Map<Element, number>} */
  const ranks = new Map();
  const stack = [...safe(document).children];
  for (let element; (element = stack.pop());) {
    ranks.set(element, ranks.size);
    const dom = safe(element);
    for (const parent of [dom.shadowRoot, dom]) {
      for (let child = parent?.lastElementChild; child; child = safe(child).previousElementSibling) stack.push(child);
    }
  }
  return ranks;
}

/**
 * Sorts, and drops repeats.
 * @param {Element[]} elements
 */
export function inDocumentOrder(elements) {
  const unique = [...new Set(elements)];
  if (unique.length < 2) return unique;
  const ranks = oncePerSurvey(rankElements, rankElements);
  return unique.sort((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0));
}

/** @type {readonly Facts[]} */
const NOBODY = [];

/**
 * The elements that an attribute's list of ids names, each once.
 * @param {Facts} facts
 * @param {string} attribute
 * @returns {readonly Facts[]}
 */
export function referredBy(facts, attribute) {
  const ids = facts.attribute(attribute);
  if (!ids) return NOBODY;
  const tree = safe(treeOf(facts.element));
  return [...new Set(ids.split(' '))].flatMap(id => tree.getElementById(id) ?? []).map(factsOf);
}

/**
 * `element.labels` searches the whole tree for each control; this goes the other way, once.
 * @param {Document | ShadowRoot} tree
 */
function indexLabels(tree) {
  /** @type {Map<Element, Facts[]>} */
  const index = new Map();
  for (const label of safe(tree).querySelectorAll('label')) {
    const { control } = label;
    if (!control) continue;
    const labels = index.get(control) ?? [];
    labels.push(factsOf(label));
    index.set(control, labels);
  }
  return index;
}

/**
 * The `<label>` elements of a control.
 * @param {Facts} facts
 * @returns {readonly Facts[]}
 */
export function labelsOf(facts) {
  /** @type {Map<Node, Map<Element, Facts[]>>} */
  const indexes = oncePerSurvey(indexLabels, () => new Map());
  const tree = treeOf(facts.element);
  if (!indexes.has(tree)) indexes.set(tree, indexLabels(tree));
  return indexes.get(tree)?.get(facts.element) ?? NOBODY;
}
