// Tells what surrounds a page's content by its role, by the usual words in its classes, and by its heading.
import { factsOf, oncePerSurvey } from '../../inspect/dom/facts.js';
import { wordSet } from '../../inspect/strings.js';
import { viewRole } from '../read/describe.js';

const SURROUNDING_ROLES = wordSet('banner complementary contentinfo menu menubar navigation search tooltip');
const SURROUNDING_WORDS = wordSet(
  'ads advert advertisement breadcrumb breadcrumbs consent cookie cookies cta facets filters gdpr masthead ' +
    'megamenu minicart nav navbar navigation newsletter promo recommendations recommended related share sharing ' +
    'sidebar skip social sponsored submenu subscribe toc toolbar topbar',
);
/** Beside an article, these surround it too. Elsewhere they may be what the page is about. */
const WORDS_BESIDE_ARTICLE = wordSet('caption disclaimer pager pagination popup references signature signup tags');
const FOOTER_WORDS = wordSet('footer');
const COMMENT_WORDS = wordSet('comment comments respond');
/** A class that tells of the page's state or topic, or that only styles, names no part. */
const NAMES_NO_PART = /^(has|no|with|is|tag|category)-|[:[]/;
const LEADS_ELSEWHERE = new RegExp(
  '^(related|similar|recommended|popular|trending|(recent|latest) (posts|articles|stories|news)|' +
    'more (from|like|stories|articles|posts|topics|threads)|read (more|next)|you (may|might)|also (read|like|bought|viewed)|see also|' +
    'customers (also|who)|frequently bought|recently viewed|subscribe|newsletter|share this|follow us|' +
    'leave a (reply|comment)|about the author|table of contents|on this page|keep reading|explore more)\\b',
  'i',
);
const LONGEST_SIGNPOST = 60;

/**
 * @param {Element} element
 * @param {Set<string>} words
 */
function isNamedWith(element, words) {
  const facts = factsOf(element);
  if (facts.bare) return false;
  const names = `${facts.attribute('id') ?? ''} ${facts.attribute('class') ?? ''}`;
  const known = oncePerSurvey(words, () => /** @type {Map<string, boolean>} */ (new Map()));
  if (!known.has(names)) {
    const telling = names
      .split(/\s+/)
      .filter(name => !NAMES_NO_PART.test(name))
      .join(' ');
    known.set(
      names,
      telling.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])/).some(word => words.has(word.toLowerCase())),
    );
  }
  return !!known.get(names);
}

/** @param {Element} element */
export function hasSurroundingRole(element) {
  const facts = factsOf(element);
  // The footer of a card or a quotation is a part of it.
  const isPageFooter = facts.tag === 'footer' && !facts.dom.closest('article, li, blockquote, figure');
  return isPageFooter || SURROUNDING_ROLES.has(viewRole(facts));
}
/** @param {Element} element */
export const isDialogBox = element => viewRole(factsOf(element)).endsWith('dialog');
/** @param {Element} element */
export const hasSurroundingName = element => isNamedWith(element, SURROUNDING_WORDS);
/** @param {Element} element */
export const isNamedFooter = element => isNamedWith(element, FOOTER_WORDS);
/** @param {Element} element */
export const standsBesideArticle = element =>
  ['footer', 'figcaption'].includes(factsOf(element).tag) || isNamedWith(element, WORDS_BESIDE_ARTICLE);
/** @param {Element} element */
export const holdsComments = element => isNamedWith(element, COMMENT_WORDS);
/**
 * True for the heading of a list of other pages, and the like.
 * @param {string} text
 */
export const leadsElsewhere = text => text.length < LONGEST_SIGNPOST && LEADS_ELSEWHERE.test(text);
/** @param {string} text Of a dialog. */
export const asksForConsent = text => /\bcookies\b|your privacy|\d partners/i.test(text);
