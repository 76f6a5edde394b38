// A lazy mirror of the DOM. Calls into the browser are what a snapshot costs, so each fact about
// an element is fetched at most once per survey: one synchronous look at a page that cannot change.
import { parentOrHost, safe } from './safe.js';

/** @type {Map<Element, Facts>} */
let mirror = new Map();
/** @type {Map<unknown, unknown>} */
let surveyTables = new Map();

/**
 * Runs `look` and then forgets all that it learnt. Surveys do not nest.
 * @template T
 * @param {() => T} look
 * @returns {T}
 */
export function survey(look) {
  try {
    return look();
  } finally {
    mirror = new Map();
    surveyTables = new Map();
  }
}

/**
 * Computes a value once per survey.
 * @template T
 * @param {unknown} key
 * @param {() => T} compute
 * @returns {T}
 */
export function oncePerSurvey(key, compute) {
  let value = surveyTables.get(key);
  if (value === undefined) surveyTables.set(key, value = compute());
  return /** @type {T} */ (value);
}

/** @param {Element} element */
export function factsOf(element) {
  let facts = mirror.get(element);
  if (!facts) mirror.set(element, facts = new Facts(element));
  return facts;
}

/** A computed style is live, so an element keeps its own from survey to survey. Only this world sees the key. */
const LIVE_STYLE = Symbol('style');
/** @typedef {Element & { [LIVE_STYLE]?: CSSStyleDeclaration }} Styled */

const WITH_VISIBILITY = { visibilityProperty: true, checkVisibilityCSS: true };

export class Facts {
  /** @type {Facts | null | undefined} */
  #parent;
  /** @type {CSSStyleDeclaration | undefined} */
  #style;
  /** @type {string | undefined} */
  #display;
  /** @type {boolean | undefined} */
  #painted;
  /** @type {(Facts | string)[] | undefined} */
  #children;

  // The rest is filled in by the modules that know how.
  /** @type {string | undefined} */
  role;
  /** @type {boolean | undefined} */
  hidden;
  /** @type {boolean | undefined} */
  visible;
  /** @type {import('./generated.js').Generated | undefined} */
  generated;
  /** @type {import('./text.js').OwnText | undefined} */
  text;
  /** @type {string | undefined} */
  name;
  /** @type {import('../snapshot/entry.js').Entry | undefined} */
  entry;
  /** The last name computation that passed through here. */
  namedIn = 0;
  /** Two bits for each question put to `inherited`: answered, and the answer. */
  answers = 0;

  /** @param {Element} element */
  constructor(element) {
    this.element = element;
    this.dom = safe(element);
    this.tag = this.dom.localName;
    this.bare = !this.dom.hasAttributes();
    this.shadowRoot = this.dom.shadowRoot;
  }

  /** @param {string} name */
  attribute(name) {
    return this.bare ? null : this.dom.getAttribute(name);
  }

  /** @param {string} name */
  has(name) {
    return !this.bare && this.dom.hasAttribute(name);
  }

  /** @returns {Facts | null} The parent element or shadow host. */
  get parent() {
    if (this.#parent === undefined) {
      const parent = parentOrHost(this.element);
      this.#parent = parent && factsOf(parent);
    }
    return this.#parent;
  }

  get style() {
    return this.#style ??= /** @type {Styled} */ (this.element)[LIVE_STYLE] ??= getComputedStyle(this.element);
  }

  get display() {
    return this.#display ??= this.style.display || 'inline';
  }

  /** Has a box of its own, of whatever size, that `visibility` does not hide. */
  get painted() {
    return this.#painted ??= this.dom.checkVisibility(WITH_VISIBILITY);
  }

  /** @returns {(Facts | string)[]} Elements and texts, with shadow roots entered and slots filled. */
  get children() {
    return this.#children ??= this.#readChildren();
  }

  #readChildren() {
    const { dom, shadowRoot } = this;
    /** @type {(Facts | string)[]} */
    const children = [];
    const assigned = this.tag === 'slot' && dom instanceof HTMLSlotElement ? dom.assignedNodes() : null;
    if (assigned?.length || shadowRoot) {
      const nodes = shadowRoot ? [...dom.childNodes, ...shadowRoot.childNodes] : assigned ?? [];
      for (const node of nodes) {
        if (!(node instanceof Text || node instanceof Element) || (shadowRoot && safe(node).assignedSlot)) continue;
        children.push(node instanceof Text ? node.data : factsOf(node));
      }
    } else if (!dom.firstElementChild) {
      // This avoids creating a JavaScript wrapper for each text node.
      const text = dom.textContent;
      if (text) return [text];
    } else {
      for (let node = dom.firstChild; node;) {
        if (node instanceof Element) {
          const child = factsOf(node);
          child.#parent = this;
          children.push(child);
          node = child.dom.nextSibling;
        } else {
          if (node instanceof Text) children.push(node.data);
          node = node.nextSibling;
        }
      }
    }
    return children;
  }
}

let inheritedQuestions = 0;

/**
 * Makes a predicate that the nearest ancestor-or-self with a definite value decides; with none, the answer
 * is no. Answers are kept along the way, so asking it of every element takes linear time.
 * @param {(facts: Facts) => boolean | undefined} opinion
 * @returns {(facts: Facts) => boolean}
 */
export function inherited(opinion) {
  const answered = 1 << (2 * inheritedQuestions++);
  const yes = answered << 1;
  return facts => {
    let answer;
    /** @type {Facts | null} */
    let end = facts;
    for (; end && answer === undefined; end = end.parent) {
      answer = end.answers & answered ? (end.answers & yes) !== 0 : opinion(end);
    }
    const bits = answer ? answered | yes : answered;
    for (let at = /** @type {Facts | null} */ (facts); at && at !== end; at = at.parent) at.answers |= bits;
    return answer ?? false;
  };
}

/**
 * Settles a fact that depends on the same fact of descendants, deepest first and without recursion.
 * @param {Facts} top
 * @param {(facts: Facts) => Facts[]} unsettledBelow
 * @param {(facts: Facts) => void} settle
 */
export function settleUpwards(top, unsettledBelow, settle) {
  const queue = [top];
  for (const facts of queue) for (const child of unsettledBelow(facts)) queue.push(child);
  for (const facts of queue.reverse()) settle(facts);
}
