// Finds an option of a combobox or a list box, whose list may be anywhere in the document, with or without roles.
import { isShrunk, standInFor } from '../inspect/actions/stand-in.js';
import { nameOf } from '../inspect/aria/name.js';
import { factsOf, survey } from '../inspect/dom/facts.js';
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { referredBy, selectAll } from '../inspect/dom/search.js';
import { isVisible } from '../inspect/dom/visibility.js';
import { tidy } from '../inspect/strings.js';
import { readPage } from './follow/page.js';
import { selected } from './inspector.js';
import { encloses, linesWithin, shownLayers } from './layers.js';
import { paneOf } from './panes.js';
import { Line, handleOf, wordsOf } from './read/line.js';
import { LISTENS, listensFor, probe } from './read/probe.js';
import { edgesOf } from './screen.js';
import { SCREEN_SHARE, pageScroller, scrollerAround } from './scrolling.js';

/** @typedef {{ element: Element, name: string, text: string, isChosen: boolean }} DrawnOption */

const OPTION_CSS = '[role=option], [role=menuitem], [role=menuitemradio], [role=menuitemcheckbox], [role=treeitem]';
const MOST_OPTIONS_NAMED = 30;
/** A list hangs at most this many pixels under or over its control. */
const WIDEST_GAP = 40;

/** @type {Element | null} The control is held, since an open list may hide it from its selector. */
let choosingFrom = null;
/** @type {WeakSet<Element>} The options that showed before the list was opened, and so are another list's. */
let strangers = new WeakSet();
/** @type {Set<string> | null} For a control with no role, the texts that the page had before the list was opened. */
let earlierTexts = null;

/** @param {Document | Element} scope */
function optionsShownIn(scope) {
  // A virtual list may keep a few options with roles for screen readers, and draw others.
  return selectAll(scope, OPTION_CSS).filter(option => isVisible(factsOf(option)) && !isShrunk(option));
}

function control() {
  if (!choosingFrom) throw new Error('The page was left before the option was chosen.');
  return choosingFrom;
}

function controlledLists() {
  const facts = factsOf(control());
  return [...referredBy(facts, 'aria-controls'), ...referredBy(facts, 'aria-owns')].map(list => list.element);
}

/** @returns {DrawnOption[]} */
function optionsWithRoles() {
  const own = [control(), ...controlledLists()].flatMap(optionsShownIn);
  return (own.length ? own : optionsShownIn(document).filter(option => !strangers.has(option))).map(element => ({
    element,
    name: nameOf(factsOf(element), true),
    text: tidy(safe(element).textContent ?? ''),
    isChosen: safe(element).matches('[aria-selected=true], [aria-checked=true]'),
  }));
}

/**
 * @param {Line} line
 * @returns {Line[]}
 */
function leavesOf(line) {
  if (line.children.length) return line.children.flatMap(leavesOf);
  const [only] = line.pieces;
  return !line.ref && line.pieces.length === 1 && only instanceof Line ? [only] : [line];
}

/**
 * The lines of the layer that hangs at the control, or else those that opening the control has added.
 * @returns {DrawnOption[]}
 */
function optionsWithoutRoles() {
  const top = readPage();
  if (!top) return [];
  const own = edgesOf(standInFor(control()) ?? control());
  const lists = survey(controlledLists);
  const layer = shownLayers().find(it => {
    if (encloses(it, control())) return false;
    const box = edgesOf(it);
    const isNear = [box.top - own.bottom, own.top - box.bottom].some(gap => gap > -8 && gap < WIDEST_GAP);
    return (
      lists.some(list => encloses(it, list)) ||
      (isNear && box.left < own.right && box.right > own.left && linesWithin(top, it).length > 0)
    );
  });
  const known = earlierTexts;
  const lines = layer
    ? linesWithin(top, layer).flatMap(leavesOf)
    : known
      ? leavesOf(top).filter(line => !known.has(line.key + wordsOf(line)))
      : [];
  return lines
    .filter(line => line.element !== control() && !/box$/.test(line.role) && wordsOf(line))
    .map(line => ({
      element: line.element,
      name: line.name || wordsOf(line),
      text: wordsOf(line),
      isChosen:
        safe(line.element).matches('[aria-selected=true]') ||
        line.marks.some(({ name, isGuess }) => !isGuess && (name === 'selected' || name === 'checked')),
    }));
}

/** @param {boolean} isOpen True if the control has been clicked. */
function optionsShown(isOpen) {
  const options = survey(optionsWithRoles);
  return options.length || !(isOpen || safe(control()).matches('[aria-expanded=true]'))
    ? options
    : optionsWithoutRoles();
}

/**
 * True for an element with no role of a list that a click may well open one from. A link or a button does something else.
 * @param {Element} element
 */
function mayOpenList(element) {
  const dom = safe(element);
  if (dom.matches('[aria-expanded], input[type=text][readonly], input:not([type])[readonly]')) return true;
  if (dom.closest('a[href], button, input, textarea, label, [role=button], [role=link]')) return false;
  probe(element);
  return getComputedStyle(element).cursor === 'pointer' || listensFor(element, LISTENS.press);
}

/**
 * What kind of control the element is, before anything is chosen from it.
 * @param {{ selector: string }} request
 */
export function beginChoice({ selector }) {
  const element = (choosingFrom = selected(selector));
  const dom = safe(element);
  if (element instanceof HTMLSelectElement || dom.closest('label')?.control instanceof HTMLSelectElement)
    return { kind: 'native' };
  const isAria =
    dom.closest('[role=combobox], [role=listbox], [aria-haspopup]') || dom.querySelector('[role=combobox]');
  if (!isAria && element instanceof HTMLInputElement && element.list) return { kind: 'suggesting' };
  if (!isAria && !mayOpenList(element)) return { kind: 'native' };
  const isOpen = dom.getAttribute('aria-expanded') === 'true';
  strangers = new WeakSet(isOpen ? [] : survey(() => optionsShownIn(document)));
  const top = !isAria && readPage();
  earlierTexts = top ? new Set(leavesOf(top).map(line => line.key + wordsOf(line))) : null;
  return { kind: element instanceof HTMLInputElement && !element.readOnly ? 'editable' : 'closed' };
}

/**
 * The option of that name, or else what the list has. With `scrolls`, a list that lacks it is moved on by a screen.
 * @param {{ value: string, isOpen: boolean, scrolls?: 'top' | 'on' | null }} request
 */
export async function seekOption({ value, isOpen, scrolls }) {
  const options = optionsShown(isOpen);
  const wanted = tidy(value);
  const match =
    options.find(({ name, text }) => name === wanted || text === wanted) ??
    options.find(({ element }) => ['data-value', 'value'].some(name => safe(element).getAttribute(name) === value)) ??
    options.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  const names = options.slice(0, MOST_OPTIONS_NAMED).map(({ name }) => name.toWellFormed());
  const around = options.length ? lineage(options[0].element, flatParent) : [];
  const isMultiple = around.some(it => safe(it).getAttribute('aria-multiselectable') === 'true');
  // Clicking an option that is chosen would take it out of a list of several.
  if (match)
    return {
      ref: handleOf(match.element).ref,
      isChosen: match.isChosen && (isMultiple || !safe(match.element).matches(OPTION_CSS)),
      names,
    };
  if (scrolls && around.length) probe(around[Math.min(5, around.length - 1)]);
  const scroller = scrolls && options.length ? scrollerAround(options[0].element) : pageScroller();
  if (scroller === pageScroller() || (scroller !== control() && encloses(scroller, control()))) return { names };
  const pane = paneOf(scroller);
  const before = pane.scrollTop;
  await pane.scrollTo({ top: scrolls === 'top' ? 0 : before + pane.clientHeight * SCREEN_SHARE, behavior: 'instant' });
  return { names, hasScrolled: scrolls === 'top' || pane.scrollTop !== before };
}

/** True if the list still covers the page, as one that takes several options does after a choice. */
export function isListOpen() {
  if (!choosingFrom || safe(choosingFrom).matches('[role=listbox]')) return false;
  return (
    safe(choosingFrom).matches('[aria-expanded=true]') ||
    survey(optionsWithRoles).some(({ element }) => safe(element).closest('[aria-multiselectable=true]'))
  );
}
