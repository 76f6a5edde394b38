// Annotation: boxes that the person draws on the picture, each with a note. Boxes are in pixels of the tab's viewport.
import { find, say, stamp } from './dom.js';
import { pointIn } from './pictures.js';
import { cornerInSight, isPinching } from './zoom.js';

const SMALLEST_SIDE = 8;
const KEY_STEP = 10;
const MAX_MARKS = 100;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @typedef {{ x: number, y: number, width: number, height: number }} Area
 * @typedef {Area & { text: string }} DrawnMark
 * @typedef {{ area: Area, box: HTMLElement, note: HTMLElement }} Mark
 */

/** @type {HTMLCanvasElement} */
const view = find('#view');
/** @type {HTMLElement} */
const boxes = find('#boxes');
/** @type {Mark[]} */
let marks = [];
/** @type {(marks: DrawnMark[]) => void} */
let onChange = () => {};

/** @param {number} value @param {number} least @param {number} most */
const within = (value, least, most) => Math.round(Math.max(least, Math.min(value, most)));

/**
 * @param {Mark} mark
 * @param {Area} area which is kept inside the viewport
 */
function place(mark, area) {
  mark.area = area;
  // Until a picture has come, the viewport is not known.
  if (!view.dataset.width) return;
  const across = Number(view.dataset.width);
  const down = Number(view.dataset.height);
  const width = within(area.width, SMALLEST_SIDE, across);
  const height = within(area.height, SMALLEST_SIDE, down);
  const x = within(area.x, 0, across - width);
  const y = within(area.y, 0, down - height);
  mark.area = { x, y, width, height };
  const [left, top, wide, high] = [x / across, y / down, width / across, height / down].map((part) => `${part * 100}%`);
  Object.assign(mark.box.style, { left, top, width: wide, height: high });
}

const save = () => onChange(drawnMarks());

/** @param {Mark[]} kept */
function keep(kept) {
  for (const { box, note } of marks.filter((mark) => !kept.includes(mark))) [box, note].forEach((it) => it.remove());
  marks = kept;
  for (const [index, { box, note }] of marks.entries()) {
    say(find('span', box), String(index + 1));
    box.ariaLabel = `Box ${index + 1}`;
    find('input', note).ariaLabel = `Note for box ${index + 1}`;
    find('button', note).ariaLabel = `Remove box ${index + 1}`;
  }
}

/**
 * @param {Area} area
 * @param {string} text
 */
function add(area, text = '') {
  const mark = { area, box: stamp('box'), note: stamp('note') };
  Object.assign(find('input', mark.note), { value: text, oninput: save });
  const remove = () => {
    keep(marks.filter((other) => other !== mark));
    save();
    find('#add-note').focus();
  };
  find('button', mark.note).onclick = remove;
  mark.box.onkeydown = (event) => {
    const { x, y, width, height } = mark.area;
    if (event.key in ARROWS) {
      const [right, down] = ARROWS[event.key].map((step) => step * KEY_STEP);
      place(mark, event.shiftKey ? { x, y, width: width + right, height: height + down } : { x: x + right, y: y + down, width, height });
    } else if (event.key === 'Enter') find('input', mark.note).focus();
    else if (event.key === 'Delete' || event.key === 'Backspace') remove();
    else return;
    event.preventDefault();
    save();
  };
  boxes.append(mark.box);
  find('#notes').append(mark.note);
  keep([...marks, mark]);
  place(mark, area);
  return mark;
}

/** @typedef {{ x: number, y: number }} Point */

/**
 * The area between two points, less what is outside the viewport.
 * @param {Point} from
 * @param {Point} to
 */
function spanned(from, to) {
  const end = { x: within(to.x, 0, Number(view.dataset.width)), y: within(to.y, 0, Number(view.dataset.height)) };
  return { x: Math.min(from.x, end.x), y: Math.min(from.y, end.y), width: Math.abs(end.x - from.x), height: Math.abs(end.y - from.y) };
}

// A drag moves the box that it starts in, resizes it from its corner, and anywhere else draws a new one.
boxes.onpointerdown = (press) => {
  const from = pointIn(view, press);
  if (!from || press.button || !press.isPrimary) return;
  press.preventDefault();
  boxes.setPointerCapture(press.pointerId);
  const target = /** @type {Element} */ (press.target);
  const held = marks.find(({ box }) => box.contains(target));
  const start = held?.area;
  /** @type {Mark | undefined} made once the mouse has moved, so that a stray click leaves none */
  let drawn;
  boxes.onpointermove = (move) => {
    const to = pointIn(view, move) ?? from;
    if (isPinching()) {
      keep(marks.filter((mark) => mark !== drawn));
      boxes.onpointermove = null;
    } else if (held && start) {
      const moved = { ...start, x: start.x + to.x - from.x, y: start.y + to.y - from.y };
      place(held, target.matches('.corner') ? spanned(start, to) : moved);
    } else {
      const area = spanned(from, to);
      const isBox = Math.max(area.width, area.height) >= SMALLEST_SIDE && marks.length < MAX_MARKS;
      if (drawn || isBox) place((drawn ??= add(area)), area);
    }
  };
  boxes.onlostpointercapture = ({ pointerId }) => {
    if (pointerId !== press.pointerId) return;
    boxes.onpointermove = null;
    (drawn ? find('input', drawn.note) : held?.box)?.focus({ preventScroll: !drawn });
    save();
  };
};

find('#add-note').onclick = () => {
  const offset = 40 + (marks.length % 10) * 20;
  const { x, y } = cornerInSight();
  if (view.dataset.width && marks.length < MAX_MARKS) add({ x: x + offset, y: y + offset, width: 200, height: 100 }).box.focus();
  save();
};

view.addEventListener('picture', () => marks.forEach((mark) => place(mark, mark.area)));

/** @returns {DrawnMark[]} */
export const drawnMarks = () => marks.map(({ area, note }) => ({ ...area, text: find('input', note).value }));

/**
 * Puts these in the place of all marks.
 * @param {DrawnMark[]} drawn
 * @param {(marks: DrawnMark[]) => void} listener hears of each change from then on
 */
export function showMarks(drawn, listener) {
  keep([]);
  for (const { text, ...area } of drawn) add(area, text);
  onChange = listener;
}
