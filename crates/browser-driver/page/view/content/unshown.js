// The text of a page that shows none, as when the scripts that would reveal it were blocked.
import { safe } from '../../inspect/dom/safe.js';
import { tidy } from '../../inspect/strings.js';

const PARAGRAPHS = 'h1, h2, h3, h4, h5, h6, p, li, pre, td, dd, dt';
/** Less than this is a notice such as "Please enable JavaScript". */
const LEAST_UNSHOWN = 1000;

/** The paragraphs of the markup, hidden ones and those for browsers without scripts included. */
export function unshownParagraphs() {
  const { body } = safe(document);
  if (!body) return [];
  const fallbacks = [...body.querySelectorAll('noscript')].map(({ textContent }) => {
    try {
      return new DOMParser().parseFromString(textContent ?? '', 'text/html');
    } catch {
      // The page allows only trusted markup to be parsed.
      return new DocumentFragment();
    }
  });
  const elements = [body, ...fallbacks].flatMap(root => [...root.querySelectorAll(PARAGRAPHS)]);
  const own = elements.filter(element => !element.querySelector(PARAGRAPHS) && !element.closest('nav, header, footer'));
  const texts = own.map(element => tidy(element.textContent ?? '').toWellFormed()).filter(Boolean);
  return texts.join('').length < LEAST_UNSHOWN ? [] : texts;
}
