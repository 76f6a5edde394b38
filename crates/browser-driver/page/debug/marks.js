// Draws each control's ref on it.
import { after } from '../delay.js';
import { flatParent, safe } from '../inspect/dom/safe.js';
import { selectAll } from '../inspect/dom/search.js';
import { cover, draw, erase, piece } from '../overlay/layer.js';
import { boxOf, clippersOf, coverNow, isDrawn, overlap, styleOf } from './boxes.js';
import { CONTROL_CSS, mention } from './mention.js';

const MARK_COLORS = ['#be123c', '#1d4ed8', '#047857', '#7e22ce', '#9a3412'];
const TAG_HEIGHT = 13;
const TAG_LETTER_WIDTH = 7;
/** The marks go by themselves after this long, whatever has become of the call. */
const MARKS_LIMIT_MS = 30_000;

/** @type {HTMLElement | undefined} */
let controlMarks;

export function unmarkControls() {
  erase(controlMarks);
}

/** @param {Element} element */
function isControl(element) {
  const parent = flatParent(element);
  const startsPointer = styleOf(element).cursor === 'pointer' && !!parent && styleOf(parent).cursor !== 'pointer';
  const fills = (/** @type {Element} */ inner) => overlap(boxOf(inner), boxOf(element)) > overlap(boxOf(element), boxOf(element)) / 2;
  return safe(element).matches(CONTROL_CSS) || (startsPointer && !selectAll(element, CONTROL_CSS).some(fills));
}

/**
 * A corner of the box where a tag hides the fewest other tags, outside it if there is room.
 * @param {DOMRect} box
 * @param {number} width
 * @param {DOMRect[]} taken
 */
function placeTag(box, width, taken) {
  const corners = [box.top - TAG_HEIGHT, box.top, box.bottom].flatMap(top => [box.left, box.right - width].map(left =>
    new DOMRect(Math.max(0, Math.min(left, innerWidth - width)), Math.max(0, Math.min(top, innerHeight - TAG_HEIGHT)), width, TAG_HEIGHT)));
  return corners.find(corner => !taken.some(other => overlap(corner, other))) ?? corners[0];
}

export function markControls() {
  unmarkControls();
  const screen = new DOMRect(0, 0, innerWidth, innerHeight);
  const shows = (/** @type {Element} */ it) => overlap(boxOf(it), screen) > 4 && safe(it).checkVisibility({ visibilityProperty: true });
  // The middle of one that the screen cuts off cannot be tried.
  const isCut = (/** @type {Element} */ it) => overlap(boxOf(it), screen) < overlap(boxOf(it), boxOf(it)) && isDrawn(it)
    && clippersOf(it).every(pane => overlap(boxOf(pane), boxOf(it)));
  const isInReach = (/** @type {Element} */ it) => {
    const covering = coverNow(it);
    return covering === null || (covering === undefined && isCut(it));
  };
  const controls = selectAll(document, '*').filter(it => shows(it) && isControl(it) && isInReach(it));
  const marks = controlMarks = piece('');
  /** @type {DOMRect[]} */
  const taken = [];
  const mentions = controls.map((control, index) => {
    const named = mention(control);
    const box = boxOf(control);
    const color = MARK_COLORS[index % MARK_COLORS.length];
    const outline = piece(`position: absolute; box-sizing: border-box; border: 1px solid ${color}`);
    const tag = piece(`position: absolute; z-index: 1; background: ${color}; font: 700 11px/${TAG_HEIGHT}px monospace; text-align: center`, named.ref);
    taken.push(placeTag(box, named.ref.length * TAG_LETTER_WIDTH + 4, taken));
    cover(outline, box);
    cover(tag, taken[index]);
    marks.append(outline, tag);
    return named;
  });
  if (controls.length) draw(marks);
  after(MARKS_LIMIT_MS, () => erase(marks));
  return mentions;
}
