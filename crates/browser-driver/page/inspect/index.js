// What the driver calls in the isolated world of each frame. Every function takes one object and
// answers with JSON, except where an element is named. An error's message is for the agent to read.
// An action makes one attempt, and answers `{ wait: reason }` if it cannot go ahead yet.
import { aimAt, locateDrop, revealElement } from './actions/aim.js';
import { dropOn, findFileInput, setInputFiles, takeFileInput } from './actions/drop.js';
import { countBoxes, focusBox, pasteInEditor, readBoxes, readEditor } from './actions/editors.js';
import { fillField, focusElement, selectOptions, tickState } from './actions/fields.js';
import { frameIsAt, offsetFromFrame } from './actions/frame-offset.js';
import { releaseGuard } from './actions/guard.js';
import { selectPhrase } from './actions/phrases.js';
import { readMatches, readTarget, readTargets } from './actions/read.js';
import { MISSING } from './actions/subject.js';
import { waitUntil } from './actions/until.js';
import { labelOfAim, spokenLabel } from './aria/label.js';
import { survey } from './dom/facts.js';
import { safe } from './dom/safe.js';
import { selectorFor } from './locators/choice/choose.js';
import { renderLocator } from './locators/notation/write.js';
import { parseTarget } from './locators/target.js';
import { findOne } from './selectors/find.js';
import { queryAll } from './selectors/query.js';
import { spellCondition, spellText } from './selectors/spell.js';
import { settings } from './settings.js';
import { lastRef, lastingRef, moveRef, startRefsAt, steadyRef } from './snapshot/refs.js';
import { takeSnapshot } from './snapshot/take.js';

/**
 * Null with no match.
 * @template T
 * @param {string} selector
 * @param {boolean | undefined} strict
 * @param {(element: Element) => T} look
 */
function lookAt(selector, strict, look) {
  return survey(() => {
    const element = findOne(selector, !!strict);
    return element && look(element);
  });
}

/** @param {{ selector: string, language: string }} options */
function wordLocator({ selector, language }) {
  const locator = renderLocator(selector, 'javascript');
  return { locator, code: language === 'javascript' ? locator : renderLocator(selector, language) };
}

/** @param {string} selector Null with no match. */
function labelOfMatch(selector) {
  try {
    return survey(() => queryAll(selector, 1).map(spokenLabel)[0] ?? null);
  } catch {
    // `count` comes next, and says what is wrong.
    return null;
  }
}

export const api = {
  /** @param {{ refPrefix?: string, firstRef?: number, testIdAttribute?: string, hasSecrets?: boolean }} options */
  configure({ refPrefix, firstRef, testIdAttribute, hasSecrets }) {
    settings.refPrefix = refPrefix ?? '';
    settings.testIdAttribute = testIdAttribute || 'data-testid';
    settings.hasSecrets = !!hasSecrets;
    startRefsAt(firstRef ?? 1);
  },

  /** @param {Parameters<typeof takeSnapshot>[0]} [options] */
  snapshot(options) {
    const snapshot = survey(() => takeSnapshot(options ?? {}));
    return snapshot && { ...snapshot, text: snapshot.text.toWellFormed(), title: safe(document).title.toWellFormed() };
  },

  lastingRef,
  moveRef,
  hasSecrets: () => settings.hasSecrets,
  steadyRef,
  lastRef,

  /** @param {{ target: string, language: string }} options */
  parse({ target, language }) {
    const { selector, hops } = parseTarget(target);
    return { hops, ...wordLocator({ selector, language }), label: hops.length === 1 ? labelOfMatch(hops[0]) : null };
  },
  word: wordLocator,
  /** @param {{ text: string }} options */
  textSelector: ({ text }) => `internal:text=${spellText(text, false)}`,
  /** @param {{ role: string, name?: string | null }} options */
  roleSelector: ({ role, name }) => `internal:role=${role}${typeof name === 'string' ? spellCondition('name', name, false) : ''}`,

  /** @param {{ selector: string }} options */
  generate: ({ selector }) => lookAt(selector, false, selectorFor)?.toWellFormed() ?? null,
  /** @param {{ selector: string, language: string }} options `generate` and `word` in one round trip. */
  describe({ selector, language }) {
    const generated = lookAt(selector, false, selectorFor)?.toWellFormed();
    return generated ? { ...wordLocator({ selector: generated, language }), label: labelOfMatch(selector) } : null;
  },
  /** @param {{ selector: string }} options */
  label: ({ selector }) => lookAt(selector, false, spokenLabel),
  /** @param {Parameters<typeof labelOfAim>[0]} aim */
  labelOfAim: aim => survey(() => labelOfAim(aim)),
  /** @param {Element} element */
  generateFor: element => survey(() => selectorFor(element)).toWellFormed(),

  /** @param {{ selector: string }} options */
  count: ({ selector }) => survey(() => queryAll(selector).length),
  /** @param {{ selector: string, strict?: boolean }} options */
  element: ({ selector, strict }) => lookAt(selector, strict, element => element),
  read: readMatches,
  readTarget,
  readTargets,
  /** @param {{ selector: string }} options Tells the page's own world of each match, and gives their number. */
  handOver({ selector }) {
    const elements = survey(() => queryAll(selector));
    for (const element of elements) safe(element).dispatchEvent(new Event('forge-mcp:element', { composed: true }));
    return elements.length;
  },
  /** @param {{ selector: string }} options */
  checked: ({ selector }) => lookAt(selector, true, tickState) ?? MISSING,

  aim: aimAt,
  locateDrop,
  selectPhrase,
  release: releaseGuard,
  reveal: revealElement,
  frameOffset: offsetFromFrame,
  frameIsAt,
  fill: fillField,
  pasteInEditor,
  readEditor,
  countBoxes,
  focusBox,
  readBoxes,
  focus: focusElement,
  select: selectOptions,
  drop: dropOn,
  findFileInput,
  takeFileInput,
  setFiles: setInputFiles,
  until: waitUntil,
};
