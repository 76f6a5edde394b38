// The size of the picture, and which part of it is in sight.
import { find } from './dom.js';

/** Text is readable at this share of its size. */
const READABLE = 0.85;
/** In a pane narrower than this, a picture starts at a readable size, and not whole. */
const NARROW_PX = 700;
const LARGEST_SCALE = 4;
const STEP = 1.5;
const SAMPLES = 64;
/** A smaller step in brightness, out of 255, is no edge. */
const FAINT = 8;
/** Of the views with this share of the most edges, the first is taken. */
const NEARLY_ALL = 0.85;
/** Pixels for each unit of a wheel event: pixel, line and page. */
const WHEEL_UNITS = [1, 40, 800];

/** @type {HTMLElement} */
const pane = find('#pane');
/** @type {HTMLElement} */
const screen = find('#screen');
/** @type {HTMLCanvasElement} */
const view = find('#view');
/** @type {Map<number, PointerEvent>} */
const fingers = new Map();
/** 1 is the size at which all of the picture fits. */
let zoom = 1;
/** The viewport that the zoom was chosen for. */
let fitted = '';

export const isPinching = () => fingers.size > 1;

/** The person's pixels for each of the page's. */
export const scale = () => screen.offsetWidth / Number(view.dataset.width ?? screen.offsetWidth);

/**
 * Moves the view over the picture, and gives the distance that is left at its edge.
 * @param {number} x
 * @param {number} y
 */
export function pan(x, y) {
  /** @type {(distance: number, offset: number, room: number) => number} */
  const taken = (distance, offset, room) => Math.max(-offset, Math.min(distance, room - offset));
  const across = taken(x, Math.round(pane.scrollLeft), pane.scrollWidth - pane.clientWidth);
  const down = taken(y, Math.round(pane.scrollTop), pane.scrollHeight - pane.clientHeight);
  pane.scrollBy(across, down);
  return { x: x - across, y: y - down };
}

/** @param {WheelEvent} event */
export function panByWheel(event) {
  event.preventDefault();
  return pan(event.deltaX * WHEEL_UNITS[event.deltaMode], event.deltaY * WHEEL_UNITS[event.deltaMode]);
}

/**
 * @param {number} factor
 * @param {{ clientX: number, clientY: number }} [fixed] the point that stays where it is, by default the middle
 */
function zoomBy(factor, fixed) {
  const frame = pane.getBoundingClientRect();
  const { clientX, clientY } = fixed ?? { clientX: frame.left + frame.width / 2, clientY: frame.top + frame.height / 2 };
  const before = screen.getBoundingClientRect();
  zoom = Math.max(1, zoom * Math.min(factor, LARGEST_SCALE / scale()));
  screen.style.setProperty('--zoom', String(zoom));
  const after = screen.getBoundingClientRect();
  const growth = after.width / before.width;
  pane.scrollBy(after.left + (clientX - before.left) * growth - clientX, after.top + (clientY - before.top) * growth - clientY);
}

/** The places where the picture's brightness changes sideways, as shares of its sides. Bars and rules have none. */
function edgesOfPicture() {
  const sample = new OffscreenCanvas(SAMPLES, SAMPLES).getContext('2d');
  if (!sample) return [];
  sample.imageSmoothingQuality = 'high';
  sample.drawImage(view, 0, 0, SAMPLES, SAMPLES);
  const { data } = sample.getImageData(0, 0, SAMPLES, SAMPLES);
  const cells = Array.from({ length: SAMPLES ** 2 }, (_, at) => ({ at, column: at % SAMPLES }));
  // The last columns hold the scroll bar.
  const inner = cells.filter(({ column }) => column > 0 && column < SAMPLES - 3);
  const edges = inner.filter(({ at }) => Math.abs(data[at * 4 + 1] - data[at * 4 - 3]) > FAINT);
  return edges.map(({ at, column }) => ({ x: (column - 0.5) / SAMPLES, y: (Math.floor(at / SAMPLES) + 0.5) / SAMPLES }));
}

/**
 * Where a view of this length starts that has most of the places, with those in its middle.
 * @param {number[]} places
 * @param {number} length
 */
function startOfMost(places, length) {
  const from = (/** @type {number} */ start) => places.filter((place) => place >= start && place < start + length);
  const views = [...new Set(places)].sort((one, other) => one - other).map(from);
  const most = Math.max(...views.map((inside) => inside.length));
  const inside = views.find((it) => it.length >= most * NEARLY_ALL) ?? [0];
  return (Math.min(...inside) + Math.max(...inside) - length) / 2 - 0.5 / SAMPLES;
}

/** Moves the view to what the picture has to show, such as a form in the middle. False if it shows nothing yet. */
function panToContent() {
  const edges = edgesOfPicture();
  const [width, height] = [pane.clientWidth / pane.scrollWidth, pane.clientHeight / pane.scrollHeight];
  const left = startOfMost(edges.map(({ x }) => x), width);
  const inSight = edges.filter(({ x }) => x >= left && x < left + width);
  pane.scrollTo(left * pane.scrollWidth, startOfMost(inSight.map(({ y }) => y), height) * pane.scrollHeight);
  return edges.length > 0;
}

/** The point of the page at the pane's upper left corner. */
export const cornerInSight = () => ({ x: pane.scrollLeft / scale(), y: pane.scrollTop / scale() });

/** Has the next picture start at its own size and place. */
export function forgetZoom() {
  fitted = '';
}

view.addEventListener('picture', () => {
  const viewport = `${view.dataset.width}x${view.dataset.height}`;
  if (viewport === fitted || !pane.clientWidth) return;
  fitted = viewport;
  screen.style.setProperty('--ratio', String(view.width / view.height));
  zoomBy(0);
  if (pane.clientWidth >= NARROW_PX) return;
  zoomBy(READABLE / scale());
  if (!panToContent()) forgetZoom();
});

/** The middle between two fingers, and how far they are apart. */
function spread() {
  const [one, other] = fingers.values();
  const width = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
  return { clientX: (one.clientX + other.clientX) / 2, clientY: (one.clientY + other.clientY) / 2, width };
}

/** @param {PointerEvent} event */
function follow(event) {
  if (event.pointerType !== 'touch') return;
  if (event.type === 'pointerup' || event.type === 'pointercancel') return void fingers.delete(event.pointerId);
  const before = isPinching() && fingers.has(event.pointerId) ? spread() : undefined;
  fingers.set(event.pointerId, event);
  if (!before) return;
  const after = spread();
  zoomBy(after.width / before.width, after);
  pan(before.clientX - after.clientX, before.clientY - after.clientY);
}

for (const type of /** @type {const} */ (['pointerdown', 'pointermove', 'pointerup', 'pointercancel'])) {
  pane.addEventListener(type, follow, true);
}
// A trackpad's pinch comes as this.
pane.addEventListener(
  'wheel',
  (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomBy(STEP ** Math.max(-1, Math.min(-event.deltaY / 100, 1)), event);
  },
  { passive: false },
);
find('#zoom-in').onclick = () => zoomBy(STEP);
find('#zoom-out').onclick = () => zoomBy(1 / STEP);
