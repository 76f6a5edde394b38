// An element's box, the rules behind its properties, and what keeps it from being seen.
import { flatParent, lineage, safe } from '../inspect/dom/safe.js';
import { boxOf, styleOf } from './boxes.js';
import { declarationsOf, longhandsOf, physical, rivalsFor, sourceOf } from './cascade.js';
import { whyUnseen } from './hidden.js';
import { mention } from './mention.js';
/** @import { Declaration, Matches } from './cascade.js' */

/** What is told unasked, besides the properties that the page's rules set on the element itself. */
const USUAL_PROPERTIES = ['color', 'font-size', 'font-family'];

/** @param {Element} element */
function boxLine(element) {
  if (!safe(element).getClientRects().length) return 'none';
  const box = boxOf(element);
  const style = styleOf(element);
  const round = (/** @type {number} */ length) => Math.round(length * 10) / 10;
  const parts = ['display', 'position', 'margin', 'border-width', 'padding'].map(name => [name, style.getPropertyValue(name)]);
  const told = parts.filter(([, value]) => value !== '0px' && value !== 'static').map(part => `, ${part.join(' ')}`);
  return `${round(box.width)}x${round(box.height)} at ${round(box.x + scrollX)},${round(box.y + scrollY)}${told.join('')}`;
}

/**
 * @param {Element} element
 * @param {string} property
 */
function isAnimated(element, property) {
  const key = property.replace(/(?<=\w)-(\w)/g, (_, letter) => letter.toUpperCase());
  return safe(element).getAnimations().some(({ effect }) => effect instanceof KeyframeEffect && effect.getKeyframes().some(frame => key in frame));
}

/**
 * @param {Element} element
 * @param {{ matches: Matches & { inherited?: Matches[] }, properties: string[] }} question
 */
export function explainStyles(element, { matches, properties }) {
  const line = lineage(element, flatParent);
  const levels = [matches, ...matches.inherited ?? []].slice(0, line.length);
  /** @type {Declaration[][]} */
  const known = [];
  const at = (/** @type {number} */ depth) => levels[depth] && (known[depth] ??= declarationsOf(line[depth], levels[depth]));
  const describe = (/** @type {{ declaration: Declaration, depth: number }} */ { declaration, depth }, own = 0) =>
    ({ ...declaration.rule, text: declaration.text, from: depth === own ? undefined : mention(line[depth]) });

  const causes = whyUnseen(line).map(({ text, by, depth = 0, properties: blamed = [] }) => {
    const sources = blamed.flatMap(property => sourceOf(at, property, depth) ?? []);
    const own = sources.filter(it => it.declaration.rule.origin !== 'browser' && (blamed.length === 1 || it.depth === depth));
    const rules = (own.length || blamed.length > 1 ? own : sources).map(source => describe(source, depth));
    return { text, by: by && mention(by), rules: rules.filter((rule, index) => rules.findIndex(it => it.text === rule.text) === index) };
  });

  const setHere = at(0).filter(it => it.rule.origin !== 'browser').flatMap(it => [...it.sets]).filter(it => !it.startsWith('--') && it !== 'all');
  const asked = properties.flatMap(name => {
    const longhands = longhandsOf(name, 'inherit');
    if (!longhands.length) throw new Error(`"${name}" is no CSS property. Write it as in a style sheet, such as background-color.`);
    return longhands.map(it => physical(it, element));
  });
  /** @type {Map<unknown, { property: string, value: string, isAnimated: boolean, rule?: object, beats: object[] }>} */
  const values = new Map();
  for (const property of new Set(asked.length ? asked : [...setHere.reverse(), ...USUAL_PROPERTIES])) {
    const source = sourceOf(at, property);
    if (!asked.length && (!source || source.declaration.rule.origin === 'browser')) continue;
    // The longhands of one declaration share a line.
    const sharing = source && values.get(source.declaration);
    const name = sharing ? source.declaration.text.split(':')[0] : property;
    const losers = asked.length ? rivalsFor(at(source?.depth ?? 0), property).filter(it => it !== source?.declaration && it.rule.origin !== 'browser') : [];
    values.set(source?.declaration ?? property, {
      property: name,
      value: styleOf(element).getPropertyValue(name),
      isAnimated: isAnimated(element, property),
      rule: source && describe(source),
      beats: losers.reverse().map(declaration => describe({ declaration, depth: 0 })),
    });
  }
  return { element: mention(element), box: boxLine(element), causes, values: [...values.values()] };
}
