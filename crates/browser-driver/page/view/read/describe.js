// What one element adds to a view, given what its children add.
import { isShrunk } from '../../inspect/actions/stand-in.js';
import { isPresentational, roleOf } from '../../inspect/aria/roles.js';
import { factsOf } from '../../inspect/dom/facts.js';
import { safe } from '../../inspect/dom/safe.js';
import { isHidden, isVisible, saysAriaHidden } from '../../inspect/dom/visibility.js';
import { tidy, wordSet } from '../../inspect/strings.js';
import { scrollsByItself } from '../panes.js';
import { CONTROL_ROLES, accessibleName, controlLine, hiddenBoxOf, isBareShape, takesInput } from './controls.js';
import { areaLines, isDrawing } from './drawings.js';
import { isGutter } from './editors.js';
import { BOX_EDGE, fitOneLine, isJoinable, joinLines, linesOf, soleTextOf } from './flow.js';
import { guessedMarks, isHighlighted } from './guesses.js';
import { iconIn, motionOf } from './hints.js';
import { Line, NONE, allWordsOf, handleOf, holdsControl } from './line.js';
import { LISTENS, listensFor } from './probe.js';
import { CELL_ROLES, TABLE_ROLES, alignRows, fillRow, joinPinnedRows, partlyDrawn } from './tables.js';
import { isFormField, marksOf, optionsLine, rangeOf, setValue, standingOf } from './values.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */
/** @import { Item, Piece } from './line.js' */

/** Roles that are only markup, and roles that say nothing unless they have a name. */
const MARKUP_ROLES = wordSet(
  'generic code deletion document emphasis insertion mark math rowgroup separator strong subscript superscript time',
);
const ROLES_THAT_NEED_A_NAME = wordSet('application figure form group img region tabpanel toolbar');
export const POPUP_ROLES = wordSet('alertdialog dialog listbox menu');
const SELF_NAMING_TAGS = wordSet('fieldset figure img svg table');
const NAMING_ATTRIBUTES = ['aria-label', 'aria-labelledby', 'title'];
const MOST_COMPARED = 50;
/** What only a screenshot shows. */
const PICTURE_TAGS = wordSet('canvas embed object video');
const NEEDS_SCREENSHOT = 'only a screenshot shows it';
const WIDEST_RULER = 150;
const LONGEST_JOINED_LINE = 240;
const MOST_JOINED_CONTROLS = 4;
/** The levels of lines stay within what a JSON parser takes. Further ones stand beside their parent. */
const MOST_LEVELS = 48;

/**
 * The role that a view gives the element.
 * @param {Facts} facts
 */
export function viewRole(facts) {
  const { tag } = facts;
  if (tag === 'iframe' || tag === 'frame') return 'iframe';
  const role = roleOf(facts);
  if (role && role !== 'generic' && !isPresentational(role)) return role;
  if (tag === 'summary' || tag === 'audio' || PICTURE_TAGS.has(tag)) return tag;
  const isEditor = facts.has('contenteditable') && facts.attribute('contenteditable') !== 'false';
  return isEditor ? 'textbox' : 'generic';
}

/** @param {Facts} facts */
function isPane(facts) {
  const { display, tag } = facts;
  if (
    display.startsWith('table-') ||
    tag === 'pre' ||
    facts.style.overflow === 'visible' ||
    !scrollsByItself(facts.element)
  )
    return false;
  // A body's overflow is the viewport's, unless the root has one of its own.
  return tag !== 'body' || getComputedStyle(safe(document).documentElement).overflow !== 'visible';
}

/**
 * The name that its markup gives an element, unless its own text says that already.
 * @param {Facts} facts
 * @param {string} role
 * @param {Item[]} items
 */
function nameIfAny(facts, role, items) {
  const mayHave = SELF_NAMING_TAGS.has(facts.tag) || (!facts.bare && NAMING_ATTRIBUTES.some(name => facts.has(name)));
  const name = mayHave ? accessibleName(facts) || tidy(facts.attribute('aria-label') ?? '') : '';
  const isOfItsText = MARKUP_ROLES.has(role) || CELL_ROLES.has(role) || role === 'row' || role === 'listitem';
  if (!name || !isOfItsText || items.length > MOST_COMPARED) return name;
  const text = items
    .flat()
    .slice(0, MOST_COMPARED)
    .map(item => (typeof item === 'string' ? item : allWordsOf(item)))
    .join('');
  return text.replace(/[\s·]/g, '').includes(name.replaceAll(' ', '')) ? '' : name;
}

/**
 * Whether the children stand side by side, as the cells of a row do.
 * @param {Facts} facts
 */
function runsAcross({ display, style }) {
  if (display.endsWith('flex')) return style.flexDirection.startsWith('row');
  return display === 'table-row' || (display.endsWith('grid') && style.gridTemplateColumns.includes(' '));
}

/**
 * @param {Piece} piece
 * @returns {Line[]}
 */
function controlsIn(piece) {
  if (!(piece instanceof Line)) return NONE;
  return piece.ref ? [piece] : [...piece.pieces, ...piece.children].flatMap(controlsIn);
}

/** @param {string} text */
const lettersOf = text => text.replace(/[^\p{L}\p{N}]/gu, '');

/**
 * Whether all of a piece's text, apart from its controls, is among these letters.
 * @param {string} letters
 * @param {Piece} piece
 * @returns {boolean}
 */
function isSaidIn(letters, piece) {
  if (!(piece instanceof Line)) return (piece ?? '').split(/[·()]/).every(text => letters.includes(lettersOf(text)));
  return !!piece.ref || [piece.name, ...piece.pieces, ...piece.children].every(inner => isSaidIn(letters, inner));
}

/**
 * @param {Facts} facts
 * @param {Line} line
 * @returns {Item[]}
 */
function placed(facts, line) {
  if (line.height > MOST_LEVELS) {
    const { children } = line;
    return [[Object.assign(line, { children: NONE, height: 0 }), ...children]];
  }
  if (!line.isAtom || !facts.display.startsWith('inline')) return [[line]];
  return facts.display === 'inline' ? [line] : [BOX_EDGE, line, BOX_EDGE];
}

/**
 * A frame, a picture or a gauge, whose children are not what it shows.
 * @param {Facts} facts
 * @param {string} role
 * @param {Line[]} lines
 */
function opaqueLine(facts, role, lines) {
  const line = new Line(facts.element, role);
  line.name =
    role === 'iframe'
      ? tidy(facts.attribute('title') ?? '')
      : accessibleName(facts) || tidy(facts.attribute('aria-label') ?? '');
  line.isNotable = role === 'iframe' || role === 'progressbar';
  line.isAtom = role !== 'iframe';
  if (role === 'progressbar' || role === 'meter') {
    setValue(line, lines.map(allWordsOf).join(' ') || standingOf(facts));
    line.note = standingOf(facts) && rangeOf(facts);
  } else {
    line.handle = handleOf(facts.element);
    if (PICTURE_TAGS.has(facts.tag)) line.note = NEEDS_SCREENSHOT;
    if (lines.length && role !== 'iframe') line.adopt(lines).isAtom = false;
  }
  return line;
}

/**
 * @param {Facts} facts
 * @param {Line[]} lines
 */
function codeLines(facts, lines) {
  const code = new Line(facts.element, 'code');
  const text = /** @type {HTMLElement} */ (facts.element).innerText.replace(/^\n+/, '').trimEnd();
  code.isPreformatted = true;
  code.pieces = [text];
  return [...(text ? [code] : []), ...lines.flatMap(controlsIn)];
}

/**
 * The line of something that holds others.
 * @param {Facts} facts
 * @param {Line} line
 * @param {Line[]} inner
 */
function fillContainer(facts, line, inner) {
  const { role } = line;
  if (role === 'heading') {
    line.name = accessibleName(facts) || inner.map(allWordsOf).join(' ');
    const spoken = lettersOf(line.name);
    line.pieces = joinLines(inner.flatMap(one => (isSaidIn(spoken, one) ? controlsIn(one) : [one])));
    return;
  }
  if (role === 'row' && fillRow(line, inner)) return;
  const unnamed = line.name
    ? inner.filter(
        one => (one.role === 'caption' && !holdsControl(one) ? allWordsOf(one) : soleTextOf(one)) !== line.name,
      )
    : inner;
  const lines = TABLE_ROLES.has(role) ? alignRows(joinPinnedRows(unnamed)) : unnamed;
  line.drawn = partlyDrawn(facts, role, lines);
  const [first] = lines;
  const isItem = role === 'listitem' || role === 'paragraph' || role === 'caption' || CELL_ROLES.has(role);
  if (lines.length === 1 && !first.isAtom && isJoinable(first)) line.pieces = first.pieces;
  else if (isItem && fitOneLine(lines, LONGEST_JOINED_LINE)) line.pieces = joinLines(lines);
  else line.adopt(lines);
  line.isNotable ||= lines.some(one => one.isNotable);
}

/**
 * What a wrapper that has no line of its own passes on.
 * @param {Facts} facts
 * @param {Line[]} lines
 * @returns {Item[]}
 */
function unwrapped(facts, lines) {
  if (
    lines.length &&
    lines.length < 4 &&
    fitOneLine(lines, LONGEST_JOINED_LINE) &&
    !lines.some(holdsControl) &&
    isHighlighted(facts)
  )
    return [
      [
        Object.assign(new Line(facts.element, 'generic'), {
          isAtom: true,
          marks: [{ name: 'selected', isGuess: true }],
          pieces: joinLines(lines),
        }),
      ],
    ];
  const isInline = facts.display.startsWith('inline');
  const joins =
    lines.length > 1 &&
    fitOneLine(lines, LONGEST_JOINED_LINE) &&
    !lines.some(line => line.isNotable) &&
    lines.flatMap(controlsIn).length <= MOST_JOINED_CONTROLS &&
    runsAcross(facts);
  if (isInline && (joins || (lines.length === 1 && isJoinable(lines[0])))) {
    const edge = viewRole(facts) === 'generic' ? BOX_EDGE : '';
    return [edge, .../** @type {Item[]} */ (joinLines(lines)), edge];
  }
  if (!joins || lines.every(line => line.isAtom)) return lines.length || !isInline ? [lines] : [BOX_EDGE];
  return [[Object.assign(new Line(facts.element, 'text'), { pieces: joinLines(lines) })]];
}

/**
 * True if neither the element nor anything in it takes up room.
 * @param {Facts} facts
 */
function hasNoSize(facts) {
  if (isVisible(facts) || getComputedStyle(facts.element, '::after').content !== 'none') return false;
  return ![...facts.dom.querySelectorAll('*')].slice(0, MOST_COMPARED).some(inner => isVisible(factsOf(inner)));
}

/**
 * True for a part of a widget that says nothing: a field that only sends its value with a form, line numbers, or a ruler.
 * @param {Facts} facts
 * @param {Line[]} lines
 */
function isFurniture(facts, lines) {
  const { element, style } = facts;
  if (facts.tag === 'canvas') return isHidden(facts) && facts.dom.getBoundingClientRect().width < WIDEST_RULER;
  if (!saysAriaHidden(facts)) return false;
  if (!isFormField(element)) return isGutter(facts, lines);
  return (
    (style.pointerEvents === 'none' && style.opacity === '0') ||
    (facts.attribute('tabindex') === '-1' && (facts.has('readonly') || isShrunk(element)))
  );
}

/**
 * True for a group of a drawing that has one label, and shapes to use.
 * @param {Facts} facts
 * @param {Item[]} items
 */
function isLabelledShape(facts, items) {
  const lines = items.length > MOST_COMPARED ? NONE : linesOf(facts, items);
  const labels = lines.filter(line => !isBareShape(line));
  return labels.length === 1 && lines.length > 1 && soleTextOf(labels[0]) !== null;
}

/**
 * @param {Facts} facts An element that is drawn.
 * @param {Item[]} items What its children add.
 * @param {boolean} startsPointer Whether a cursor that offers an action begins at this element.
 * @returns {Item[]}
 */
export function describeElement(facts, items, startsPointer) {
  const { tag, display } = facts;
  if (tag === 'br') return [NONE];
  const role = viewRole(facts);
  const flows = display === 'inline' || display === 'contents';
  const isMarkup = MARKUP_ROLES.has(role) || (role === 'term' && flows);
  const mayTakeInput =
    startsPointer ||
    listensFor(facts.element, LISTENS.press | LISTENS.drop) ||
    (!facts.bare && ['tabindex', 'onclick', 'ondblclick', 'draggable'].some(name => facts.has(name)));
  const isShape = tag === 'g' && isLabelledShape(facts, items);
  if (isMarkup && flows && !mayTakeInput && !isShape && !hiddenBoxOf(facts)) {
    const tip = nameIfAny(facts, role, items);
    if (tip) return [...items, BOX_EDGE, `(${tip})`, BOX_EDGE];
    return role === 'superscript' && items.length ? ['^', ...items] : items;
  }

  const lines = linesOf(facts, items);
  const { element } = facts;
  if (isFurniture(facts, lines)) return NONE;
  if (element instanceof HTMLSelectElement) return [[controlLine(facts, role, lines), optionsLine(element)]];
  if ((role === 'button' || role === 'link') && !lines.length && hasNoSize(facts)) return NONE;
  if (CONTROL_ROLES.has(role) || isFormField(element) || hiddenBoxOf(facts))
    return placed(facts, controlLine(facts, role, lines));
  if (role === 'iframe' || role === 'audio' || PICTURE_TAGS.has(role) || role === 'progressbar' || role === 'meter') {
    return isVisible(facts) ? placed(facts, opaqueLine(facts, role, lines)) : NONE;
  }
  if (tag === 'pre') return [codeLines(facts, lines)];
  const areas = areaLines(facts);
  if (areas.length) return [[Object.assign(new Line(element, 'img'), { name: accessibleName(facts) }).adopt(areas)]];
  if (isDrawing(facts)) return [[Object.assign(opaqueLine(facts, 'img', lines), { note: NEEDS_SCREENSHOT })]];
  const isRoot = tag === 'body' || tag === 'html';
  const isUsable =
    (isShape || (mayTakeInput && !isRoot && takesInput(facts, role, lines, startsPointer))) && isVisible(facts);
  const scrolls = !flows && lines.length > 0 && isPane(facts);
  const isLeaf = isMarkup || role === 'img' || CELL_ROLES.has(role);
  const isDropZone = isUsable && motionOf(facts) === 'drop zone';
  if (isUsable && isLeaf && !scrolls && !(isDropZone && lines.length > 1))
    return placed(facts, controlLine(facts, isMarkup ? 'generic' : role, lines));

  const name = nameIfAny(facts, role, [lines]);
  const isOpenPopover = facts.has('popover');
  if (!scrolls && !isUsable && !isOpenPopover && !name && (isMarkup || ROLES_THAT_NEED_A_NAME.has(role)))
    return unwrapped(facts, lines);
  const text = isMarkup && !scrolls && !isUsable && !isOpenPopover && lines.length === 1 && soleTextOf(lines[0]);
  if (text && !lines[0].isPreformatted)
    return unwrapped(facts, [Object.assign(new Line(element, 'text'), { pieces: [`${text} (${name})`] })]);

  const line = new Line(facts.element, isMarkup ? 'generic' : role);
  line.name = name;
  line.marks = marksOf(facts, role);
  // A control takes the state of an item that holds nothing else.
  const isWrapper = facts.dom.childElementCount === 1 && lines.some(one => one.isAtom);
  if (role === 'row' || (role === 'listitem' && !isWrapper)) line.marks.push(...guessedMarks(facts, line.marks, false));
  if (isUsable) line.note = motionOf(facts);
  if (scrolls) line.marks.push({ name: 'scrolls' });
  line.scrolls = scrolls;
  if (element instanceof HTMLOListElement && !element.reversed) line.firstNumber = element.start;
  line.isNotable = POPUP_ROLES.has(role) || isOpenPopover;
  fillContainer(facts, line, lines);
  const icon = CELL_ROLES.has(role) && !lines.length && !name && facts.dom.firstElementChild && iconIn(facts);
  if (icon) line.pieces = [`(${icon})`];
  line.isAtom =
    (role === 'img' || isMarkup) &&
    !scrolls &&
    !line.isNotable &&
    !line.children.length &&
    !line.pieces.some(holdsControl);
  if (isUsable || scrolls || TABLE_ROLES.has(role) || role === 'listbox') line.handle = handleOf(facts.element);
  const saysSomething =
    line.name ||
    line.drawn.length ||
    isUsable ||
    line.children.length ||
    line.pieces.some(piece => piece && (holdsControl(piece) || piece !== ' '));
  return saysSomething || CELL_ROLES.has(role) ? placed(facts, line) : [NONE];
}
