// The input is a target, as an agent might write it.
import assert from 'node:assert/strict';
import { renderLocator } from '../../../crates/browser-driver/page/inspect/locators/notation/write.js';
import { parseTarget } from '../../../crates/browser-driver/page/inspect/locators/target.js';
import { parseConditions } from '../../../crates/browser-driver/page/inspect/selectors/conditions.js';
import { parseCss } from '../../../crates/browser-driver/page/inspect/selectors/css-parse.js';
import { Chain } from '../../../crates/browser-driver/page/inspect/selectors/steps.js';

/** The parsers may refuse anything, but only with a plain error, whose message is for the agent. */
export function fuzz(source) {
  const [target] = [parseTarget, text => new Chain(text), parseCss, parseConditions].map(parse => {
    try {
      return parse(source);
    } catch (error) {
      assert.equal(error.constructor, Error, error.stack);
      return undefined;
    }
  });
  for (const language of ['javascript', 'python', 'java', 'csharp']) {
    assert.equal(typeof renderLocator(target?.selector ?? source, language), 'string');
  }
}
