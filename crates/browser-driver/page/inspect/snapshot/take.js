// A snapshot of this frame, or of one element in it.
import { safe } from '../dom/safe.js';
import { findOne } from '../selectors/find.js';
import { settings } from '../settings.js';
import { outline } from './outline.js';
import { watchPasswords } from './passwords.js';
import { printOutline } from './print.js';
import { lastRef, retireRefs } from './refs.js';

/**
 * Null while the document has no body. A depth of zero or less is no limit.
 * @param {{ selector?: string | null, depth?: number | null, boxes?: boolean | null, isSteady?: boolean,
 *   listsPasswords?: boolean, passwordLabels?: [string, string][] }} options
 */
export function takeSnapshot({ selector, depth, boxes, isSteady, listsPasswords, passwordLabels = [] }) {
  const root = selector ? findOne(selector, true) : safe(document).querySelector('body, frameset');
  if (!root && selector) throw new Error(`Selector "${selector}" does not match any element`);
  if (!root) return null;
  const depthLimit = depth && depth > 0 ? depth : Infinity;
  retireRefs();
  const passwords = watchPasswords(passwordLabels);
  settings.seesBehindModals = !!isSteady;
  try {
    const printed = printOutline(outline(root, depthLimit, !!isSteady), depthLimit, !!boxes);
    return { ...printed, lastRef: lastRef(), passwords: listsPasswords ? [...passwords] : [] };
  } finally {
    settings.seesBehindModals = false;
  }
}
