// What can change with no mutation of its own: a field's value, and whatever a style rule shows, hides or writes.
import { reachedByContentRules } from '../../inspect/dom/content-rules.js';
import { factsOf, inherited, oncePerSurvey } from '../../inspect/dom/facts.js';
import { generatedText } from '../../inspect/dom/generated.js';
import { safe } from '../../inspect/dom/safe.js';
import { complaintOf, isFormField } from '../read/values.js';
import { RuleKeys, readRuleKeys } from './hiding-rules.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */

const PAINTED = { visibilityProperty: true };
/** A shadow tree has sheets of its own, which also reach its host and the host's children. */
const underShadowHost = inherited(facts => !!facts.shadowRoot || undefined);

/** @param {Element} element */
const isPainted = element => Element.prototype.checkVisibility.call(element, PAINTED);

/**
 * Whether an element shows. One with `display: contents` is never painted, and shows through its children.
 * @param {Element} element
 * @param {boolean} [painted]
 * @returns {boolean | 'contents'}
 */
function showing(element, painted = isPainted(element)) {
  if (painted) return true;
  const { display, visibility } = getComputedStyle(element);
  return display === 'contents' && visibility === 'visible' && 'contents';
}

/** @param {Element} element */
function writtenState(element) {
  const facts = factsOf(element);
  const { before, after } = generatedText(facts);
  return `${before}\n${after}\n${facts.style.contentVisibility}`;
}

/**
 * @param {Element} element
 * @param {boolean} isWrittenTo
 */
function stateOfElement(element, isWrittenTo) {
  let state = `${showing(element)}${!!safe(element).shadowRoot}${isWrittenTo ? writtenState(element) : ''}`;
  if (element instanceof HTMLInputElement) state += `${element.checked}${element.indeterminate}`;
  if (element instanceof HTMLSelectElement) state += Array.from(element.selectedOptions, option => option.index);
  return isFormField(element) ? `${state}${complaintOf(element)}\n${element.value}` : state;
}

/**
 * @param {Facts} facts
 * @returns {string[]}
 */
function keysOfElement({ tag, bare, dom }) {
  if (bare) return ['*', tag.toLowerCase()];
  const keys = [
    '*',
    tag,
    `#${dom.id}`,
    ...Array.from(dom.classList, name => `.${name}`),
    ...dom.getAttributeNames().map(name => `[${name}]`),
  ];
  return keys.map(key => key.toLowerCase());
}

/**
 * What would change if an element that is transparent, clipped or off the canvas came into sight.
 * @param {Element} element
 */
function unseenState(element) {
  const { opacity, position } = getComputedStyle(element);
  const { left, top, width, height } = safe(element).getBoundingClientRect();
  return [opacity, left, position === 'fixed' && top, width, height].join();
}

export class Watch {
  /** @type {Map<Element, string>} */
  #unseen = new Map();
  /** @type {Map<Element, ReturnType<typeof showing>>} Those of which only this is asked: whether they show. */
  #painted = new Map();
  /** @type {Map<Element, { state: string, isWrittenTo: boolean }>} */
  #states = new Map();
  #keys = readRuleKeys(safe(document).getElementsByTagName('*').length);

  /** @param {Facts} facts An element that is being read. */
  consider(facts) {
    const { element } = facts;
    const { hiding, skipping } = this.#keys;
    const keys = hiding.size + skipping.size ? keysOfElement(facts) : [];
    const { before, after } = facts.painted ? generatedText(facts) : { before: '', after: '' };
    const isWrittenTo = facts.painted && (!!before || !!after || keys.some(key => skipping.has(key)));
    // A custom element gets its shadow tree whenever its class is defined.
    if (isWrittenTo || isFormField(element) || facts.tag.includes('-')) {
      this.#states.set(element, { state: stateOfElement(element, isWrittenTo), isWrittenTo });
      this.#painted.delete(element);
    } else if (
      !facts.painted ||
      facts.has('popover') ||
      facts.has('style') ||
      keys.some(key => hiding.has(key)) ||
      this.#matchedNow().has(element) ||
      underShadowHost(facts)
    ) {
      this.#painted.set(element, showing(element, facts.painted));
      this.#states.delete(element);
    }
  }

  /** The elements that a broad hiding rule matches in the page's present state. */
  #matchedNow() {
    const { broad, hiding } = this.#keys;
    const match = () => (broad.length && !hiding.has('*') ? safe(document).querySelectorAll(`:is(${broad})`) : []);
    return oncePerSurvey(this, () => new Set(match()));
  }

  /** @param {Element} element */
  considerUnseen(element) {
    this.#unseen.set(element, unseenState(element));
  }

  /**
   * The elements that have changed. Null if a new rule could reach any element.
   * @param {number} weight
   */
  sweep(weight) {
    const changed = this.#reachedByNewRules(weight);
    if (!changed) return null;
    // What was read and is not watched yet was painted then.
    for (const element of this.#matchedNow()) {
      if (this.#painted.has(element) || this.#states.has(element)) continue;
      const shows = showing(element);
      this.#painted.set(element, shows);
      if (shows !== true) changed.push(element);
    }
    for (const [element, showed] of this.#painted) {
      if (showing(element) === showed && (showed || safe(element).isConnected)) continue;
      this.#painted.delete(element);
      changed.push(element);
    }
    for (const [element, { state, isWrittenTo }] of this.#states) {
      if (safe(element).isConnected && stateOfElement(element, isWrittenTo) === state) continue;
      this.#states.delete(element);
      changed.push(element);
    }
    // Asking every element that a rule could ever reach would cost far more than matching the rules.
    for (const element of this.#keys.writing.size ? reachedByContentRules() : []) {
      if (this.#states.get(element)?.isWrittenTo || !isPainted(element)) continue;
      const { before, after } = generatedText(factsOf(element));
      if (before || after) changed.push(element);
    }
    for (const [element, state] of this.#unseen) {
      if (safe(element).isConnected && unseenState(element) === state) continue;
      this.#unseen.delete(element);
      changed.push(element);
    }
    for (const { effect } of safe(document).getAnimations()) {
      const target = effect instanceof KeyframeEffect && effect.target;
      if (target && !this.#painted.has(target) && !this.#states.has(target) && !isPainted(target)) changed.push(target);
    }
    return changed.filter(element => safe(element).isConnected);
  }

  /** @param {number} weight */
  #reachedByNewRules(weight) {
    const now = readRuleKeys(weight);
    const added = new RuleKeys();
    this.#keys.broad = now.broad;
    for (const kind of /** @type {const} */ (['hiding', 'writing', 'skipping'])) {
      for (const key of now[kind]) if (!this.#keys[kind].has(key)) added[kind].add(key);
      for (const key of added[kind]) this.#keys[kind].add(key);
    }
    const keys = [...added.hiding, ...added.writing, ...added.skipping];
    if (keys.includes('*')) return null;
    // The keys are in lower case.
    const selectors = keys.map(key => key.replace(/^\.(.*)/, '[class~="$1" i]').replace(/^#(.*)/, '[id="$1" i]'));
    return keys.length ? [...safe(document).querySelectorAll(`:is(${selectors})`)] : [];
  }
}
