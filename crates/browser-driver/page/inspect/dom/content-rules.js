// Asking for the style of `::before` and `::after` makes the browser resolve it on the spot, which
// costs more than everything else about an element together. On a large page it is cheaper to read
// the style sheets and ask only about elements that some `content` rule could reach. Every guess
// here errs towards asking.
import { settings } from '../settings.js';
import { inherited, oncePerSurvey } from './facts.js';
import { safe } from './safe.js';
/** @import { Facts } from './facts.js' */

/** @typedef {{ elements: Set<Element>, classes: Set<string> }} Reach */

/** Beyond this, matching every selector against an element is slower than asking. */
const MOST_CONTENT_SELECTORS = 400;

/**
 * Widens a rule's selector to one for its originating elements that stands on its own.
 * @param {string} selector
 */
function originatingSelector(selector) {
  return selector.replace(/\\.|"(?:\\.|[^"\\])*"|(::(?:before|after)|:scope|&)/g, (kept, widened) => widened ? ':is(*)' : kept);
}

/**
 * @param {CSSRuleList} rules
 * @param {string} enclosing The selector that nested declarations belong to.
 * @param {string[]} found
 */
function collectContentSelectors(rules, enclosing, found) {
  for (const rule of rules) {
    if (rule instanceof CSSPageRule) continue;
    const { style, cssRules, styleSheet } = /** @type {Partial<CSSStyleRule & CSSImportRule>} */ (rule);
    const content = style?.getPropertyValue('content');
    const sets = content && content !== 'none' && content !== 'normal';
    const nested = styleSheet?.cssRules ?? cssRules;
    if (!sets && !nested?.length) continue;
    const selector = rule instanceof CSSStyleRule ? rule.selectorText : enclosing;
    if (sets) found.push(selector);
    if (nested) collectContentSelectors(nested, selector, found);
  }
}

/** @returns {Reach | null} Null where the sheets cannot be read, or are not worth reading. */
function readReach() {
  const page = safe(document);
  try {
    const sheets = [...page.styleSheets, ...page.adoptedStyleSheets];
    const ruleCount = sheets.reduce((sum, sheet) => sum + sheet.cssRules.length, 0);
    if (ruleCount > 3 * page.getElementsByTagName('*').length) return null;
    /** @type {string[]} */
    const found = [];
    for (const sheet of sheets) collectContentSelectors(sheet.cssRules, '*', found);

    // Icon fonts bring thousands of rules of one class each.
    const classes = new Set();
    const selectors = ['[style*="content" i]'];
    for (const selector of new Set(found)) {
      const icons = selector.split(', ').map(one => /^\.([\w-]+)::(?:before|after)$/.exec(one)?.[1]);
      if (icons.every(Boolean)) for (const icon of icons) classes.add(icon?.toLowerCase());
      else selectors.push(originatingSelector(selector));
    }
    if (selectors.length > MOST_CONTENT_SELECTORS) return null;
    return { classes, elements: new Set(page.querySelectorAll(selectors.join(','))) };
  } catch {
    // A sheet from another origin, or a selector that means nothing outside its rule.
    return null;
  }
}

/** The elements that a `content` rule of the document reaches now, other than by one class of their own. */
export function reachedByContentRules() {
  return oncePerSurvey(readReach, readReach)?.elements ?? [];
}

// A shadow tree has sheets of its own, which also reach its host and the host's children.
// A custom element may have a closed one.
const nearShadowTree = inherited(facts => !!facts.shadowRoot || undefined);

/** @param {Facts | null} facts */
function isCustomElement(facts) {
  return !!facts && facts.tag.includes('-');
}

function freshAskCount() {
  return { asks: 0 };
}

/**
 * False only where no rule gives `content` to the element or its pseudo-elements.
 * @param {Facts} facts
 */
export function mayHaveContent(facts) {
  if (++oncePerSurvey(freshAskCount, freshAskCount).asks <= settings.asksBeforeReadingSheets) return true;
  const reach = oncePerSurvey(readReach, readReach);
  if (!reach || reach.elements.has(facts.element)) return true;
  if (isCustomElement(facts) || isCustomElement(facts.parent) || nearShadowTree(facts)) return true;
  const classes = reach.classes.size > 0 && facts.attribute('class');
  return !!classes && classes.toLowerCase().split(/\s+/).some(name => reach.classes.has(name));
}
