// What a video shows besides the page: chapter cards, and the action that comes next.
import { cover, draw, erase, flash, piece } from './layer.js';

const CHAPTER_FADE_MS = 200;
const LONGEST_TRAVEL_MS = 400;
const ARROW = 'polygon(0 0, 0 88%, 30% 68%, 50% 100%, 68% 93%, 50% 62%, 100% 62%)';

/** @typedef {{ x: number, y: number }} Point */

/** @type {HTMLElement | undefined} */
let pointer;

/** @param {{ title: string, description: string | null, duration: number }} chapter */
export function showChapter({ title, description, duration }) {
  const backdrop = piece(`position: absolute; inset: 0; display: grid; place-items: center; background: #0f172a55;
    backdrop-filter: blur(4px)`);
  const card = piece('max-width: 70%; padding: 2.5em 4em; border-radius: 14px; background: #0f172ae6; text-align: center');
  card.append(piece('font-size: 34px; font-weight: 650; line-height: 1.2', title));
  if (description) card.append(piece('margin-top: 0.6em; font-size: 18px; color: #cbd5e1', description));
  backdrop.append(card);
  flash(backdrop, duration, CHAPTER_FADE_MS);
}

/**
 * @param {Point} from
 * @param {Point} to
 * @param {number} duration
 */
function movePointer(from, to, duration) {
  if (!pointer) {
    pointer = piece('position: absolute; z-index: 1; filter: drop-shadow(0 0 1px white) drop-shadow(0 0 1px white)');
    pointer.append(piece(`width: 17px; height: 26px; background: #111; clip-path: ${ARROW}`));
  }
  draw(pointer);
  const translate = [from, to].map(({ x, y }) => `${x}px ${y}px`);
  pointer.animate({ translate }, { duration: Math.min(duration / 2, LONGEST_TRAVEL_MS), easing: 'ease-in-out', fill: 'forwards' });
}

export function hidePointer() {
  erase(pointer);
}

/**
 * @param {object} action
 * @param {string} action.title
 * @param {number} action.duration
 * @param {string} action.position such as `top` or `bottom-left`
 * @param {{ point: string | null, highlight: string | null, title: string | null }} action.style
 * @param {Point | null} action.point where it takes place
 * @param {Point | null} action.from where the pointer comes from, if one is shown
 * @param {Parameters<typeof cover>[1] | null} action.box its element
 */
export function showAction({ title, duration, position, style, point, from, box }) {
  const [edge, side] = position.split('-');
  const group = piece('position: absolute; inset: 0');
  if (box && style.highlight) {
    const outline = piece(`position: absolute; box-sizing: border-box; ${style.highlight}`);
    cover(outline, box);
    group.append(outline);
  }
  if (point && style.point) {
    group.append(piece(`position: absolute; left: ${point.x}px; top: ${point.y}px; translate: -50% -50%; ${style.point}`));
  }
  group.append(piece(`position: absolute; ${edge}: 12px; ${side ? `${side}: 12px` : 'left: 50%; translate: -50%'};
    max-width: 80%; padding: 6px 14px; border-radius: 8px; background: #0f172ae6; font-size: 20px; ${style.title ?? ''}`, title));
  flash(group, duration, 0);
  if (point && from) movePointer(from, point, duration);
}
