// Annotation: boxes that the person draws on the picture, each with a note. Boxes are in pixels of the tab's viewport.
import { find, say, stamp } from './dom.js';
import { pointIn } from './pictures.js';

const SMALLEST_SIDE = 8;
const KEY_STEP = 10;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @typedef {{ x: number, y: number, width: number, height: number }} Area
 * @typedef {{ area: Area, box: HTMLElement, note: HTMLElement }} Mark
 */

/** @type {HTMLCanvasElement} */
const view = find('#view');
/** @type {HTMLElement} */
const boxes = find('#boxes');
/** @type {Mark[]} */
let marks = [];

/** @param {number} value @param {number} least @param {number} most */
const within = (value, least, most) => Math.round(Math.max(least, Math.min(value, most)));

/**
 * @param {Mark} mark
 * @param {Area} area which is kept inside the viewport
 */
function place(mark, area) {
  const [across, down] = [Number(view.dataset.width), Number(view.dataset.height)];
  const [x, y] = [within(area.x, 0, across - SMALLEST_SIDE), within(area.y, 0, down - SMALLEST_SIDE)];
  const [width, height] = [within(area.width, SMALLEST_SIDE, across - x), within(area.height, SMALLEST_SIDE, down - y)];
  mark.area = { x, y, width, height };
  const [left, top, wide, high] = [x / across, y / down, width / across, height / down].map((part) => `${part * 100}%`);
  Object.assign(mark.box.style, { left, top, width: wide, height: high });
}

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

/** @param {Area} area */
function add(area) {
  const mark = { area, box: stamp('box'), note: stamp('note') };
  const remove = () => {
    keep(marks.filter((other) => other !== mark));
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
  };
  boxes.append(mark.box);
  find('#notes').append(mark.note);
  keep([...marks, mark]);
  place(mark, area);
  return mark;
}

boxes.onpointerdown = (press) => {
  const from = pointIn(view, press);
  if (!from || press.button) return;
  press.preventDefault();
  boxes.setPointerCapture(press.pointerId);
  /** @type {Mark | undefined} made once the mouse has moved, so that a stray click leaves none */
  let mark;
  boxes.onpointermove = (move) => {
    const to = pointIn(view, move) ?? from;
    const [x, y] = [Math.max(0, Math.min(from.x, to.x)), Math.max(0, Math.min(from.y, to.y))];
    const area = { x, y, width: Math.max(from.x, to.x) - x, height: Math.max(from.y, to.y) - y };
    if (Math.max(area.width, area.height) >= SMALLEST_SIDE) place((mark ??= add(area)), area);
  };
  boxes.onlostpointercapture = () => {
    boxes.onpointermove = null;
    if (mark) find('input', mark.note).focus();
  };
};

find('#add-note').onclick = () => {
  const offset = 40 + (marks.length % 10) * 20;
  if (view.dataset.width) add({ x: offset, y: offset, width: 200, height: 100 }).box.focus();
};

export const drawnMarks = () => marks.map(({ area, note }) => ({ ...area, text: find('input', note).value.toWellFormed() }));

export const clearMarks = () => keep([]);
