// Weighs the evidence for each candidate. It names an element only if all of that points one way.
import { TELLING, alikesAmong, inItem, peersOf } from './candidates.js';
import { shownHeadings, titleOf } from './surroundings.js';
import { iconOf, kindOf } from './traits.js';
import { NEARNESS, hasLetters, nearness, saysAsMuch } from './words.js';
/** @import { Candidate } from './candidates.js' */
/** @import { ElementDescription } from './traits.js' */

/**
 * `otherwise` says how the chosen one differs. `isLoose` is set if a better one might still appear.
 * @typedef {{ chosen?: Candidate, otherwise?: string[], isLoose?: boolean, doubt?: string, rivals?: Candidate[] }} Verdict
 */

const TRAIT_NAMES = { testId: 'test id', field: 'field name', id: 'id' };

/**
 * The candidates that every trait which favours any of them favours.
 * @param {Candidate[]} all
 * @param {ElementDescription} description
 */
function favoured(all, description) {
  // Links become buttons, and buttons links, without meaning anything else.
  const telling = TELLING.filter(trait => trait !== 'role' || !description.apartBy || description.apartBy.includes(trait));
  const votes = telling.map(trait => all.filter(it => it.agrees(description, trait)));
  // A tooltip may have become the name.
  const saysTooltip = (/** @type {Candidate} */ it) => it.isIdentified(description) && it.words.includes(description.title ?? '');
  const sayingSame = all.filter(it => it.nearness === NEARNESS.same);
  votes.push(sayingSame.length ? [...sayingSame, ...all.filter(saysTooltip)] : []);
  return all.filter(it => votes.every(vote => !vote.length || vote.includes(it)));
}

/**
 * @param {Candidate[]} all
 * @param {ElementDescription} description
 * @returns {Verdict}
 */
function singleOut(all, description) {
  const best = all.length > 1 ? favoured(all, description) : all;
  if (description.position) {
    const chosen = all[description.position - 1];
    if (all.length === description.alike && best.includes(chosen)) return { chosen };
    return { doubt: `It was known only as number ${description.position} of ${description.alike} alike, and there are ${all.length} now`, rivals: all };
  }
  if (best.length !== 1) return { doubt: best.length ? 'Several elements fit' : 'The evidence is split', rivals: best.length ? best : all };
  // What is left of several may be one of the others.
  if (description.apartBy && !description.apartBy.some(trait => best[0].agrees(description, trait))) {
    return { doubt: `It was told from others like it by its ${description.apartBy.join(', ')}, and none has that now`, rivals: all };
  }
  return { chosen: best[0] };
}

/**
 * Why an element that has the right words may still be another.
 * @param {Candidate} chosen
 * @param {Candidate[]} peers
 * @param {ElementDescription} description
 * @returns {Verdict | undefined}
 */
function objectionTo(chosen, peers, description) {
  const doubting = (/** @type {string} */ doubt, others = /** @type {Candidate[]} */ ([])) => ({ doubt, rivals: [chosen, ...others] });
  for (const [trait, name] of Object.entries(TRAIT_NAMES)) {
    const holders = chosen.agrees(description, trait) ? [] : peers.filter(it => it.agrees(description, trait));
    // In a list, ids and field names often go with the place and not with the row.
    const others = holders.filter(it => !(description.item && it.nearness > NEARNESS.none) && !it.facts.dom.contains(chosen.facts.element));
    if (others.length) return doubting(`The evidence is split: its words are on one element, and its ${name} on another`, others);
  }
  const recorded = [description.name ?? [], description.text ?? [], description.title ?? []].flat();
  const isStrange = (/** @type {string} */ words) => hasLetters(words) && !recorded.some(it => nearness(it, words) || saysAsMuch(it, words));
  if (chosen.kind === 'pressable' && chosen.words.some(isStrange)) return doubting('Its words have changed');
  if (description.icon && (iconOf(chosen.facts) ?? description.icon) !== description.icon) return doubting('It shows another icon');
  if (chosen.isIdentified(description) || description.item) return undefined;
  if (!recorded.length && !description.position && !chosen.agrees(description, 'icon') && (description.icon || chosen.kind === 'pressable')) {
    return doubting('It has no words, and nothing else shows that it is the same');
  }
  const { section } = description;
  if (!section || chosen.agrees(description, 'section')) return undefined;
  const isElsewhere = shownHeadings().some(it => nearness(section, titleOf(it)) === NEARNESS.same) || peers.some(it => it.agrees(description, 'section'));
  const isRetitled = !chosen.sections.length || chosen.sections.some(title => saysAsMuch(section, title));
  return isElsewhere || !isRetitled ? doubting(`It is not under ${JSON.stringify(section)}`) : undefined;
}

/**
 * @param {Candidate} chosen
 * @param {ElementDescription} description
 */
function differences(chosen, description) {
  const { role } = chosen.traits;
  const lost = Object.entries(TRAIT_NAMES).filter(([trait]) => trait in description && !chosen.agrees(description, trait));
  return [
    ...chosen.nearness < NEARNESS.same && chosen.kind !== 'other' ? [`it says ${JSON.stringify(chosen.words[0])}`] : [],
    ...role !== description.role && description.role ? [`its role is ${role ?? 'none'}`] : [],
    ...lost.map(([, name]) => `its ${name} has changed`),
    ...description.section && !chosen.agrees(description, 'section') ? ['it is under another heading'] : [],
  ];
}

/**
 * @param {ElementDescription} description
 * @param {boolean} reads
 * @returns {Verdict}
 */
export function verdictOn(description, reads) {
  const peers = peersOf(description, reads);
  const alikes = alikesAmong(peers, description, reads);
  if (!alikes.length) {
    const heirs = peers.filter(it => it.isIdentified(description));
    return heirs.length ? { doubt: 'Its words have changed, or it has moved', rivals: heirs } : { rivals: peers };
  }
  const fitting = inItem(alikes, description);
  if (!fitting.length) return { doubt: `None is in a row or card with ${JSON.stringify(description.item)}`, rivals: alikes };
  const verdict = singleOut(fitting, description);
  const { chosen } = verdict;
  if (!chosen) return verdict;
  const isLoose = !chosen.isIdentified(description) && !reads && (chosen.nearness < NEARNESS.same || chosen.traits.role !== description.role);
  return objectionTo(chosen, peers, description) ?? { chosen, isLoose, otherwise: differences(chosen, description) };
}

/**
 * The same for the one element that is at a point, has the focus, or matches a selector.
 * @param {Candidate} given
 * @param {ElementDescription} description
 * @returns {Verdict}
 */
export function verdictOnGiven(given, description) {
  if (description.byPosition) return given.kind === kindOf(description) ? { chosen: given } : { doubt: 'Another kind of element is there', rivals: [given] };
  const { chosen } = verdictOn(description, false);
  const { dom, element } = given.facts;
  if (chosen && (chosen.facts.dom.contains(element) || (given.kind === 'other' && dom.contains(chosen.facts.element)))) return { chosen: given };
  const fits = !chosen && !description.item && given.traits.role === description.role && given.judgeWords(description, false) > NEARNESS.none;
  return fits ? { chosen: given } : { doubt: 'Another element is there', rivals: [given] };
}
