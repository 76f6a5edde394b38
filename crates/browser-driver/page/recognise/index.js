// Describes an element for a flow, finds it again, and reads what followed a step. It builds on `inspect/`.
import { factsOf, survey } from '../inspect/dom/facts.js';
import { isPassword } from '../inspect/dom/preview.js';
import { deepestAt, safe } from '../inspect/dom/safe.js';
import { settings } from '../inspect/settings.js';
import { inspector, selected } from '../view/inspector.js';
import { Candidate, itemTextsOf } from './candidates.js';
import { verdictOn, verdictOnGiven } from './choose.js';
import { elementOf, handleOf, isInNotice, isOfThisDocument, passwordValues, controlStateOf } from './controls.js';
import { descriptionOf, sketchOf } from './describe.js';
import { signsFor } from './signs.js';
import { leadingTexts } from './texts.js';
/** @import { ElementDescription } from './traits.js' */

/** @typedef {{ selector?: string, point?: [number, number], focus?: boolean }} Whereabouts */

const MOST_RIVALS = 8;

/** @param {Whereabouts} whereabouts */
function elementAt({ selector, point }) {
  if (selector) return selected(selector);
  const element = deepestAt(point);
  if (!element || safe(element).matches('html, body, iframe, frame')) return null;
  return point ? safe(element).closest('a, button, [role=button]') ?? element : element;
}

/** @param {Candidate[]} rivals */
function mentions(rivals) {
  const items = itemTextsOf(rivals);
  return rivals.slice(0, MOST_RIVALS).map(rival => {
    const item = rivals.some(it => it !== rival && it.words[0] === rival.words[0]) ? leadingTexts(items.get(rival) ?? []) : [];
    return { ref: inspector().lastingRef(rival.facts.element), element: { ...sketchOf(rival), item: item.map(text => text.toWellFormed()) } };
  });
}

/** @param {Element} element */
const controlAt = element => ({ handle: handleOf(element), state: controlStateOf(element) });

export const api = {
  /** @param {{ at: Whereabouts, reads: boolean, testIdAttribute: string }} options */
  describe({ at, reads, testIdAttribute }) {
    settings.testIdAttribute = testIdAttribute || 'data-testid';
    const element = elementAt(at);
    return element && survey(() => ({
      description: descriptionOf(factsOf(element), reads),
      isPassword: isPassword(element),
      isInNotice: isInNotice(element),
      control: controlAt(element),
    }));
  },

  /** @param {{ description: ElementDescription, at?: Whereabouts, reads: boolean, testIdAttribute: string }} options */
  choose({ description, at, reads, testIdAttribute }) {
    settings.testIdAttribute = testIdAttribute || 'data-testid';
    const given = at && elementAt(at);
    if (at && !given) return {};
    return survey(() => {
      const { chosen, rivals = [], ...rest } = given ? verdictOnGiven(new Candidate(factsOf(given)), description) : verdictOn(description, reads);
      const found = chosen && { chosen: inspector().lastingRef(chosen.facts.element), isIdentified: chosen.isIdentified(description), control: controlAt(chosen.facts.element) };
      return { ...rest, ...found, rivals: mentions(rivals), lastRef: inspector().lastRef() };
    });
  },

  /**
   * What a control holds now. One that the page has drawn anew is found again by its description.
   * @param {{ handle: string, description: ElementDescription }} options
   */
  state: ({ handle, description }) => survey(() => {
    if (!isOfThisDocument(handle)) return null;
    const known = elementOf(handle);
    const element = known && safe(known).isConnected ? known : !description.byPosition && verdictOn(description, false).chosen?.facts.element;
    return element ? controlStateOf(element) : null;
  }),

  /** @param {{ at?: Whereabouts }} options */
  passwords({ at }) {
    const element = at && elementAt(at);
    return { values: passwordValues(), isPassword: !!element && isPassword(element) };
  },

  /**
   * As JSON text, since the protocol is slow to copy thousands of lines.
   * @param {Parameters<typeof signsFor>[0]} question
   */
  signs: question => JSON.stringify(survey(() => signsFor(question))),

  /** @param {Element} frame */
  frameNames: frame => (frame.checkVisibility() ? ['title', 'name', 'id'].flatMap(name => frame.getAttribute(name) || []) : null),
};
