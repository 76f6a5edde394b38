// Text that the CSS `content` property adds to an element.
import { cssTokens } from '../selectors/css-tokens.js';
import { mayHaveContent } from './content-rules.js';
/** @import { Facts } from './facts.js' */

/** @typedef {{ before: string, after: string, styled: boolean }} Generated */

/** @type {Generated} */
const NOTHING_GENERATED = { before: '', after: '', styled: false };

/**
 * The text that a `content` value stands for: its alternative after `/`, or else its strings.
 * Null where it holds anything else, such as an image or a counter.
 * @param {CSSStyleDeclaration} style
 * @param {boolean} alternativeOnly
 */
function contentText(style, alternativeOnly) {
  const { content } = style;
  if (!content || content === 'none' || content === 'normal') return null;
  if (style.display === 'none' || style.visibility === 'hidden') return null;
  const tokens = cssTokens(content).filter(token => token.kind !== 'space');
  const slash = tokens.findIndex(token => token.raw === '/');
  if (slash < 0 && alternativeOnly) return null;
  const spoken = tokens.slice(slash + 1);
  return spoken.every(token => token.kind === 'string') ? spoken.map(token => token.value).join('') : null;
}

/**
 * @param {Element} element
 * @param {string} pseudo
 */
function pseudoText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  const text = contentText(style, false);
  if (text === null) return '';
  return style.display === 'inline' ? text : ` ${text} `;
}

/**
 * @param {Facts} facts
 * @returns {Generated}
 */
export function generatedText(facts) {
  return facts.generated ??= mayHaveContent(facts)
    ? { before: pseudoText(facts.element, '::before'), after: pseudoText(facts.element, '::after'), styled: true }
    : NOTHING_GENERATED;
}

/**
 * The alternative text of an image that `content` puts in place of the element's children.
 * @param {Facts} facts
 */
export function replacementText(facts) {
  return generatedText(facts).styled ? contentText(facts.style, true) : null;
}
