// Which declaration wins, among the rules that the browser says match an element and its ancestors.
import { styleOf } from './boxes.js';

/**
 * As `CSS.getMatchedStylesForNode` has them, with the rules from the weakest to the strongest.
 * @typedef {{ matchedCSSRules?: { rule: any, matchingSelectors: number[] }[], inlineStyle?: any, attributesStyle?: any }} Matches
 *
 * @typedef {object} Rule
 * @property {string} selector with its layers and conditions
 * @property {'browser' | 'attributes' | 'inline' | 'sheet'} origin
 * @property {number} context one of the ranks below
 * @property {string} layer
 * @property {string} [sheet]
 * @property {number} [line]
 * @property {number} [column]
 *
 * @typedef {{ rule: Rule, text: string, value: string, isImportant: boolean, sets: Set<string> }} Declaration
 */

/** For normal declarations a higher rank wins, and for important ones a lower. */
const BROWSER = 0;
const INNER_TREE = 1;
const OWN_TREE = 2;
const OUTER_TREE = 3;

const INHERITED = new RegExp(`^(--|color$|color-scheme|accent-color|caret-|cursor|direction|visibility|font|line-(height|break)|letter-spacing|word-|
overflow-wrap|white-space|text-(align|indent|transform|shadow|wrap|rendering|emphasis|underline|orientation|size-adjust)|hyphen|tab-size|list-style|
quotes|orphans|widows|border-collapse|-webkit-border-\\w+-spacing|caption-side|empty-cells|pointer-events|writing-mode|image-rendering|fill|stroke|
paint-order|scrollbar-color|-webkit-(font-smoothing|text-(fill|stroke)|tap))`.replaceAll('\n', ''));

/**
 * The properties that a declaration sets. None if the browser does not understand it.
 * @param {string} name
 * @param {string} value
 */
export function longhandsOf(name, value) {
  const { style } = /** @type {HTMLElement} */ (document.createElementNS('http://www.w3.org/1999/xhtml', 'div'));
  style.setProperty(name, value);
  return [...style];
}

/**
 * The physical property that a logical one stands for.
 * @param {string} name
 * @param {Element} element
 */
export function physical(name, element) {
  if (name.startsWith('--') || !/inline|block/.test(name)) return name;
  const { writingMode, direction } = styleOf(element);
  const isVertical = writingMode !== 'horizontal-tb';
  const along = isVertical ? ['top', 'bottom'] : ['left', 'right'];
  const across = isVertical ? (writingMode.endsWith('rl') ? ['right', 'left'] : ['left', 'right']) : ['top', 'bottom'];
  if (direction === 'rtl') along.reverse();
  return name
    .replace(/(?:^inset-)?(inline|block)-(start|end)/, (_, axis, end) => (axis === 'inline' ? along : across)[end === 'start' ? 0 : 1])
    .replace(/(inline|block)-size/, (_, axis) => ((axis === 'inline') === isVertical ? 'height' : 'width'));
}

/**
 * @param {{ rule: any, matchingSelectors: number[] }} match
 * @returns {Rule}
 */
function ruleOf({ rule, matchingSelectors }) {
  const matching = rule.selectorList.selectors[matchingSelectors[0]] ?? rule.selectorList;
  const outside = (/** @type {string} */ word, /** @type {any[]} */ list = []) => list.filter(it => it.text).map(it => `${word}${it.text}`);
  const layers = [...rule.layers ?? []];
  const around = [
    ...layers.length ? [`@layer ${layers.map(it => it.text || '(unnamed)').join('.')}`] : [],
    ...outside('@media ', rule.media), ...outside('@container ', rule.containerQueries), ...outside('@supports ', rule.supports),
    ...outside('@scope ', rule.scopes), ...[...rule.nestingSelectors ?? []].reverse(),
  ];
  const isInner = /::slotted\(|^:host(-context)?(\(.*\))?$/.test(matching.text);
  const isBrowsers = rule.origin === 'user-agent';
  return {
    selector: [...around, matching.text].join(' '),
    origin: isBrowsers ? 'browser' : 'sheet',
    context: isBrowsers ? BROWSER : isInner ? INNER_TREE : matching.text.includes('::part(') ? OUTER_TREE : OWN_TREE,
    layer: layers.map(it => it.text || JSON.stringify(it.range)).join('.'),
    sheet: rule.styleSheetId,
    line: matching.range?.startLine,
    column: matching.range?.startColumn,
  };
}

/**
 * An element's declarations, from the weakest to the strongest if none were important.
 * @param {Element} element
 * @param {Matches} matches
 * @returns {Declaration[]}
 */
export function declarationsOf(element, { matchedCSSRules = [], inlineStyle, attributesStyle }) {
  /** @type {{ rule: Rule, style: any }[]} */
  const blocks = [
    { rule: { selector: 'its attributes', origin: 'attributes', context: BROWSER + 0.5, layer: '' }, style: attributesStyle },
    ...matchedCSSRules.map(match => ({ rule: ruleOf(match), style: match.rule.style })),
    { rule: { selector: 'its style attribute', origin: 'inline', context: OWN_TREE, layer: '' }, style: inlineStyle },
  ];
  return blocks.sort((one, other) => one.rule.context - other.rule.context).flatMap(({ rule, style }) => {
    /** @type {any[]} */
    const all = style?.cssProperties ?? [];
    // What was written has a range. The browser lists the longhands of that once more, without.
    const written = all.some(it => it.range) ? all.filter(it => it.range && !it.disabled) : all;
    return written.map(({ name, value: whole, important }) => {
      const value = whole.replace(/\s*!\s*important\s*$/i, '');
      const sets = new Set(longhandsOf(name, value).map(it => physical(it, element)));
      return { rule, value, text: `${name}: ${value}${important ? ' !important' : ''}`, isImportant: !!important, sets };
    }).filter(it => it.sets.size);
  });
}

/**
 * @param {Declaration[]} declarations
 * @param {string} property a physical longhand
 */
export function rivalsFor(declarations, property) {
  return declarations.filter(({ sets }) => sets.has(property) || (sets.has('all') && !/^(--|direction|unicode-bidi)/.test(property)));
}

/**
 * @param {Declaration[]} rivals
 * @returns {Declaration | undefined}
 */
export function strongest(rivals) {
  const first = rivals.find(it => it.isImportant)?.rule;
  const peers = rivals.filter(it => it.isImportant && it.rule.context === first?.context);
  const winner = peers.findLast(it => it.rule.origin === 'inline') ?? peers.findLast(it => it.rule.layer === first?.layer) ?? rivals.at(-1);
  if (winner?.value === 'revert') return strongest(rivals.filter(it => it.rule.origin === 'browser' && it !== winner)) ?? winner;
  if (winner?.value !== 'revert-layer') return winner;
  const isSameLayer = (/** @type {Rule} */ { layer, origin }) => layer === winner.rule.layer && origin === winner.rule.origin;
  return strongest(rivals.filter(it => !isSameLayer(it.rule))) ?? winner;
}

/**
 * The declaration that gives an element its value, and how far up that is.
 * @param {(depth: number) => Declaration[] | undefined} at the declarations of the element and of each ancestor
 * @param {string} property
 */
export function sourceOf(at, property, depth = 0) {
  for (let declarations; (declarations = at(depth)); depth++) {
    const declaration = strongest(rivalsFor(declarations, property));
    const inherits = declaration?.value === 'inherit' || (INHERITED.test(property) && (!declaration || declaration.value === 'unset'));
    if (!inherits) return declaration && { declaration, depth };
  }
  return undefined;
}
