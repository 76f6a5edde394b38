// Whether a style rule would show a transparent element while the pointer or the focus is on it or near it.
import { oncePerSurvey } from '../../inspect/dom/facts.js';
import { safe } from '../../inspect/dom/safe.js';

const POINTED_AT = /(?<!\\):(?:hover|focus(?:-within|-visible)?)(?![\w-])/g;

/** The selectors of the rules that were read last, and how many rules the sheets had then. */
let hoverRules = { count: -1, selectors: /** @type {string[]} */ ([]) };

/**
 * @param {CSSRuleList} rules
 * @param {string} enclosing The selector that nested rules belong to.
 * @returns {string[]}
 */
function revealingSelectors(rules, enclosing) {
  return [...rules].flatMap(rule => {
    const { style, cssRules, styleSheet } = /** @type {Partial<CSSStyleRule & CSSImportRule>} */ (rule);
    const nested = styleSheet?.cssRules ?? cssRules;
    const reveals = !!style?.opacity && style.opacity !== '0';
    if (!reveals && !nested?.length) return [];
    const selector = rule instanceof CSSStyleRule ? rule.selectorText.replaceAll('&', `:is(${enclosing})`) : enclosing;
    const always = selector.replace(POINTED_AT, ':is(*)');
    return [
      ...(reveals && always !== selector ? [always] : []),
      ...(nested ? revealingSelectors(nested, selector) : []),
    ];
  });
}

function hoverSelectors() {
  const sheets = [...safe(document).styleSheets, ...safe(document).adoptedStyleSheets];
  try {
    const count = sheets.reduce((sum, sheet) => sum + sheet.cssRules.length, 0);
    if (count !== hoverRules.count)
      hoverRules = { count, selectors: sheets.flatMap(sheet => revealingSelectors(sheet.cssRules, '*')) };
    return hoverRules.selectors;
  } catch {
    // A sheet from another origin cannot be read, and so could show anything.
    return ['*'];
  }
}

/** @param {Element} element */
export function hasHoverRule(element) {
  // `:is()` forgives a selector that it does not understand.
  return safe(element).matches(oncePerSurvey(hoverSelectors, () => `:is(${hoverSelectors()})`));
}
