// The text that text selectors see: source text, hidden or not, without scripts and styles.
import { tidy, wordSet } from '../strings.js';
import { factsOf, inherited, settleUpwards } from './facts.js';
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
  const { shadowRoot } = facts.dom;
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

/** @param {Facts} facts */
function childrenWithoutText(facts) {
  return /** @type {Facts[]} */ (writtenChildren(facts).filter(child => typeof child !== 'string' && !child.text));
}

/** @param {Facts} facts */
function settleText(facts) {
  const caption = buttonCaption(facts);
  facts.text = caption === null ? joinText(writtenChildren(facts)) : new OwnText(caption);
}

/**
 * @param {Facts} facts
 * @returns {OwnText}
 */
export function textOf(facts) {
  if (!facts.text) settleUpwards(facts, childrenWithoutText, settleText);
  return /** @type {OwnText} */ (facts.text);
}

/**
 * The texts one level down: each child element's, and the shadow root's as a whole.
 * @param {Facts} facts
 */
export function innerTexts({ dom }) {
  const texts = Array.from(dom.children, child => textOf(factsOf(child)));
  return dom.shadowRoot ? [...texts, joinText(childrenAsWritten(dom.shadowRoot))] : texts;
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
