// Finds an option of an ARIA combobox or list box, whose list may be anywhere in the document.
import { factsOf, survey } from '../inspect/dom/facts.js';
import { nameOf } from '../inspect/aria/name.js';
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { referredBy, selectAll } from '../inspect/dom/search.js';
import { isVisible } from '../inspect/dom/visibility.js';
import { tidy } from '../inspect/strings.js';
import { selected } from './inspector.js';
import { refFor } from './read/controls.js';
import { SCREEN_SHARE, pageScroller, scrollerAround } from './scrolling.js';

const OPTION_CSS = '[role=option], [role=menuitem], [role=menuitemradio], [role=menuitemcheckbox], [role=treeitem]';
const MOST_OPTIONS_NAMED = 30;

/** @type {Element | null} The control is held, since an open list may hide it from its selector. */
let choosingFrom = null;
/** @type {WeakSet<Element>} The options that showed before the list was opened, and so are another list's. */
let strangers = new WeakSet();

/** @param {Document | Element} scope */
function optionsShownIn(scope) {
  return selectAll(scope, OPTION_CSS).filter(option => isVisible(factsOf(option)));
}

function optionsShown() {
  if (!choosingFrom) throw new Error('The page was left before the option was chosen.');
  const facts = factsOf(choosingFrom);
  const lists = [facts, ...referredBy(facts, 'aria-controls'), ...referredBy(facts, 'aria-owns')];
  const own = lists.flatMap(list => optionsShownIn(list.element));
  return own.length ? own : optionsShownIn(document).filter(option => !strangers.has(option));
}

/**
 * What kind of control the element is, before anything is chosen from it.
 * @param {{ selector: string }} request
 */
export function beginChoice({ selector }) {
  const control = (choosingFrom = selected(selector));
  const dom = safe(control);
  if (control instanceof HTMLSelectElement || dom.closest('label')?.control instanceof HTMLSelectElement)
    return { kind: 'native' };
  const isAria =
    dom.closest('[role=combobox], [role=listbox], [aria-haspopup]') || dom.querySelector('[role=combobox]');
  if (!isAria) return { kind: control instanceof HTMLInputElement && control.list ? 'suggesting' : 'native' };
  const isOpen = dom.getAttribute('aria-expanded') === 'true';
  strangers = new WeakSet(isOpen ? [] : survey(() => optionsShownIn(document)));
  return { kind: control instanceof HTMLInputElement && !control.readOnly ? 'editable' : 'closed' };
}

/**
 * The option of that name, or else what the list has. With `scrolls`, a list that lacks it is moved on by a screen.
 * @param {{ value: string, scrolls?: 'top' | 'on' | null }} request
 */
export function seekOption({ value, scrolls }) {
  return survey(() => {
    const options = optionsShown().map(element => ({
      element,
      name: nameOf(factsOf(element), true),
      text: tidy(safe(element).textContent ?? ''),
    }));
    const wanted = tidy(value);
    const match =
      options.find(({ name, text }) => name === wanted || text === wanted) ??
      options.find(({ element }) => ['data-value', 'value'].some(name => safe(element).getAttribute(name) === value)) ??
      options.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
    const names = options.slice(0, MOST_OPTIONS_NAMED).map(({ name }) => name.toWellFormed());
    const isMultiple = options.some(({ element }) =>
      lineage(element, flatParent).some(around => safe(around).getAttribute('aria-multiselectable') === 'true'),
    );
    if (match)
      return {
        ref: refFor(match.element),
        isChosen: isMultiple && safe(match.element).matches('[aria-selected=true], [aria-checked=true]'),
        isMultiple,
        names,
      };
    const scroller = scrolls && options.length ? scrollerAround(options[0].element) : pageScroller();
    if (scroller === pageScroller()) return { names };
    const dom = safe(scroller);
    const before = dom.scrollTop;
    dom.scrollTo({ top: scrolls === 'top' ? 0 : before + dom.clientHeight * SCREEN_SHARE, behavior: 'instant' });
    return { names, hasScrolled: scrolls === 'top' || dom.scrollTop !== before };
  });
}

export function isListOpen() {
  return !!choosingFrom && !safe(choosingFrom).matches('[role=listbox]') && survey(optionsShown).length > 0;
}
