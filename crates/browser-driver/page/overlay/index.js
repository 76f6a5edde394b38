// Draws over the page, from the isolated world. Nothing drawn here shows in a snapshot or takes input.
import { hidePointer, showAction, showChapter } from './captions.js';
import { addHighlight, removeHighlight } from './highlights.js';
import { showMarks } from './marks.js';

export const api = { addHighlight, removeHighlight, showChapter, showAction, hidePointer, showMarks };
