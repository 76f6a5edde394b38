// What a person's input in a live view needs of the page, beyond events.
import { deepestFocus } from '../inspect/dom/safe.js';
import { describeFocus, offerPaste } from './focus.js';
import { choose, openPicker } from './pickers.js';

export const api = { deepestFocus, describeFocus, offerPaste, openPicker, choose };
