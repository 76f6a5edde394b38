// The last resort: "CSS paths" in docs/locators.md.
import { safe } from '../../dom/safe.js';
import { pageHasShadowRoots } from '../../dom/search.js';
import { queryAll } from '../../selectors/query.js';
import { doubleQuoted } from '../../selectors/spell.js';
/** @import { Facts } from '../../dom/facts.js' */

/** Each level costs searches of the page. Beyond this many, a position does the rest. */
const MOST_LEVELS = 64;

/** @param {Facts} facts */
export function cssOfTag({ dom }) {
  return dom.nodeName.toLowerCase().replace(/[:.]/g, '\\$&');
}

/** @param {string} id */
export function cssOfId(id) {
  return /^[a-z][\w-]+$/i.test(id) ? `#${id}` : `[id=${doubleQuoted(id)}]`;
}

/** @param {Facts} facts */
function cssOfPlace(facts) {
  let place = 1;
  let tagRepeats = false;
  for (let { dom } = facts, before; (before = dom.previousElementSibling); place++) {
    dom = safe(before);
    tagRepeats ||= dom.localName === facts.tag;
  }
  return cssOfTag(facts) + (tagRepeats ? `:nth-child(${place})` : '');
}

/**
 * Every path to the element, in the order in which they are preferred.
 * @param {Facts} facts
 * @param {string} below What the lower levels have kept.
 * @param {number} height
 * @returns {Generator<string, string>} Ends with the longest path.
 */
function* pathsFrom(facts, below, height) {
  const id = facts.attribute('id');
  let kept = id && cssOfId(id);
  if (kept) yield kept + below;
  let classes = '';
  for (const name of facts.dom.classList) {
    classes += `.${CSS.escape(name)}`;
    yield classes + below;
    if (!kept && safe(facts.dom.parentNode ?? document).querySelectorAll(classes).length === 1) kept = classes;
  }
  const place = cssOfPlace(facts);
  yield place + below;
  const path = (kept || place) + below;
  return facts.parent && height < MOST_LEVELS ? yield* pathsFrom(facts.parent, ` > ${path}`, height + 1) : path;
}

/**
 * @param {Facts} target
 * @returns {string} A selector.
 */
export function pathTo(target) {
  const paths = pathsFrom(target, '', 1);
  for (;;) {
    const { value: path, done } = paths.next();
    try {
      // Most paths fail at their first match, which the browser finds without listing the rest.
      if (!done && !pageHasShadowRoots() && safe(document).querySelector(path) !== target.element) continue;
      const matches = queryAll(path);
      const position = matches.indexOf(target.element);
      if (done || position === 0) return matches.length === 1 ? path : `${path} >> nth=${position}`;
    } catch {
      // CSS cannot spell every tag or id.
      if (done) return path;
    }
  }
}
