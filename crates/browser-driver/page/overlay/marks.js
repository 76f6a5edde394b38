// The boxes that a person drew on the page, numbered, for the picture that the agent gets of them.
import { cover, draw, erase, piece } from './layer.js';

/** @type {HTMLElement | undefined} */
let drawnMarks;

/** @param {{ x: number, y: number, width: number, height: number }[]} marks none takes the earlier ones away */
export function showMarks(marks) {
  erase(drawnMarks);
  if (!marks.length) return;
  drawnMarks = piece('');
  for (const [index, mark] of marks.entries()) {
    const box = piece('position: absolute; box-sizing: border-box; border: 3px solid #e11d48');
    box.append(piece('width: fit-content; padding: 0 6px 2px 3px; background: #e11d48; font-weight: 700', `${index + 1}`));
    cover(box, mark);
    drawnMarks.append(box);
  }
  draw(drawnMarks);
}
