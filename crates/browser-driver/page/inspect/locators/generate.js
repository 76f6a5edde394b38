// Chooses the selector that stands for an element in generated code.
import { factsOf, oncePerSurvey } from '../dom/facts.js';
import { lineage, safe } from '../dom/safe.js';
import { isVisible } from '../dom/visibility.js';
import { queryAll } from '../selectors/query.js';
import { cssPath } from './css-path.js';
import { COST, cssClue, structuralProposals, wordedProposals } from './proposals.js';
/** @import { Facts } from '../dom/facts.js' */
/** @import { Proposal } from './proposals.js' */

/** A position further down a list than this is too fragile to offer. */
const FURTHEST_POSITION = 5;

/**
 * Earlier clues weigh more, since all that follows depends on them.
 * @param {Proposal | null} proposal
 */
function costOf(proposal) {
  return proposal ? proposal.reduce((sum, clue, index) => sum + clue.cost * (proposal.length - index), 0) : Infinity;
}

/** @param {Proposal} proposal */
function spellProposal(proposal) {
  return proposal.map(({ engine, body }, index) => {
    const joint = index === 0 ? '' : engine === 'css' && proposal[index - 1].engine === 'css' ? ' ' : ' >> ';
    return joint + (engine === 'css' ? body : `${engine}=${body}`);
  }).join('');
}

/**
 * The first few matches, which are all that it takes to judge a proposal.
 * @param {string} selector
 * @param {number} [limit]
 */
function matchesOf(selector, limit = FURTHEST_POSITION + 1) {
  return oncePerSurvey(`${limit} matches of ${selector}`, () => {
    try {
      return queryAll(selector, limit);
    } catch {
      // A tag or an attribute value that CSS cannot spell only rules out its own proposal.
      return [];
    }
  });
}

/**
 * @param {Proposal} proposal
 * @param {number} position
 * @param {number} count
 * @returns {Proposal}
 */
function positioned(proposal, position, count) {
  return count === 1 ? proposal : [...proposal, { engine: 'nth', body: String(position), cost: COST.position }];
}

/** @param {Facts} facts */
function pathProposal(facts) {
  const css = cssPath(facts, matchesOf);
  const matches = matchesOf(css, Infinity);
  return positioned([cssClue(css, COST.path)], matches.indexOf(facts.element), matches.length);
}

/**
 * Each ancestor that holds few enough of the matches to be of help, with the target's place among those.
 * @param {Facts} target
 * @param {Element[]} matches
 */
function narrowingAncestors(target, matches) {
  const ancestors = lineage(target.element).slice(1);
  const heights = new Map(ancestors.map((ancestor, height) => [ancestor, height]));
  // How far above the target each match first shares an ancestor with it.
  const meetings = matches.map(match => {
    let above = factsOf(match).parent;
    while (above && !heights.has(above.element)) above = above.parent;
    return (above && heights.get(above.element)) ?? Infinity;
  });
  const overall = matches.indexOf(target.element);
  const helpful = [];
  for (const [height, ancestor] of ancestors.entries()) {
    const inside = matches.filter((_, index) => meetings[index] <= height);
    if (inside.length > FURTHEST_POSITION) break;
    const position = inside.indexOf(target.element);
    if (inside.length === 1 || position !== overall) helpful.push({ ancestor: factsOf(ancestor), position, count: inside.length });
  }
  return helpful;
}

class Chooser {
  /** @type {Map<Facts, Proposal>[]} The choice for each ancestor, without and with its content. */
  #anchors = [new Map(), new Map()];

  /**
   * @param {Facts} facts
   * @param {boolean} isTarget
   * @param {boolean} useContent
   * @returns {Proposal}
   */
  choose(facts, isTarget, useContent) {
    if (facts.element === safe(document).documentElement) return [cssClue('html', 1)];
    const ranked = [
      ...wordedProposals(facts, isTarget, useContent).map(proposal => ({ proposal, worded: true })),
      ...structuralProposals(facts, useContent).map(proposal => ({ proposal, worded: false })),
    ].sort((a, b) => costOf(a.proposal) - costOf(b.proposal));

    /** @type {Proposal | null} */
    let best = null;
    /** @param {Proposal} proposal */
    const offer = proposal => {
      if (costOf(proposal) < costOf(best)) best = proposal;
    };
    for (const { proposal, worded } of ranked) {
      // Whatever is built on a proposal costs more than it does.
      if (costOf(proposal) >= costOf(best)) break;
      const matches = matchesOf(spellProposal(proposal));
      const overall = matches.indexOf(facts.element);
      if (overall < 0) continue;
      offer(positioned(proposal, overall, matches.length));
      if (matches.length === 1) break;
      if (!isTarget) continue;
      const every = matches.length > FURTHEST_POSITION ? matchesOf(spellProposal(proposal), Infinity) : matches;
      for (const { ancestor, position, count } of narrowingAncestors(facts, every)) {
        const within = positioned(proposal, position, count);
        const atBest = costOf([cssClue('', COST.testId), ...within]);
        if (atBest < costOf(best)) offer([...this.#anchor(ancestor, !worded), ...within]);
      }
    }
    return best ?? pathProposal(facts);
  }

  /**
   * @param {Facts} facts
   * @param {boolean} useContent
   */
  #anchor(facts, useContent) {
    const known = this.#anchors[Number(useContent)];
    const proposal = known.get(facts) ?? this.choose(facts, false, useContent);
    known.set(facts, proposal);
    return proposal;
  }
}

/**
 * The icon in a button stands for the button.
 * @param {Element} element
 */
function enclosingControl(element) {
  const dom = /** @type {HTMLElement} */ (safe(element));
  if (dom.matches('input, textarea, select') || dom.isContentEditable) return element;
  const control = lineage(element).find(above => safe(above).matches('a, button, input, select, [role=button], [role=checkbox], [role=link], [role=radio]'));
  return control && isVisible(factsOf(control)) ? control : element;
}

/**
 * Call it inside a survey.
 * @param {Element} element
 */
export function selectorFor(element) {
  return spellProposal(new Chooser().choose(factsOf(enclosingControl(element)), true, true));
}
