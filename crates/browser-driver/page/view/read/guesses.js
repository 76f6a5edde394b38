// States that no attribute gives, read from an element's classes and from how it differs from its siblings.
// A state is certain if a word and the look agree on it. With only one of them it is marked as a guess.
import { factsOf, oncePerSurvey } from '../../inspect/dom/facts.js';
import { safe } from '../../inspect/dom/safe.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Mark } from './line.js' */

const STATE_OF_WORD = new Map(
  Object.entries({
    active: 'selected',
    current: 'selected',
    selected: 'selected',
    checked: 'checked',
    on: 'checked',
    disabled: 'disabled',
  }),
);
/** The last word of a class. A utility class with a variant, such as `hover:active`, is no state. */
const STATE_CLASS =
  /(?:^|\s)(?:[\w-]*(?:(?<!\b(?:no|not|non|has|can))[-_]|[a-z](?=[A-Z])))?([Aa]ctive|[Cc]urrent|[Ss]elected|[Cc]hecked|[Dd]isabled|on)(?:_+\w+)?(?=\s|$)/g;
const STATE_ATTRIBUTES = ['active', 'selected', 'checked', 'disabled'];
const ARIA_STATES_CSS =
  '[aria-selected], [aria-checked], [aria-pressed], [aria-current], [aria-expanded], input, select, textarea';
const LOOK_PROPERTIES = /** @type {const} */ ([
  'color',
  'backgroundColor',
  'fontWeight',
  'borderBottomColor',
  'borderLeftColor',
  'boxShadow',
  'opacity',
]);
/** How many wrappers around a control, and how many elements in it, may carry its state. */
const MOST_WRAPPERS = 2;
const MOST_PARTS = 5;
/** Tabs and pagers have this many items. */
const GROUP_SIZES = { least: 3, most: 15 };

/** @type {WeakMap<Element, Element | null>} For each group, the item that stood out when the group was last on the screen. */
const lastOddItems = new WeakMap();

/** @param {Facts} facts */
function wordsOfState(facts) {
  if (facts.bare) return [];
  const words = Array.from((facts.attribute('class') ?? '').matchAll(STATE_CLASS), ([, word]) => word.toLowerCase());
  words.push(facts.attribute('data-state') ?? '');
  words.push(...STATE_ATTRIBUTES.filter(word => /^(|true)$/.test(facts.attribute(`data-${word}`) ?? 'false')));
  return words.filter(word => STATE_OF_WORD.has(word));
}

/** @param {Facts} facts */
function statesNamedBy(facts) {
  return wordsOfState(facts).flatMap(word => STATE_OF_WORD.get(word) ?? []);
}

/**
 * The control, and the wrappers that hold nothing else.
 * @param {Facts} facts
 */
function withWrappers(facts) {
  const chain = [facts];
  for (let at = facts.parent; at?.dom.childElementCount === 1 && chain.length <= MOST_WRAPPERS; at = at.parent)
    chain.push(at);
  return chain;
}

/**
 * The colours and weights of an item, as one text.
 * @param {Element} item
 */
function lookOf(item) {
  const inner = safe(item).firstElementChild ? [...safe(item).querySelectorAll('*')].slice(0, MOST_PARTS) : [];
  const styles = [item, ...inner].map(element => factsOf(element).style);
  return LOOK_PROPERTIES.map(name => [...new Set(styles.map(style => style[name]))]).join(';');
}

/**
 * True if the item looks different from a neighbour that does not name the state.
 * @param {Element} item
 * @param {string} state
 */
function standsOut(item, state) {
  const { previousElementSibling, nextElementSibling, localName } = safe(item);
  return [previousElementSibling, nextElementSibling].some(
    other =>
      other &&
      safe(other).localName === localName &&
      !statesNamedBy(factsOf(other)).includes(state) &&
      lookOf(other) !== lookOf(item),
  );
}

/**
 * The one item of a row of tabs or the like that looks different from all others, which look the same.
 * @param {Element} group
 * @param {boolean} mustTouch Buttons that stand apart are a choice of actions, of which one may well be highlighted.
 */
function oddItemIn(group, mustTouch) {
  const dom = safe(group);
  const { top, bottom } = dom.getBoundingClientRect();
  const last = lastOddItems.get(group) ?? null;
  if (bottom < 0 || top > innerHeight) return last;
  const items = [...dom.children];
  const isUniform = items.every(
    item => safe(item).localName === safe(items[0]).localName && safe(item).checkVisibility(),
  );
  const isSaid = () => dom.querySelector(ARIA_STATES_CSS) || items.some(item => statesNamedBy(factsOf(item)).length);
  const [first, second] = items.map(item => safe(item).getBoundingClientRect());
  if (!isUniform || isSaid() || (mustTouch && Math.abs(second.left - first.right) > 2)) return null;
  const looks = items.map(lookOf);
  const odd =
    new Set(looks).size === 2 ? items.filter((_, at) => looks.indexOf(looks[at]) === looks.lastIndexOf(looks[at])) : [];
  // The pointer may be what makes an item differ, unless the group is known to have a selection.
  const found = odd.length === 1 && (last || !safe(odd[0]).matches(':hover, :focus-within')) ? odd[0] : null;
  if (found || new Set(looks).size < 3) lastOddItems.set(group, found);
  return lastOddItems.get(group) ?? null;
}

/** @param {Facts} facts */
function looksDisabled({ style, parent }) {
  if (style.cursor === 'not-allowed' || (style.pointerEvents === 'none' && Number(style.opacity) < 0.7)) return true;
  // A group of buttons is dimmed as a whole.
  return [parent, parent?.parent].some(
    group => !!group && statesNamedBy(group).includes('disabled') && Number(group.style.opacity) < 1,
  );
}

/**
 * The states of a control, a row or a list item that `marks` lacks.
 * @param {Facts} facts
 * @param {Mark[]} marks
 * @param {boolean} isControl
 * @returns {Mark[]}
 */
export function guessedMarks(facts, marks, isControl) {
  const chain = isControl ? withWrappers(facts) : [facts];
  const item = chain[chain.length - 1];
  const isSaid = () =>
    marks.some(({ name }) => /checked|current|pressed|selected/.test(name)) || facts.dom.matches(ARIA_STATES_CSS);
  const states = new Set(chain.flatMap(statesNamedBy));
  /** @type {Mark[]} */
  const guessed = [];
  if (!marks.some(({ name }) => name === 'disabled')) {
    const looksIt = isControl && looksDisabled(facts);
    if (looksIt || states.has('disabled'))
      guessed.push({ name: 'disabled', isGuess: !looksIt && !standsOut(item.element, 'disabled') });
  }
  const name = ['checked', 'selected'].find(state => states.has(state));
  // In a list of options, `active` says only where the arrow keys are.
  const isVague = () =>
    !facts.dom.matches('a, button, li, [role]') && chain.flatMap(wordsOfState).every(word => word === 'active');
  if (name) return isSaid() ? guessed : [...guessed, { name, isGuess: isVague() || !standsOut(item.element, name) }];

  const group = isControl && !guessed.length && !/^t[dh]$/.test(item.tag) ? item.parent : null;
  const size = group?.dom.childElementCount ?? 0;
  if (!group || size < GROUP_SIZES.least || size > GROUP_SIZES.most || group.display === 'inline') return guessed;
  const { odd } = oncePerSurvey(group, () => ({ odd: oddItemIn(group.element, facts.tag === 'button') }));
  return odd === item.element && !isSaid() ? [{ name: 'selected', isGuess: true }] : guessed;
}

/**
 * True for a plain text that a class and its look pick out among its like, as the current step of a form.
 * @param {Facts} facts
 */
export function isHighlighted(facts) {
  if (!statesNamedBy(facts).includes('selected')) return false;
  const { previousElementSibling, nextElementSibling, classList } = facts.dom;
  const hasLike = [previousElementSibling, nextElementSibling].some(
    other => other && safe(other).classList[0] === classList[0],
  );
  return hasLike && standsOut(facts.element, 'selected');
}
