// Runs axe-core, which the driver loads into this world, one frame at a time.
import { after } from '../delay.js';
import { survey } from '../inspect/dom/facts.js';
import { selected } from '../view/inspector.js';
import { mention } from './mention.js';
import { sampleOf } from './sample.js';

/** Without `preload` it makes no request of its own. */
const AXE_OPTIONS = { resultTypes: ['violations'], preload: false, ancestry: true };

/** @typedef {string | string[]} AxeSelector */

/** @returns {any} */
const axeCore = () => /** @type {any} */ (globalThis).axe;

/**
 * Its `setTimeout`, which works in a frame that cannot run scripts too.
 * @param {() => void} callback
 * @param {number} [delay]
 */
export function axeTimer(callback, delay) {
  after(delay ?? 0, callback);
}

/** @param {AxeSelector} selector */
export function axeFrame(selector) {
  return axeCore().utils.shadowSelect(selector);
}

/** @type {Set<Element> | null} The elements that the rules look at, if not all. */
let sample = null;
/** @type {Element[]} The elements of the last results, which name each by its index. */
let named = [];
/** @type {Map<Element, number>} */
const indexes = new Map();

/**
 * axe-core would spell three paths for each element that it has checked, at a cost that grows with its siblings.
 * Only a frame needs one, to join its results to those of its parent.
 * @param {any} found
 */
function specOf(found) {
  const { element, nodeIndexes } = found;
  if (!element || /^i?frame$/.test(element.localName)) return found.toJSON();
  if (!indexes.has(element)) indexes.set(element, named.push(element) - 1);
  const path = [`${indexes.get(element)}`];
  return { selector: path, ancestry: path, xpath: ['/'], source: '', nodeIndexes };
}

/** A context with thousands of exclusions takes quadratic time, so the rules themselves pass over what is not checked. */
export function axePrepare() {
  axeCore().utils.nodeSerializer?.update({ toSpec: specOf });
  for (const rule of axeCore()._audit.rules) {
    const { matches } = rule;
    /** @type {(node: Element, ...rest: unknown[]) => boolean} */
    rule.matches = (node, ...rest) => (!sample || sample.has(node)) && matches.call(rule, node, ...rest);
  }
}

/** @param {{ selector?: string, context?: unknown }} scope */
export async function axePartial({ selector, context }) {
  const { checked, total } = survey(() => sampleOf(selector));
  sample = checked.length < total ? new Set(checked) : null;
  named = [];
  const scope = selector ? selected(selector) : context ?? document;
  const frames = axeCore().utils.getFrameContexts(scope, AXE_OPTIONS);
  try {
    return { frames, partial: JSON.stringify(await axeCore().runPartial(scope, AXE_OPTIONS)) };
  } finally {
    sample = null;
    indexes.clear();
  }
}

/** @param {Record<string, string | number>} data Of a text against its background, or of a link against the text around it. */
function contrastInWords(data) {
  const { fgColor, bgColor, nodeColor, parentColor, nodeBackgroundColor, parentBackgroundColor } = data;
  const beside = `${nodeColor ?? nodeBackgroundColor} beside ${parentColor ?? parentBackgroundColor}`;
  const needed = data.expectedContrastRatio ?? `${data.requiredContrastRatio}:1`;
  return `${fgColor ? `${fgColor} on ${bgColor}` : beside} is ${data.contrastRatio}:1, and needs ${needed}`;
}

/** @param {(string | null)[]} partials each frame's, in the order of the document */
export async function axeFinish(partials) {
  const { violations } = await axeCore().finishRun(partials.map(partial => partial && JSON.parse(partial)), AXE_OPTIONS);
  return violations.flatMap((/** @type {any} */ { id, impact, help, nodes }) => nodes.map((/** @type {any} */ node) => {
    const colors = node.any.find((/** @type {any} */ check) => check.data?.contrastRatio)?.data;
    return { rule: id, impact: impact ?? 'minor', help, detail: colors ? contrastInWords(colors) : '', path: node.ancestry };
  }));
}

/** @param {AxeSelector[]} selectors */
export function axeMentions(selectors) {
  const elements = selectors.map(selector => named[Number(selector)] ?? axeFrame(selector));
  named = [];
  return elements.map(element => (element?.isConnected ? mention(element) : null));
}
