// What the debugging tools ask of a frame. It builds on `inspect/`.
import { survey } from '../inspect/dom/facts.js';
import { lineage } from '../inspect/dom/safe.js';
import { inspector, selected } from '../view/inspector.js';
import { axeFinish, axeFrame, axeMentions, axePartial, axePrepare, axeTimer } from './axe.js';
import { layoutFaults } from './layout.js';
import { markControls, unmarkControls } from './marks.js';
import { mention } from './mention.js';
import { mentionsIn } from './regions.js';
import { holdStill, letGo, picturesIn } from './still.js';
import { explainStyles } from './styles.js';
import { readVitals, watchVitals } from './vitals.js';

/**
 * A question whose answer may give out refs.
 * @template {unknown[]} A
 * @param {(...all: A) => unknown} question
 */
function withRefs(question) {
  return async (/** @type {A} */ ...all) => ({ value: await survey(() => question(...all)), lastRef: inspector().lastRef() });
}

export const api = {
  axeTimer,
  axePrepare,
  axeFrame,
  axePartial: withRefs(axePartial),
  axeFinish: withRefs(axeFinish),
  axeMentions: withRefs(axeMentions),
  layoutFaults: withRefs(layoutFaults),
  explainStyles: withRefs(explainStyles),
  watchVitals: withRefs(watchVitals),
  readVitals: withRefs(readVitals),
  holdStill: withRefs(holdStill),
  letGo: withRefs(letGo),
  picturesIn: withRefs(picturesIn),
  mentionsIn: withRefs(mentionsIn),
  markControls: withRefs(markControls),
  unmarkControls: withRefs(unmarkControls),
  mention: withRefs(mention),
  isWithin: withRefs((/** @type {Element} */ frame, /** @type {string | null} */ selector) => !selector || lineage(frame).includes(selected(selector))),
  isShown: withRefs((/** @type {Element} */ frame) => frame.checkVisibility({ visibilityProperty: true }) && frame.clientWidth > 1 && frame.clientHeight > 1),
};
