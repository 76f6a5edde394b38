// What an agent can use: which elements get a ref, and the line of each.
import { traceName } from '../../inspect/aria/name.js';
import { roleOf } from '../../inspect/aria/roles.js';
import { factsOf } from '../../inspect/dom/facts.js';
import { safe } from '../../inspect/dom/safe.js';
import { tidy, wordSet } from '../../inspect/strings.js';
import { editorText, isPartlyDrawn, selectionIn } from './editors.js';
import { fitOneLine, isJoinable, joinLines, soleTextOf } from './flow.js';
import { withoutGlyphs } from './formatting.js';
import { guessedMarks } from './guesses.js';
import { hintFor, motionOf } from './hints.js';
import { Line, allWordsOf, handleOf, holdsControl } from './line.js';
import { LISTENS, listensFor } from './probe.js';
import { CELL_ROLES } from './tables.js';
import { describeField, isFormField, marksOf, rangeOf, setValue, standingOf } from './values.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */

export const CONTROL_ROLES =
  wordSet(`button checkbox combobox link menuitem menuitemcheckbox menuitemradio option radio searchbox
  slider spinbutton summary switch tab textbox treeitem`);
/** Within a widget, the arrow keys move the focus among these, so that most have a `tabindex` of -1. */
const ROVING_ROLES = wordSet('columnheader gridcell listitem row rowheader');
/** A longer name is a card's whole text, which reads better as lines. */
const LONGEST_CONTROL_NAME = 160;
/** An element with a listener and more lines than this only hears for its children, unless it is an item. */
const MOST_LISTENING_LINES = 3;
const LISTENING_ROLES = wordSet('article listitem row');

/** @param {Facts} facts */
export function accessibleName(facts) {
  return tidy(withoutGlyphs(traceName(facts).text));
}

/**
 * True for a control that has nothing but its ref, as one shape of a drawing has.
 * @param {Line} line
 */
export function isBareShape({ role, ref, name, pieces, children, element }) {
  return element instanceof SVGElement && role === 'generic' && !!ref && !name && !pieces.length && !children.length;
}

/**
 * Whether an element's listener makes the element itself something to press.
 * @param {Facts} facts
 * @param {string} role
 * @param {Line[]} lines
 */
function isPressed({ element, dom }, role, lines) {
  if (!listensFor(element, LISTENS.press) || dom.closest('a[href], button, label, [role=button], :read-write'))
    return false;
  if (LISTENING_ROLES.has(role)) return true;
  // A widget's label listens only to give the widget the focus.
  if (dom.id && safe(dom.parentElement ?? element).querySelector(`[aria-labelledby~="${CSS.escape(dom.id)}"]`))
    return false;
  if (lines.length)
    return lines.length <= MOST_LISTENING_LINES && fitOneLine(lines, LONGEST_CONTROL_NAME) && !lines.some(holdsControl);
  const { width, height } = dom.getBoundingClientRect();
  return !dom.closest('[aria-hidden=true]') && width * height < (innerWidth * innerHeight) / 2;
}

/**
 * True for what a widget draws around a field, or in place of it. The field's own ref does the same.
 * @param {Facts} facts
 * @param {Line[]} lines
 */
function drawsField({ dom, element, parent }, lines) {
  if (dom.matches('[role], [tabindex], [onclick], [draggable]')) return false;
  const controls = lines.filter(holdsControl);
  if (controls.length) return controls.length === 1 && lines.length < 4 && !!dom.querySelector('input[role=combobox]');
  if (listensFor(element, LISTENS.press)) return false;
  return (
    !!dom.closest('label')?.control ||
    (!lines.length && !!parent?.dom.querySelector(':scope > input:is([type=checkbox], [type=radio])'))
  );
}

/**
 * Whether the page takes input on an element whose role does not say so.
 * @param {Facts} facts
 * @param {string} role
 * @param {Line[]} lines
 * @param {boolean} startsPointer
 */
export function takesInput(facts, role, lines, startsPointer) {
  const isWrapper = lines.length > 0 && lines.every(line => line.ref || (!allWordsOf(line) && holdsControl(line)));
  if (facts.tag === 'label' && /** @type {HTMLLabelElement} */ (facts.element).control) return false;
  if (drawsField(facts, lines)) return false;
  if (listensFor(facts.element, LISTENS.drop) && role !== 'main') return true;
  if (!isWrapper && isPressed(facts, role, lines)) return true;
  if (startsPointer || facts.has('onclick') || facts.has('ondblclick') || facts.attribute('draggable') === 'true')
    return !isWrapper || lines.length > 1;
  if (!facts.has('tabindex') || isWrapper) return false;
  if (!lines.length) return role === 'gridcell' || facts.has('aria-label') || facts.has('title');
  const isPlain = role === 'generic' || Number(facts.attribute('tabindex')) >= 0;
  return ROVING_ROLES.has(role) || (isPlain && fitOneLine(lines, LONGEST_CONTROL_NAME) && !lines.some(holdsControl));
}

/**
 * The box that a label stands for, where the page draws one of its own in place of the browser's.
 * @param {Facts} facts
 */
export function hiddenBoxOf({ element }) {
  const control = element instanceof HTMLLabelElement ? element.control : null;
  const box = control && /^(checkbox|radio)$/.test(control.getAttribute('type') ?? '') ? factsOf(control) : null;
  return box && !box.painted ? box : null;
}

/** @param {Line} line */
function splitAtControls({ element, pieces }) {
  return pieces.flatMap((piece, index) => {
    if (typeof piece !== 'string') return piece ?? [];
    return piece.trim() ? Object.assign(new Line(element, 'text', index + 1), { pieces: [piece.trim()] }) : [];
  });
}

/**
 * Gives a control what is inside it, as far as its name does not say that already.
 * @param {Line} line
 * @param {Line[]} lines
 */
function takeContent(line, lines) {
  if (line.name.length > LONGEST_CONTROL_NAME && lines.length) line.name = '';
  const spoken = line.name.replaceAll(' ', '').toLowerCase();
  const isTold = (/** @type {string} */ text) =>
    spoken.includes([...new Set(text.toLowerCase().split(/[ ·]+/))].join('')) ||
    spoken.includes(text.replace(/[ ·]/g, '').toLowerCase());
  const untold = lines
    .filter(inner => inner.role === 'heading' || holdsControl(inner) || !isTold(allWordsOf(inner)))
    .map(inner => {
      const texts = inner.role === 'text' && !holdsControl(inner) ? allWordsOf(inner).split(' · ') : [];
      return texts.some(isTold)
        ? Object.assign(new Line(inner.element, 'text'), inner, {
            pieces: [texts.filter(text => !isTold(text)).join(' · ')],
          })
        : inner;
    });
  if (
    untold.every(isJoinable) &&
    !untold.some(holdsControl) &&
    (untold.length < 2 || fitOneLine(untold, LONGEST_CONTROL_NAME))
  ) {
    line.pieces = joinLines(untold);
  } else {
    line.adopt(untold);
    line.isAtom = false;
  }
}

/**
 * @param {Facts} facts
 * @param {string} role
 * @param {Line[]} lines What is inside it.
 */
export function controlLine(facts, role, lines) {
  const { element } = facts;
  const box = hiddenBoxOf(facts);
  const line = new Line(element, box ? roleOf(box) : role);
  line.isAtom = true;
  line.handle = handleOf(element);
  line.marks = marksOf(box ?? facts, line.role);
  if (!box && !isFormField(element)) line.marks.push(...guessedMarks(facts, line.marks, true));
  line.name = accessibleName(facts) || tidy(facts.attribute('aria-label') ?? '');
  // A cell's name would repeat those of its buttons.
  if (CELL_ROLES.has(role) && lines.some(holdsControl)) {
    lines = lines.flatMap(inner => (inner.role === 'text' ? splitAtControls(inner) : [inner]));
    line.name = lines.map(soleTextOf).filter(Boolean).join(' ');
  }
  if (role === 'summary' && facts.dom.matches('details[open] > *')) line.marks.push({ name: 'expanded' });
  if (role === 'link') line.url = facts.attribute('href')?.replace(/^(data:[^,]*,)[^]*/, '$1…') ?? '';

  if (isFormField(element)) {
    describeField(line, element);
  } else if (facts.has('contenteditable') && element instanceof HTMLElement && !lines.some(holdsControl)) {
    setValue(line, role === 'spinbutton' ? standingOf(facts) : editorText(facts, lines));
    line.note = selectionIn(facts) || (isPartlyDrawn(facts) ? 'only a part of its text is drawn' : '');
  } else if (role === 'slider' || role === 'spinbutton') {
    takeContent(line, lines);
    const standing = standingOf(facts);
    if (!line.pieces.length) setValue(line, standing);
    else if (standing && line.pieces[0] !== standing) line.pieces = [standing, ' · ', ...line.pieces];
    line.note = rangeOf(facts);
  } else {
    // The shapes of a group stand for the group, apart from small ones such as ports.
    const shapes = lines.filter(isBareShape);
    const areaOf = (/** @type {Element} */ it) =>
      safe(it).getBoundingClientRect().width * safe(it).getBoundingClientRect().height;
    const ports = shapes.filter(shape => areaOf(shape.element) < areaOf(element) / 3);
    if (shapes.length) lines = lines.filter(inner => !shapes.includes(inner));
    const isNamedByText =
      !line.name &&
      role !== 'combobox' &&
      role !== 'textbox' &&
      fitOneLine(lines, LONGEST_CONTROL_NAME) &&
      !lines.some(holdsControl);
    if (isNamedByText)
      line.name =
        lines.map(inner => soleTextOf(inner) ?? allWordsOf(inner)).join(' ') || tidy(facts.attribute('title') ?? '');
    takeContent(line, [...lines, ...ports]);
    const isBlank = !line.name && !line.pieces.length && !line.children.length;
    line.note = isBlank
      ? hintFor(facts)
      : role === 'textbox'
        ? selectionIn(facts)
        : role === 'link'
          ? ''
          : motionOf(facts);
  }
  return line;
}
