// Lets a control that the page has drawn anew keep its ref, where it is the same control beyond doubt.
import { lineage, safe } from '../../inspect/dom/safe.js';
import { wordSet } from '../../inspect/strings.js';
import { inspector } from '../inspector.js';
import { Line, allWordsOf, forgetHandle, wordsOf } from '../read/line.js';
/** @import { Handle } from '../read/line.js' */

/**
 * A control in its surroundings.
 * @typedef {object} Sighting
 * @property {Line} control
 * @property {Line} line The line that holds the control, or is the control.
 * @property {Line | null} item The row or list item that it is in.
 * @property {string} path The heading and the named containers that it is under.
 * @property {Line[]} section All lines under the same heading.
 */

const ITEM_ROLES = wordSet('article listitem row treeitem');
/** These are sections of their own, whatever heading precedes them. */
const SECTION_ROLES = wordSet('alertdialog banner complementary contentinfo dialog main menu menubar navigation');
const LIVE_ROLES = wordSet('alert log status timer');
const MOST_LOST = 5000;
const MOST_RIVALS_NAMED = 5;

/** @type {Map<string, string>} The kinds of the controls whose refs were not kept, by ref. */
const lostKinds = new Map();

/** @param {Line} control */
const kindOf = ({ role, name, note }) => `${role} ${JSON.stringify(name || note)}`;

/**
 * All controls under a line, by their kind.
 * @param {Line} top
 */
function sightingsIn(top) {
  /** @type {Map<string, Sighting[]>} */
  const found = new Map();
  /**
   * @param {Line} control
   * @param {Omit<Sighting, 'control'>} around
   */
  const add = (control, around) => {
    const kind = control.handle && kindOf(control);
    if (kind) (found.get(kind) ?? found.set(kind, []).get(kind))?.push({ control, ...around });
    for (const piece of control.pieces) if (piece instanceof Line) add(piece, around);
  };
  /**
   * @param {Line} parent
   * @param {Line | null} outerItem
   * @param {string} containers
   * @param {{ heading: string, lines: Line[] }} section
   */
  const visit = (parent, outerItem, containers, section) => {
    for (const line of parent.children) {
      if (line.role === 'heading') Object.assign(section, { heading: line.name, lines: [] });
      const item = ITEM_ROLES.has(line.role) ? line : outerItem;
      if (!LIVE_ROLES.has(line.role)) section.lines.push(line);
      add(line, { line, item, path: `${containers}\n${section.heading}`, section: section.lines });
      if (!line.children.length) continue;
      const isApart = SECTION_ROLES.has(line.role) || LIVE_ROLES.has(line.role);
      visit(
        line,
        item,
        line.name ? `${containers}\n${kindOf(line)}` : containers,
        isApart ? { heading: '', lines: [] } : section,
      );
    }
  };
  visit(top, null, '', { heading: '', lines: [] });
  return found;
}

/**
 * What a line says beside the names of its buttons and fields.
 * @param {Line} line
 * @returns {string}
 */
function contentOf(line) {
  const inner = [...line.pieces, ...line.children].map(piece =>
    piece instanceof Line ? contentOf(piece) : (piece ?? '|'),
  );
  return (
    (/^(button|checkbox|combobox|options|radio|spinbutton|switch|textbox)$/.test(line.role) ? '' : line.name) +
    inner.join('')
  );
}

/**
 * The text of each control's card, which is the largest element around it that holds none of the others.
 * @param {Sighting[]} sightings
 */
function cardTexts(sightings) {
  const chains = sightings.map(({ control }) => lineage(control.element));
  /** @type {Map<Element, number>} */
  const counts = new Map();
  for (const element of chains.flat()) counts.set(element, (counts.get(element) ?? 0) + 1);
  return chains.map(chain => {
    const text = safe(chain.findLast(element => counts.get(element) === 1) ?? chain[0]).textContent ?? '';
    return text.trim() === safe(chain[0]).textContent?.trim() ? '' : text;
  });
}

/**
 * The controls of one kind by what identifies each. An identity that two share, or that says nothing, maps to null.
 * @param {Sighting[]} sightings
 * @param {boolean} hasRivals
 */
function byIdentity(sightings, hasRivals) {
  /** @type {string[] | undefined} */
  let cards;
  /** @type {Map<string, Sighting & { isInItem: boolean } | null>} */
  const known = new Map();
  sightings.forEach((sighting, index) => {
    const { control, item, path } = sighting;
    const isInItem = !!item && /[\p{L}\p{N}]/u.test(contentOf(item));
    const own = item && isInItem ? allWordsOf(item) : hasRivals ? (cards ??= cardTexts(sightings))[index] : 'alone';
    const identity = [path, control.url, own].join('\n');
    known.set(identity, known.has(identity) || !own ? null : { ...sighting, isInItem });
  });
  return known;
}

/**
 * True if lines have only been added to a section, or only removed. Where one has replaced another, the section may now be
 * about another record.
 * @param {Line[]} before
 * @param {Line[]} after
 */
function hasSameSubject(before, after) {
  const [old, now] = [before, after].map(lines => new Set(lines.map(wordsOf)));
  return old.isSubsetOf(now) || now.isSubsetOf(old);
}

/**
 * Gives the refs of controls that have left the page to the new controls that stand for them.
 * @param {Line} oldTop
 * @param {Line} top
 * @param {Set<Handle>} fresh The handles that this reading has made.
 */
export function keepRefs(oldTop, top, fresh) {
  const after = sightingsIn(top);
  /** @type {Map<Line[], boolean>} */
  const verdicts = new Map();
  for (const [kind, old] of sightingsIn(oldTop)) {
    const now = after.get(kind) ?? [];
    if (!now.some(({ control }) => control.handle && fresh.has(control.handle))) continue;
    const gone = old.filter(({ control }) => !safe(control.element).isConnected);
    if (!gone.length) continue;
    if (lostKinds.size > MOST_LOST) lostKinds.clear();
    for (const { control } of gone) lostKinds.set(control.ref, kind);
    const hasRivals = old.length > 1 || now.length > 1;
    const successors = byIdentity(now, hasRivals);
    for (const [identity, was] of byIdentity(old, hasRivals)) {
      const is = successors.get(identity);
      const handle = is?.control.handle;
      if (!was || !is || !handle || !fresh.has(handle) || safe(was.control.element).isConnected) continue;
      // A table or a pane only holds things, and a link's address says what it does.
      const isHarmless = !was.control.isAtom && was.control.children.length > 0 && !was.control.name;
      const isCertain = was.isInItem || hasRivals || isHarmless || /^(?!#$|javascript:)./.test(was.control.url);
      if (!isCertain && !verdicts.has(was.section)) verdicts.set(was.section, hasSameSubject(was.section, is.section));
      if (!isCertain && !verdicts.get(was.section)) continue;
      handle.ref = was.control.ref;
      lostKinds.delete(handle.ref);
      forgetHandle(was.control.element);
      inspector().moveRef(handle.ref, is.control.element);
    }
  }
}

/**
 * The controls that are like the one that had this ref.
 * @param {Line} top
 * @param {string} ref
 */
export function rivalsOf(top, ref) {
  const kind = lostKinds.get(ref);
  const rivals = (kind && sightingsIn(top).get(kind)) || [];
  return rivals.slice(0, MOST_RIVALS_NAMED).map(({ control, line, item }) => {
    const around = item ?? line;
    return `${kind} [ref=${control.ref}]${around === control ? '' : ` in ${JSON.stringify(allWordsOf(around))}`}`.toWellFormed();
  });
}
