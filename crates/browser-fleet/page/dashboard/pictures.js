// Live pictures of tabs. Only those on the person's screen are asked for.
import { send } from './link.js';

const ID_BYTES = 32;
const HEADER_BYTES = ID_BYTES + 8;

/** @type {Map<HTMLCanvasElement, { tab: string, quality: 'thumbnail' | 'full', inSight: boolean }>} */
const canvases = new Map();
/** @type {Map<string, ArrayBuffer>} the last picture of each watched tab, for a canvas that joins later */
const latest = new Map();
let asked = '';
let painting = Promise.resolve();

const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const showing = canvases.get(/** @type {HTMLCanvasElement} */ (target));
    if (showing) showing.inSight = isIntersecting;
  }
  askForPictures();
});
document.addEventListener('visibilitychange', () => askForPictures());

/**
 * Has `canvas` show a tab. It gets a `picture` event for each picture, and its `data-width` and `data-height` are the
 * tab's viewport.
 * @param {HTMLCanvasElement} canvas
 * @param {string} tab
 * @param {'thumbnail' | 'full'} quality
 */
export function showTab(canvas, tab, quality) {
  const before = canvases.get(canvas);
  if (before?.tab === tab) return;
  canvases.set(canvas, { tab, quality, inSight: before?.inSight ?? false });
  canvas.getContext('2d')?.reset();
  delete canvas.dataset.width;
  sight.observe(canvas);
  const picture = latest.get(tab);
  if (picture) paint(picture);
}

/** @param {boolean} [afresh] whether the connection is new, and so knows nothing of what was asked before */
export function askForPictures(afresh) {
  /** @type {Record<string, string>} */
  const tabs = {};
  for (const [canvas, { tab, quality, inSight }] of canvases) {
    if (!canvas.isConnected) {
      canvases.delete(canvas);
      sight.unobserve(canvas);
    } else if (inSight && !document.hidden && tabs[tab] !== 'full') {
      tabs[tab] = quality;
    }
  }
  for (const tab of latest.keys()) if (!(tab in tabs)) latest.delete(tab);
  if (afresh || asked !== JSON.stringify(tabs)) send({ type: 'watch', tabs });
  asked = JSON.stringify(tabs);
}

/** @param {ArrayBuffer} packed */
export function paint(packed) {
  const tab = new TextDecoder().decode(packed.slice(0, ID_BYTES));
  latest.set(tab, packed);
  // One at a time, so that an older picture never lands on a newer one. A damaged one is left out.
  painting = painting.then(() => (latest.get(tab) === packed ? draw(tab, packed) : undefined)).catch(reportError);
}

/**
 * @param {string} tab
 * @param {ArrayBuffer} packed
 */
async function draw(tab, packed) {
  const viewport = new DataView(packed, ID_BYTES);
  const image = await createImageBitmap(new Blob([packed.slice(HEADER_BYTES)]));
  for (const [canvas, showing] of canvases) {
    if (showing.tab !== tab) continue;
    Object.assign(canvas, { width: image.width, height: image.height });
    Object.assign(canvas.dataset, { width: viewport.getUint32(0), height: viewport.getUint32(4) });
    canvas.getContext('2d')?.drawImage(image, 0, 0);
    canvas.dispatchEvent(new Event('picture'));
  }
  image.close();
}

/**
 * The point of the tab's viewport under the mouse, unless no picture has come yet.
 * @param {HTMLCanvasElement} canvas
 * @param {MouseEvent} event
 */
export function pointIn(canvas, { clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  if (!canvas.dataset.width) return null;
  return {
    x: ((clientX - left) / width) * Number(canvas.dataset.width),
    y: ((clientY - top) / height) * Number(canvas.dataset.height),
  };
}
