// Asks Chromium's PDF viewer about its document. It runs in the viewer's own world, and uses what its Save button uses.
import { after } from '../delay.js';

const LOADING_POLL_MS = 25;

/** @type {Uint8Array[]} The bytes that the driver has yet to take. */
let blocks = [];

async function loadedViewer() {
  for (;;) {
    const viewer = /** @type {any} */ (document.querySelector('pdf-viewer'));
    // The progress is -1 after a failure.
    if (viewer && (viewer.loadProgress_ === 100 || viewer.loadProgress_ < 0 || viewer.showPasswordDialog_))
      return viewer;
    await new Promise(wake => after(LOADING_POLL_MS, () => wake(undefined)));
  }
}

/**
 * @param {any} controller
 * @param {number} limit
 * @returns {Promise<Uint8Array[] | null>} Null if the file is over the limit.
 */
async function savedBlocks(controller, limit) {
  const whole = await controller.save?.('ORIGINAL');
  if (whole) return whole.dataToSave.byteLength > limit ? null : [new Uint8Array(whole.dataToSave)];
  const first = await controller.getSaveDataBlock('ORIGINAL', 0, 0);
  if (first.totalFileSize > limit) return null;
  const all = [new Uint8Array(first.dataToSave)];
  for (let offset = all[0].length; offset < first.totalFileSize; offset += all[0].length) {
    const size = Math.min(all[0].length, first.totalFileSize - offset);
    all.push(new Uint8Array((await controller.getSaveDataBlock('ORIGINAL', offset, size)).dataToSave));
  }
  return all;
}

export const api = {
  async describe() {
    const viewer = await loadedViewer();
    if (viewer.showPasswordDialog_) return 'locked';
    return viewer.loadProgress_ < 0 ? 'damaged' : { pages: viewer.docLength_ };
  },

  /**
   * Gives a function that returns the next piece of the file in base64, and at the end an empty one.
   * @param {{ limit: number, pieceSize: number }} request
   */
  async open({ limit, pieceSize }) {
    const saved = await savedBlocks((await loadedViewer()).currentController, limit);
    if (!saved) return null;
    blocks = saved;
    return () => {
      const piece = blocks[0]?.subarray(0, pieceSize) ?? new Uint8Array();
      blocks = blocks.map((block, index) => (index ? block : block.subarray(pieceSize))).filter(block => block.length);
      return btoa(Array.from(piece, byte => String.fromCharCode(byte)).join(''));
    };
  },
};
