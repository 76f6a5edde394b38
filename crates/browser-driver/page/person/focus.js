// The element that has the keyboard.
import { safe } from '../inspect/dom/safe.js';

const UNTYPED_INPUTS = /^(?:button|checkbox|color|date|datetime-local|file|image|month|radio|range|reset|submit|time|week)$/;

/** @param {HTMLElement} element */
export function describeFocus(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    return { takesText: !UNTYPED_INPUTS.test(element.type), holdsOneCharacter: element.maxLength === 1 };
  }
  // An editor that draws its own text takes it through an edit context.
  return { takesText: safe(element).isContentEditable || !!Reflect.get(safe(element), 'editContext') };
}

/**
 * Fires the event of a paste, and tells whether the page has dealt with it. No clipboard is involved, since every
 * session of the browser could read that.
 * @param {Element} element
 * @param {string} text
 */
export function offerPaste(element, text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  const paste = new ClipboardEvent('paste', { bubbles: true, cancelable: true, composed: true, clipboardData });
  return !safe(element).dispatchEvent(paste);
}
