// Pictures that have parts to use: the areas of an image map, and the shapes of a drawing.
import { safe, treeOf } from '../../inspect/dom/safe.js';
import { tidy } from '../../inspect/strings.js';
import { Line, handleOf } from './line.js';
/** @import { Facts } from '../../inspect/dom/facts.js' */

/** A smaller drawing, in square pixels, is an icon or a logo. */
const LEAST_DRAWING_AREA = 12_000;
const LEAST_SHAPES = 3;

/**
 * True for a chart or a diagram, whose text does not say what it shows.
 * @param {Facts} facts
 */
export function isDrawing({ tag, dom }) {
  if (tag !== 'svg') return false;
  const { width, height } = dom.getBoundingClientRect();
  return (
    width * height >= LEAST_DRAWING_AREA &&
    dom.querySelectorAll('path, rect, circle, ellipse, line, polyline, polygon').length >= LEAST_SHAPES
  );
}

/**
 * A link for each area of an image's map.
 * @param {Facts} facts
 */
export function areaLines(facts) {
  const name = facts.tag === 'img' && facts.attribute('usemap')?.replace(/^#/, '');
  if (!name) return [];
  const map = [...safe(treeOf(facts.element)).querySelectorAll('map')].find(it => it.name === name || it.id === name);
  return Array.from(map?.querySelectorAll('area') ?? [], area =>
    Object.assign(new Line(area, 'link'), {
      isAtom: true,
      handle: handleOf(area),
      name: tidy(area.alt || area.ariaLabel || area.title),
      url: area.getAttribute('href') ?? '',
    }),
  );
}
