// Reads the page into a tree of entries, in one pass and with a stack of its own.
import { traceName } from '../aria/name.js';
import { breaksText } from '../aria/naming.js';
import { isPresentational, roleOf } from '../aria/roles.js';
import { factsOf } from '../dom/facts.js';
import { generatedText } from '../dom/generated.js';
import { safe } from '../dom/safe.js';
import { flowsInline, isHidden, isVisible, saysAriaHidden } from '../dom/visibility.js';
import { tidy, wordSet } from '../strings.js';
import { Entry, closeEntry } from './entry.js';
import { fieldText } from './passwords.js';
import { issueRef } from './refs.js';
/** @import { Facts } from '../dom/facts.js' */

/**
 * An element being read.
 * @typedef {object} Visit
 * @property {Facts} facts
 * @property {Entry} into Its own entry, or the nearest one above.
 * @property {boolean} shown
 * @property {boolean} buried Written under `display: none`, so that it cannot show.
 * @property {(Facts | string)[]} children
 * @property {number} firstAdopted Where the children through `aria-owns` start.
 * @property {number} next
 */

const VALUELESS_INPUTS = wordSet('checkbox radio file');

/** @param {Facts} facts */
function holdsOneText({ dom, children, shadowRoot, tag }) {
  // Slots and shadow roots aside, the children that are known already can rule it out.
  if (!shadowRoot && tag !== 'slot' && (children.length !== 1 || typeof children[0] !== 'string')) return false;
  const first = dom.firstChild;
  return first instanceof Text && !first.nextSibling;
}

/**
 * The role that the element's entry would have, or the empty string if it gets none.
 * @param {Facts} facts
 */
function entryRole(facts) {
  if (facts.tag === 'iframe' || facts.tag === 'frame') return 'iframe';
  const role = roleOf(facts) || 'generic';
  if (isPresentational(role)) return '';
  return role === 'generic' && holdsOneText(facts) && flowsInline(facts) ? '' : role;
}

/** @param {Facts} facts */
function adoptedBy(facts) {
  const ids = facts.attribute('aria-owns');
  return ids ? ids.split(/\s+/).flatMap(id => safe(document).getElementById(id) ?? []).map(factsOf) : null;
}

/** @param {string} url */
function withoutPayload(url) {
  const comma = url.startsWith('data:') ? url.indexOf(',') : -1;
  return comma < 0 ? url : `${url.slice(0, comma + 1)}…`;
}

/**
 * Separates words at the edge of a block. Style is not read where a gap would change nothing.
 * @param {Visit} visit
 */
function markEdge({ facts, into }) {
  if (into.endsInWord && breaksText(facts)) into.addText(' ');
}

class Outliner {
  #clock = 0;
  /** @type {Set<Facts>} Only an element with an id can be reached twice, by `aria-owns`. */
  #reached = new Set();
  #focused = safe(document).hasFocus() ? safe(document).activeElement : null;

  /**
   * @param {number} depthLimit
   * @param {boolean} isSteady
   */
  constructor(depthLimit, isSteady) {
    this.depthLimit = depthLimit;
    this.isSteady = isSteady;
  }

  /** @param {Facts} root */
  read(root) {
    const top = new Entry(root, '', null, 0);
    this.#reached.add(root);
    const stack = [this.#enter(root, top, false)];
    while (stack.length) {
      const visit = stack[stack.length - 1];
      if (visit.next === visit.children.length) {
        this.#leave(visit);
        stack.pop();
        continue;
      }
      const child = visit.children[visit.next++];
      if (typeof child === 'string') {
        if (visit.shown && visit.into.role !== 'textbox') visit.into.addText(child);
      } else if (this.#claim(child, root)) {
        // What a slot or `aria-owns` brings in is written elsewhere, and is hidden or not by its ancestors there.
        const writtenHere = visit.facts.tag !== 'slot' && visit.next <= visit.firstAdopted;
        stack.push(this.#enter(child, visit.into, visit.buried && writtenHere));
      }
    }
    top.flushText();
    return top.children;
  }

  /**
   * @param {Facts} facts
   * @param {Facts} root
   */
  #claim(facts, root) {
    if (facts !== root && !facts.has('id')) return true;
    return !this.#reached.has(facts) && !!this.#reached.add(facts);
  }

  /**
   * @param {Facts} facts
   * @param {Entry} above
   * @param {boolean} underBuried
   * @returns {Visit}
   */
  #enter(facts, above, underBuried) {
    // What a person can see is listed even where ARIA hides it.
    const shown = !underBuried && (!isHidden(facts) || isVisible(facts));
    const role = shown ? entryRole(facts) : '';
    const adopted = adoptedBy(facts);
    const visit = {
      facts,
      into: role ? this.#open(facts, role, above) : above,
      shown,
      buried: underBuried || (!shown && facts.display === 'none'),
      children: adopted ? [...facts.children, ...adopted] : facts.children,
      firstAdopted: facts.children.length,
      next: 0,
    };
    markEdge(visit);
    visit.into.addText(generatedText(facts).before);
    return visit;
  }

  /**
   * @param {Facts} facts
   * @param {string} role
   * @param {Entry} parent
   */
  #open(facts, role, parent) {
    const { element } = facts;
    const entry = facts.entry = new Entry(facts, role, parent, ++this.#clock);
    entry.active = element === this.#focused;
    entry.ariaHidden = saysAriaHidden(facts);
    if (role !== 'iframe') {
      const { text, sources } = traceName(facts);
      entry.name = text && tidy(text);
      entry.nameSources = sources;
    }
    if (isVisible(facts) && (role === 'iframe' || facts.style.pointerEvents !== 'none')) entry.ref = issueRef(element, role, entry.name);
    const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
    if (isField && !VALUELESS_INPUTS.has(element.type)) entry.addText(fieldText(element));
    return entry;
  }

  /** @param {Visit} visit */
  #leave(visit) {
    const { facts, into } = visit;
    into.addText(generatedText(facts).after);
    if (into.role === 'link') {
      const href = facts.attribute('href');
      if (href !== null) into.url = withoutPayload(href);
    } else if (into.role === 'textbox') {
      const placeholder = facts.attribute('placeholder');
      if (placeholder !== null && placeholder !== into.name) into.placeholder = placeholder;
    }
    if (into === facts.entry && into.parent) closeEntry(into, into.parent, this.#clock, this);
    else markEdge(visit);
  }
}

/**
 * The top-level entries and texts of a snapshot of `root`.
 * @param {Element} root
 * @param {number} depthLimit
 * @param {boolean} isSteady Whether a wrapper stays, or stays out, as in the last snapshot.
 */
export function outline(root, depthLimit, isSteady) {
  return new Outliner(depthLimit, isSteady).read(factsOf(root));
}
