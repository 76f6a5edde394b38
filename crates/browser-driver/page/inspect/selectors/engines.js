// What each engine finds from one scope.
import { LABELLABLE_CSS, labelTexts } from '../aria/name.js';
import { factsOf } from '../dom/facts.js';
import { safe } from '../dom/safe.js';
import { selectAll } from '../dom/search.js';
import { textOf } from '../dom/text.js';
import { isVisible } from '../dom/visibility.js';
import { elementForRef } from '../snapshot/refs.js';
import { patternFinds } from '../strings.js';
import { roleSearch } from './by-role.js';
import { hasTextRun, isInnermostMatch, textCandidates, textTest } from './by-text.js';
import { parseConditions } from './conditions.js';
import { cssMatches } from './css-search.js';
import { readText } from './spell.js';
/** @import { Scope } from '../dom/search.js' */
/** @import { Step } from './steps.js' */

/** @typedef {(scope: Scope) => Iterable<Element>} Search Lazy where testing an element is dear. */

/**
 * A search that finds the scope itself or nothing.
 * @param {(element: Element) => boolean} test
 * @returns {Search}
 */
export function keepIf(test) {
  return scope => scope instanceof Element && test(scope) ? [scope] : [];
}

/**
 * @param {string} path
 * @returns {Search}
 */
function xpathSearch(path) {
  return scope => {
    const relative = scope instanceof Element && path.startsWith('/') ? `.${path}` : path;
    const result = safe(document).evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index)).filter(node => node instanceof Element);
  };
}

/**
 * @param {string} body
 * @param {boolean} internal
 * @param {boolean} pierce
 * @returns {Search}
 */
function textSearch(body, internal, pierce) {
  const wanted = readText(body, internal);
  const { text } = wanted;
  const test = textTest(wanted);
  const byRun = wanted.exact && !internal && typeof text === 'string';
  return function* (scope) {
    for (const facts of textCandidates(scope, text, pierce)) {
      if (byRun ? hasTextRun(facts, text) : isInnermostMatch(facts, test)) yield facts.element;
    }
  };
}

/**
 * @param {string} body
 * @param {string} kind
 * @returns {Search}
 */
function attributeSearch(body, kind) {
  const { subject, conditions } = parseConditions(body);
  if (subject || conditions.length !== 1) throw new Error(`Malformed ${kind} selector: ${body}`);
  const [{ name, value, exact }] = conditions;
  // Several test id attributes can be configured at once.
  const names = name.split(',');
  /** @param {string | null} found */
  const passes = found => {
    if (found === null) return false;
    if (value instanceof RegExp) return patternFinds(value, found);
    return exact ? found === String(value) : found.toLowerCase().includes(String(value).toLowerCase());
  };
  const css = names.map(one => `[${CSS.escape(one)}]`).join(',');
  return scope => selectAll(scope, css).filter(element => names.some(one => passes(safe(element).getAttribute(one))));
}

/**
 * @param {Pick<Step, 'engine' | 'body' | 'css'>} step A step that quotes no other selector.
 * @returns {Search}
 */
export function engineSearch({ engine, body, css }) {
  if (css) return scope => cssMatches(css, { fence: scope, origin: scope, pierce: true });
  const name = engine.replace(/:light$/, '');
  const pierce = name === engine;
  switch (name) {
    case 'aria-ref': return () => [elementForRef(body)].filter(element => element !== null);
    case 'xpath': return xpathSearch(body);
    case 'role': case 'internal:role': return roleSearch(body, name !== 'role');
    case 'text': case 'internal:text': return textSearch(body, name !== 'text', pierce);
    case 'internal:attr': return attributeSearch(body, 'attribute');
    case 'internal:testid': return attributeSearch(body, 'test id');
    case 'internal:label': {
      const test = textTest(readText(body, true));
      return scope => selectAll(scope, `[aria-label],[aria-labelledby],${LABELLABLE_CSS}`).filter(element => labelTexts(factsOf(element)).some(test));
    }
    case 'internal:has-text': case 'internal:has-not-text': {
      const test = textTest(readText(body, true));
      return keepIf(element => test(textOf(factsOf(element))) === (name === 'internal:has-text'));
    }
    case 'visible': return keepIf(element => isVisible(factsOf(element)) === (body === 'true'));
    case 'internal:describe': return keepIf(() => true);
    // Frames are entered by the driver, so there is nothing to find here.
    case 'internal:control': return () => [];
    default: return scope => selectAll(scope, `[${name}="${CSS.escape(body)}"]`, pierce);
  }
}
