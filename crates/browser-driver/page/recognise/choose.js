// Weighs the evidence for each candidate. It names an element only if all of that points one way.
import { TELLING, alikesAmong, inItem, peersOf } from './candidates.js';
import { shownHeadings, titleOf } from './surroundings.js';
import { iconOf, kindOf } from './traits.js';
import { NEARNESS, hasLetters, nearness, saysAsMuch } from './words.js';
/** @import { Candidate } from './candidates.js' */
/** @import { Portrait } from './traits.js' */

/**
 * `otherwise` says how the chosen one differs. `isLoose` is set if a better one might still appear.
 * @typedef {{ chosen?: Candidate, otherwise?: string[], isLoose?: boolean, doubt?: string, rivals?: Candidate[] }} Verdict
 */

const TRAIT_NAMES = { testId: 'test id', field: 'field name', id: 'id' };

/**
 * The candidates that every trait which favours any of them favours.
 * @param {Candidate[]} all
 * @param {Portrait} portrait
 */
function favoured(all, portrait) {
  // Links become buttons, and buttons links, without meaning anything else.
  const telling = TELLING.filter(trait => trait !== 'role' || !portrait.apartBy || portrait.apartBy.includes(trait));
  const votes = telling.map(trait => all.filter(it => it.agrees(portrait, trait)));
  // A tooltip may have become the name.
  const saysTooltip = (/** @type {Candidate} */ it) => it.isIdentified(portrait) && it.words.includes(portrait.title ?? '');
  const sayingSame = all.filter(it => it.nearness === NEARNESS.same);
  votes.push(sayingSame.length ? [...sayingSame, ...all.filter(saysTooltip)] : []);
  return all.filter(it => votes.every(vote => !vote.length || vote.includes(it)));
}

/**
 * @param {Candidate[]} all
 * @param {Portrait} portrait
 * @returns {Verdict}
 */
function singleOut(all, portrait) {
  const best = all.length > 1 ? favoured(all, portrait) : all;
  if (portrait.position) {
    const chosen = all[portrait.position - 1];
    if (all.length === portrait.alike && best.includes(chosen)) return { chosen };
    return { doubt: `It was known only as number ${portrait.position} of ${portrait.alike} alike, and there are ${all.length} now`, rivals: all };
  }
  if (best.length !== 1) return { doubt: best.length ? 'Several elements fit' : 'The evidence is split', rivals: best.length ? best : all };
  // What is left of several may be one of the others.
  if (portrait.apartBy && !portrait.apartBy.some(trait => best[0].agrees(portrait, trait))) {
    return { doubt: `It was told from others like it by its ${portrait.apartBy.join(', ')}, and none has that now`, rivals: all };
  }
  return { chosen: best[0] };
}

/**
 * Why an element that has the right words may still be another.
 * @param {Candidate} chosen
 * @param {Candidate[]} peers
 * @param {Portrait} portrait
 * @returns {Verdict | undefined}
 */
function objectionTo(chosen, peers, portrait) {
  const doubting = (/** @type {string} */ doubt, others = /** @type {Candidate[]} */ ([])) => ({ doubt, rivals: [chosen, ...others] });
  for (const [trait, name] of Object.entries(TRAIT_NAMES)) {
    const holders = chosen.agrees(portrait, trait) ? [] : peers.filter(it => it.agrees(portrait, trait));
    // In a list, ids and field names often go with the place and not with the row.
    const others = holders.filter(it => !(portrait.item && it.nearness > NEARNESS.none) && !it.facts.dom.contains(chosen.facts.element));
    if (others.length) return doubting(`The evidence is split: its words are on one element, and its ${name} on another`, others);
  }
  const recorded = [portrait.name ?? [], portrait.text ?? [], portrait.title ?? []].flat();
  const isStrange = (/** @type {string} */ words) => hasLetters(words) && !recorded.some(it => nearness(it, words) || saysAsMuch(it, words));
  if (chosen.kind === 'pressable' && chosen.words.some(isStrange)) return doubting('Its words have changed');
  if (portrait.icon && (iconOf(chosen.facts) ?? portrait.icon) !== portrait.icon) return doubting('It shows another icon');
  if (chosen.isIdentified(portrait) || portrait.item) return undefined;
  if (!recorded.length && !portrait.position && !chosen.agrees(portrait, 'icon') && (portrait.icon || chosen.kind === 'pressable')) {
    return doubting('It has no words, and nothing else shows that it is the same');
  }
  const { section } = portrait;
  if (!section || chosen.agrees(portrait, 'section')) return undefined;
  const isElsewhere = shownHeadings().some(it => nearness(section, titleOf(it)) === NEARNESS.same) || peers.some(it => it.agrees(portrait, 'section'));
  const isRetitled = !chosen.sections.length || chosen.sections.some(title => saysAsMuch(section, title));
  return isElsewhere || !isRetitled ? doubting(`It is not under ${JSON.stringify(section)}`) : undefined;
}

/**
 * @param {Candidate} chosen
 * @param {Portrait} portrait
 */
function differences(chosen, portrait) {
  const { role } = chosen.traits;
  const lost = Object.entries(TRAIT_NAMES).filter(([trait]) => trait in portrait && !chosen.agrees(portrait, trait));
  return [
    ...chosen.nearness < NEARNESS.same && chosen.kind !== 'other' ? [`it says ${JSON.stringify(chosen.words[0])}`] : [],
    ...role !== portrait.role && portrait.role ? [`its role is ${role ?? 'none'}`] : [],
    ...lost.map(([, name]) => `its ${name} has changed`),
    ...portrait.section && !chosen.agrees(portrait, 'section') ? ['it is under another heading'] : [],
  ];
}

/**
 * @param {Portrait} portrait
 * @param {boolean} reads
 * @returns {Verdict}
 */
export function verdictOn(portrait, reads) {
  const peers = peersOf(portrait, reads);
  const alikes = alikesAmong(peers, portrait, reads);
  if (!alikes.length) {
    const heirs = peers.filter(it => it.isIdentified(portrait));
    return heirs.length ? { doubt: 'Its words have changed, or it has moved', rivals: heirs } : { rivals: peers };
  }
  const fitting = inItem(alikes, portrait);
  if (!fitting.length) return { doubt: `None is in a row or card with ${JSON.stringify(portrait.item)}`, rivals: alikes };
  const verdict = singleOut(fitting, portrait);
  const { chosen } = verdict;
  if (!chosen) return verdict;
  const isLoose = !chosen.isIdentified(portrait) && !reads && (chosen.nearness < NEARNESS.same || chosen.traits.role !== portrait.role);
  return objectionTo(chosen, peers, portrait) ?? { chosen, isLoose, otherwise: differences(chosen, portrait) };
}

/**
 * The same for the one element that is at a point, has the focus, or matches a selector.
 * @param {Candidate} given
 * @param {Portrait} portrait
 * @returns {Verdict}
 */
export function verdictOnGiven(given, portrait) {
  if (portrait.byPosition) return given.kind === kindOf(portrait) ? { chosen: given } : { doubt: 'Another kind of element is there', rivals: [given] };
  const { chosen } = verdictOn(portrait, false);
  const { dom, element } = given.facts;
  if (chosen && (chosen.facts.dom.contains(element) || (given.kind === 'other' && dom.contains(chosen.facts.element)))) return { chosen: given };
  const fits = !chosen && !portrait.item && given.traits.role === portrait.role && given.judgeWords(portrait, false) > NEARNESS.none;
  return fits ? { chosen: given } : { doubt: 'Another element is there', rivals: [given] };
}
