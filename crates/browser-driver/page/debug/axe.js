// Runs axe-core, which the driver loads into this world, one frame at a time.
import { after } from '../delay.js';
import { selected } from '../view/inspector.js';
import { mention } from './mention.js';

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

/** @param {{ selector?: string, context?: unknown }} scope */
export async function axePartial({ selector, context }) {
  const scope = selector ? selected(selector) : context ?? document;
  const frames = axeCore().utils.getFrameContexts(scope, AXE_OPTIONS);
  return { frames, partial: JSON.stringify(await axeCore().runPartial(scope, AXE_OPTIONS)) };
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
  return selectors.map(axeFrame).map(element => element && mention(element));
}
