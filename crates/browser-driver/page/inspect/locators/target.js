// Turns what an agent types as a target, a selector or a locator, into a selector for each frame on its way.
import { Chain } from '../selectors/steps.js';
import { messageOf } from '../strings.js';
import { selectorOfCalls } from './notation/methods.js';
import { readCalls } from './notation/read.js';

/** No selector starts with a call, and every locator does. */
const STARTS_WITH_CALL = /^\s*(?:[Pp]age\s*\.\s*)?\w+\s*\(/;

/**
 * @param {string} target
 * @returns {{ selector: string, hops: string[] }} Each hop but the last selects an iframe.
 */
export function parseTarget(target) {
  let chain;
  try {
    chain = new Chain(STARTS_WITH_CALL.test(target) ? selectorOfCalls(readCalls(target)) : target);
  } catch (cause) {
    // Upstream has this first line for any target that it cannot read, so the reason goes below it.
    throw new Error(`Unexpected token "" while parsing css selector "". Did you mean to CSS.escape it?
The target is neither a selector nor a locator: ${messageOf(cause)}`, { cause });
  }
  return { selector: chain.source, hops: chain.hops };
}
