// Text that the CSS `content` property adds to an element.
import { CSS_STRING, unescapeCss } from '../selectors/css-tokens.js';
import { mayHaveContent } from './content-rules.js';
/** @import { Facts } from './facts.js' */

/** @typedef {{ before: string, after: string, styled: boolean }} Generated */

/** @type {Generated} */
const NOTHING_GENERATED = { before: '', after: '', styled: false };

/** A computed `content` has one spelling. It is text if it is all strings, or else ends in `/` and strings. */
const SPOKEN_CONTENT = new RegExp(String.raw`^((?:${CSS_STRING}|[^"'/])*/ )?((?:(?:${CSS_STRING}) ?)+)$`);
const EACH_STRING = new RegExp(CSS_STRING, 'g');

/**
 * Null where the style gives no text, as with an image or a counter.
 * @param {CSSStyleDeclaration} style
 */
function spokenContent(style) {
  const [, replaced, strings] = SPOKEN_CONTENT.exec(style.content) ?? [];
  if (!strings || style.display === 'none' || style.visibility === 'hidden') return null;
  const text = Array.from(strings.matchAll(EACH_STRING), ([quoted]) => unescapeCss(quoted.slice(1, -1))).join('');
  return { text, isAlternative: !!replaced, gap: style.display === 'inline' ? '' : ' ' };
}

/**
 * @param {Facts} facts
 * @returns {Generated}
 */
export function generatedText(facts) {
  if (facts.generated) return facts.generated;
  if (!mayHaveContent(facts)) return facts.generated = NOTHING_GENERATED;
  const [before, after] = ['::before', '::after'].map(pseudo => {
    const spoken = spokenContent(getComputedStyle(facts.element, pseudo));
    return spoken ? spoken.gap + spoken.text + spoken.gap : '';
  });
  return facts.generated = { before, after, styled: true };
}

/**
 * The alternative text of an image that `content` puts in place of the element's children.
 * @param {Facts} facts
 */
export function replacementText(facts) {
  const spoken = generatedText(facts).styled ? spokenContent(facts.style) : null;
  return spoken?.isAlternative ? spoken.text : null;
}
