// An element as a person would name it, such as `button "Delete order 17"`.
import { factsOf } from '../dom/facts.js';
import { deepestAt, safe } from '../dom/safe.js';
import { tidy } from '../strings.js';
import { nameOf } from './name.js';
import { roleOf } from './roles.js';

/** The fleet shortens a label once it has hidden the secrets in it. */
const LONGEST_LABEL_WORDS = 2000;
const LONGEST_ROW_WORDS = 120;
const LABELLED_CONTROLS =
  'a[href], button, summary, [role=button], [role=link], [role=menuitem], [role=tab], [role=option]';
const LABELLING_ROWS = 'tr, li, [role=row], [role=listitem]';

/** @param {Element} element What may have been typed is left out. */
function shownWordsIn(element) {
  const dom = safe(element);
  const mayHoldInput = dom.matches(':read-write, select, body') || !!dom.querySelector(':read-write:not(input)');
  return mayHoldInput || (dom.textContent ?? '').length > 10 * LONGEST_LABEL_WORDS
    ? ''
    : tidy(Reflect.get(dom, 'innerText') ?? '');
}

/**
 * A control in a row is named with the row's words, since each row may have one like it.
 * @param {Element} element
 */
export function spokenLabel(element) {
  const facts = factsOf(safe(element).closest(LABELLED_CONTROLS) ?? element);
  const words = (nameOf(facts, false) || shownWordsIn(facts.element)).slice(0, LONGEST_LABEL_WORDS);
  const row = facts.parent?.dom.closest(LABELLING_ROWS);
  const around = row ? shownWordsIn(row) : '';
  const place = around && around !== words && around.length <= LONGEST_ROW_WORDS ? `in "${around}"` : '';
  const role = roleOf(facts);
  const kind = role && role !== 'generic' ? role : facts.tag;
  return [kind, words && `"${words}"`, place].filter(Boolean).join(' ').toWellFormed();
}

/** @param {{ point?: [number, number] | null }} aim The element at a point, or else the one with the focus. */
export function labelOfAim({ point }) {
  const element = deepestAt(point);
  return element && safe(element).localName !== 'body' ? spokenLabel(element) : null;
}
