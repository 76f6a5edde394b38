// Gives the page files or data: by a drop from outside it, or as the choice of a file input.
import { safe } from '../dom/safe.js';
import { announceChange } from './fields.js';
import { MISSING, controlFor, findStrictly } from './subject.js';
/** @import { Point } from './geometry.js' */

/** @typedef {{ name: string, mimeType?: string, base64: string }} DroppedFile */

/** @param {DroppedFile} file */
function decodeFile({ name, mimeType, base64 }) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new File([bytes], name, { type: mimeType || 'application/octet-stream' });
}

/** @param {{ selector: string, point: Point, files?: DroppedFile[] | null, data?: Record<string, string> | null }} options */
export function dropOn({ selector, point, files, data }) {
  const element = findStrictly(selector);
  if (!element) return MISSING;
  const dataTransfer = new DataTransfer();
  for (const file of files ?? []) dataTransfer.items.add(decodeFile(file));
  for (const [type, text] of Object.entries(data ?? {})) dataTransfer.setData(type, text);

  /**
   * Returns whether a handler cancelled the event.
   * @param {string} type
   */
  const fire = type => !safe(element).dispatchEvent(
    new DragEvent(type, { bubbles: true, cancelable: true, composed: true, clientX: point.x, clientY: point.y, dataTransfer }),
  );
  fire('dragenter');
  const accepted = fire('dragover');
  fire(accepted ? 'drop' : 'dragleave');
  if (!accepted) throw new Error('Drop target did not accept the drop — its dragover handler did not call preventDefault()');
  return { done: true };
}

/**
 * @param {HTMLInputElement} input
 * @param {DroppedFile[]} files
 */
export function setInputFiles(input, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(decodeFile(file));
  input.files = transfer.files;
  announceChange(input);
}

/** @type {Element | null} */
let foundFileInput = null;

/** @param {{ selector: string }} options */
export function findFileInput({ selector }) {
  const element = findStrictly(selector);
  if (!element) return MISSING;
  const control = controlFor(element);
  if (!(control instanceof HTMLInputElement) || control.type !== 'file') throw new Error('Node is not an <input type=file>');
  foundFileInput = control;
  return {};
}

/** The input that was last found. */
export function takeFileInput() {
  const input = foundFileInput;
  foundFileInput = null;
  return input;
}
