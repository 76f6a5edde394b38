// Which elements a style rule could show, hide or give text to, in any state of the page. Every guess errs towards more.
import { safe } from '../../inspect/dom/safe.js';

/** Each key is `.class`, `#id`, `[attribute]`, a tag, or `*`. An element is reached if it has any of them. */
export class RuleKeys {
  /** @type {Set<string>} */
  hiding = new Set();
  /** @type {Set<string>} */
  writing = new Set();
  /** @type {Set<string>} Those whose content may be skipped, by `content-visibility`. */
  skipping = new Set();
  /** @type {string[]} The selectors of hiding rules whose key would be a tag or `*`. They are matched at each look instead. */
  broad = [];
}

/** Matching more selectors than this would cost more than watching every element that has their keys. */
const MOST_BROAD_SELECTORS = 60;

const ESCAPE_OR_STRING = /\\[^]|"(?:\\[^]|[^"\\])*"/g;
const INNERMOST_PARENTHESES = /\([^()]*\)/g;

/**
 * For each selector of a list, something that its subject must have.
 * @param {string} selectors
 */
function subjectKeys(selectors) {
  // A name with an escape in it gives no key.
  let bare = selectors
    .replace(ESCAPE_OR_STRING, piece => (piece[0] === '"' ? '' : '\0'))
    .replace(/\[([\w-]+)(?:[~|^$*]?=[^\]]*)?\]/g, '[$1]');
  for (let last = ''; last !== bare;) [last, bare] = [bare, bare.replace(INNERMOST_PARENTHESES, '')];
  return bare.split(',').map(selector => {
    const subject =
      selector
        .trim()
        .split(/[\s>+~]+/)
        .at(-1) ?? '';
    const isSure = !subject.includes('\0') && !subject.includes('|');
    const key =
      isSure && (/[.#][-\w\u0080-\uffff]+/.exec(subject) ?? /\[[\w-]+\]/.exec(subject) ?? /^[\w-]+/.exec(subject));
    return key ? key[0].toLowerCase() : '*';
  });
}

/**
 * Whether a rule's selector means the same outside its sheet.
 * @param {CSSRule} rule
 * @returns {boolean}
 */
function standsAlone({ parentRule }) {
  return (
    !parentRule ||
    (!(parentRule instanceof CSSStyleRule || parentRule instanceof CSSScopeRule) && standsAlone(parentRule))
  );
}

/**
 * @param {CSSRule} rule
 * @param {string} selector
 * @param {RuleKeys} keys
 */
function addHidingRule(rule, selector, keys) {
  const all = subjectKeys(selector);
  const narrow = all.filter(key => /^[.#[]/.test(key));
  const isMatched =
    narrow.length < all.length &&
    keys.broad.length < MOST_BROAD_SELECTORS &&
    standsAlone(rule) &&
    !/[|&]/.test(selector);
  if (isMatched) keys.broad.push(selector);
  for (const key of isMatched ? narrow : all) keys.hiding.add(key);
}

/**
 * @param {CSSRuleList} rules
 * @param {string} enclosing The selector that nested declarations belong to.
 * @param {RuleKeys} keys
 */
function collectKeys(rules, enclosing, keys) {
  for (const rule of rules) {
    const { style, cssRules, styleSheet } = /** @type {Partial<CSSStyleRule & CSSImportRule>} */ (rule);
    // Keyframes act through animations, whose targets are watched.
    if (rule instanceof CSSKeyframesRule || rule instanceof CSSPageRule) continue;
    const hides = style && (/none|var\(|inherit/.test(style.display) || style.visibility || style.all);
    const effects = [
      style && /"[^"]|attr\(|var\(/.test(style.content) && keys.writing,
      style?.contentVisibility && keys.skipping,
    ].filter(effect => !!effect);
    const nested = styleSheet?.cssRules ?? cssRules;
    if (!hides && !effects.length && !nested?.length) continue;
    const selector = rule instanceof CSSStyleRule ? rule.selectorText : enclosing;
    if (hides) addHidingRule(rule, selector, keys);
    for (const effect of effects) for (const key of subjectKeys(selector)) effect.add(key);
    if (nested) collectKeys(nested, selector, keys);
  }
}

/**
 * @param {number} mostRules Reading more would cost more than watching every element.
 */
export function readRuleKeys(mostRules) {
  const keys = new RuleKeys();
  const page = safe(document);
  let ruleCount = 0;
  for (const sheet of [...page.styleSheets, ...page.adoptedStyleSheets]) {
    try {
      ruleCount += sheet.cssRules.length;
      if (ruleCount <= mostRules) collectKeys(sheet.cssRules, '*', keys);
    } catch {
      // A sheet from another origin cannot be read.
      ruleCount = Infinity;
    }
  }
  if (ruleCount > mostRules) keys.hiding.add('*');
  return keys;
}
