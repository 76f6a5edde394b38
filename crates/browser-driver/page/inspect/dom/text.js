// The text that text selectors see: source text, hidden or not, without scripts and styles.
import { tidy, wordSet } from '../strings.js';
import { factsOf, inherited, oncePerSurvey, settleUpwards } from './facts.js';
import { parentOrHost } from './safe.js';
import { selectAll, treesUnder } from './search.js';
/** @import { Facts } from './facts.js' */

const CODE_TAGS = wordSet('script noscript style');
export const BUTTON_INPUTS = wordSet('button submit reset');

export class OwnText {
  /** @type {string | undefined} */
  #tidied;

  /** @param {string} raw */
  constructor(raw) {
    this.raw = raw;
  }

  get tidied() {
    return this.#tidied ??= tidy(this.raw);
  }
}

const inHead = inherited(facts => facts.tag === 'head' || undefined);

/** @param {Facts} facts */
export function isTextless(facts) {
  return CODE_TAGS.has(facts.tag) || inHead(facts);
}

/** @param {Facts} facts */
function buttonCaption({ element }) {
  return element instanceof HTMLInputElement && BUTTON_INPUTS.has(element.type) ? element.value : null;
}

/**
 * Children as written and then those of the shadow root, with no regard to slots.
 * @param {Facts} facts
 */
function writtenChildren(facts) {
  if (isTextless(facts)) return [];
  const { shadowRoot } = facts;
  if (!shadowRoot && facts.tag !== 'slot') return facts.children;
  return [...childrenAsWritten(facts.dom), ...shadowRoot ? childrenAsWritten(shadowRoot) : []];
}

/**
 * @param {Node} parent
 * @returns {(Facts | string)[]}
 */
function childrenAsWritten(parent) {
  return [...parent.childNodes].map(node => node instanceof Element ? factsOf(node) : node instanceof Text ? node.data : '');
}

/** @param {(Facts | string)[]} children */
function joinText(children) {
  let raw = '';
  for (const child of children) raw += typeof child === 'string' ? child : textOf(child).raw;
  return new OwnText(raw);
}

/** The elements whose text is not simply their `textContent`. */
function findIrregulars() {
  const hosts = treesUnder(document, true).flatMap(tree => tree instanceof ShadowRoot ? tree.host : []);
  const causes = selectAll(document, 'head,script,noscript,style,input[type=button],input[type=submit],input[type=reset]');
  /** @type {Set<Element>} */
  const irregulars = new Set();
  for (const cause of [...hosts, ...causes]) {
    for (let at = /** @type {Element | null} */ (cause); at && !irregulars.has(at); at = parentOrHost(at)) irregulars.add(at);
  }
  return irregulars;
}

/** @param {Facts} facts */
function isRegular(facts) {
  return !oncePerSurvey(findIrregulars, findIrregulars).has(facts.element) && !inHead(facts);
}

/** @param {Facts} facts */
function unsettledChildren(facts) {
  return /** @type {Facts[]} */ (writtenChildren(facts).filter(child => typeof child !== 'string' && !child.text && !isRegular(child)));
}

/** @param {Facts} facts */
function settleText(facts) {
  const caption = buttonCaption(facts);
  facts.text = caption === null ? joinText(writtenChildren(facts)) : new OwnText(caption);
}

/** @param {Facts} facts */
function isLeafOfText(facts) {
  return facts.tag !== 'input' && !facts.shadowRoot && !facts.dom.firstElementChild && !isTextless(facts);
}

/**
 * @param {Facts} facts
 * @returns {OwnText}
 */
export function textOf(facts) {
  if (facts.text) return facts.text;
  if (isLeafOfText(facts) || isRegular(facts)) facts.text = new OwnText(facts.dom.textContent ?? '');
  else settleUpwards(facts, unsettledChildren, settleText);
  return /** @type {OwnText} */ (facts.text);
}

/**
 * Whether a text one level down passes: a child element's, or the shadow root's as a whole.
 * @param {Facts} facts
 * @param {(text: OwnText) => boolean} test
 */
export function someInnerText({ dom, shadowRoot }, test) {
  for (let child = dom.firstElementChild; child; child = factsOf(child).dom.nextElementSibling) {
    if (test(textOf(factsOf(child)))) return true;
  }
  return !!shadowRoot && test(joinText(childrenAsWritten(shadowRoot)));
}

/**
 * The stretches of text directly in the element, as its child elements divide them.
 * @param {Facts} facts
 */
export function textRuns(facts) {
  const caption = buttonCaption(facts);
  if (caption !== null) return [caption];
  const runs = [''];
  for (const child of childrenAsWritten(facts.dom)) {
    if (typeof child === 'string') runs[runs.length - 1] += child;
    else runs.push('');
  }
  return runs.filter(Boolean);
}

/** @param {CSSStyleDeclaration} style */
export function isMonospaced(style) {
  return /mono|courier|consolas|menlo/i.test(style.fontFamily);
}
