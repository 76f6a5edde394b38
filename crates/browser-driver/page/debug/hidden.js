// Why an element cannot be seen or clicked.
import { safe } from '../inspect/dom/safe.js';
import { boxOf, clippersOf, coverOf, cutsOff, overlap, styleOf } from './boxes.js';

/**
 * @typedef {object} Cause
 * @property {string} text
 * @property {Element} [by] another element that it is due to
 * @property {number} [depth] whose `properties` are to blame: 0 is the element, 1 its parent
 * @property {string[]} [properties]
 */

const SIZES = ['width', 'height', 'max-width', 'max-height', 'transform', 'scale', 'font-size'];
const OFFSETS = ['left', 'top', 'right', 'bottom', 'margin-left', 'margin-top', 'transform', 'translate'];

/**
 * @param {Element[]} line the element and its ancestors
 * @param {string} text
 * @param {string[]} properties
 * @param {(style: CSSStyleDeclaration, element: Element, depth: number) => unknown} holds
 * @returns {Cause[]}
 */
function where(line, text, properties, holds) {
  return line.flatMap((it, depth) => (holds(styleOf(it), it, depth) ? [{ text, properties, depth, by: depth ? it : undefined }] : []));
}

/** @param {Element[]} line */
function whyNoBox(line) {
  const inside = (/** @type {number} */ depth) => line[depth - 1];
  return [
    ...where(line, 'Hidden by display: none', ['display'], style => style.display === 'none'),
    ...where(line, 'Hidden by content-visibility', ['content-visibility'], (style, _, depth) => depth && style.contentVisibility === 'hidden'),
    ...where(line, 'Hidden, since this is closed', [], (_, it, depth) =>
      it instanceof HTMLDetailsElement && !it.open && depth && inside(depth) !== it.querySelector(':scope > summary')),
    ...where(line, 'Hidden, since no slot of this shadow host takes it', [], (_, it, depth) =>
      depth && safe(it).shadowRoot && safe(inside(depth)).parentNode === it),
  ];
}

/**
 * @param {Element[]} line
 * @returns {Cause[]}
 */
function whyCutOff(line) {
  const box = boxOf(line[0]);
  if (!box.width || !box.height) {
    const flat = line.findLastIndex(it => /^matrix\(0, |, 0, [^,]+, [^,]+\)$/.test(styleOf(it).transform) && !boxOf(it).width);
    return [{ text: 'It has no area', properties: SIZES, depth: Math.max(0, flat), by: flat > 0 ? line[flat] : undefined }];
  }
  const clipped = clippersOf(line[0]).filter(it => it !== line[0]).flatMap(by => {
    const style = styleOf(by);
    const edges = boxOf(by);
    const lost = Math.round(100 - (100 * overlap(box, edges)) / (box.width * box.height));
    const sideways = box.left < edges.left - 1 || box.right > edges.right + 1;
    const property = sideways ? 'overflow-x' : 'overflow-y';
    const isCut = cutsOff(style.getPropertyValue(property));
    const text = `${isCut ? 'Clipped' : 'Scrolled out of view'} by ${lost}%`;
    return lost ? [{ text, by, depth: line.indexOf(by), properties: [property, sideways ? 'max-width' : 'max-height'] }] : [];
  });
  const isFixed = line.some(it => styleOf(it).position === 'fixed');
  const page = safe(document).scrollingElement ?? safe(document).documentElement;
  const reach = isFixed ? new DOMRect(0, 0, innerWidth, innerHeight) : new DOMRect(-scrollX, -scrollY, page.scrollWidth, page.scrollHeight);
  if (clipped.length || overlap(box, reach)) return clipped;
  const depth = line.findLastIndex(it => !overlap(boxOf(it), reach) && boxOf(it).width && boxOf(it).height);
  return [{ text: 'Placed outside the page', properties: OFFSETS, depth, by: depth ? line[depth] : undefined }];
}

/**
 * @param {Element[]} line the element and its ancestors, as they are rendered
 * @returns {Cause[]}
 */
export function whyUnseen(line) {
  const [element] = line;
  const style = styleOf(element);
  if (style.display === 'contents') return [{ text: 'It has no box of its own', properties: ['display'] }];
  if (!safe(element).checkVisibility()) {
    const causes = whyNoBox(line);
    return causes.length ? causes : [{ text: 'It is not rendered' }];
  }
  const cover = coverOf(element);
  return [
    ...style.visibility === 'visible' ? [] : [{ text: `Hidden by visibility: ${style.visibility}`, properties: ['visibility'] }],
    ...where(line, 'Transparent', ['opacity'], it => Number(it.opacity) < 0.05),
    ...where(line, 'Clipped to a shape', ['clip-path', 'clip'], it => it.clipPath !== 'none' || (it.clip !== 'auto' && /absolute|fixed/.test(it.position))),
    ...whyCutOff(line),
    ...style.pointerEvents === 'none' ? [{ text: 'Clicks go through it', properties: ['pointer-events'] }] : [],
    ...cover && style.pointerEvents !== 'none' && style.visibility === 'visible'
      ? [{ text: `Covered (position: ${styleOf(cover).position}, z-index: ${styleOf(cover).zIndex})`, by: cover }] : [],
  ];
}
