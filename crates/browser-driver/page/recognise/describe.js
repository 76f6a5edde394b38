// Describes an element in several independent ways, and notes what tells it from its look-alikes.
import { Candidate, TELLING, alikesAmong, inItem, itemTextsOf, peersOf, saysOtherThan } from './candidates.js';
import { ancestorsOf, columnOf, dialogOf, hasItemText } from './surroundings.js';
import { isItem, leadingTexts, textsIn } from './texts.js';
import { iconOf, tooltipOf } from './traits.js';
/** @import { Facts } from '../inspect/dom/facts.js' */
/** @import { ElementDescription } from './traits.js' */

const MOST_ITEM_TEXTS = 5;

/**
 * What an element is by itself.
 * @param {Candidate} own
 * @returns {ElementDescription}
 */
export function sketchOf(own) {
  const { facts } = own;
  return {
    ...own.traits,
    title: tooltipOf(facts, own.words),
    icon: own.words.length ? undefined : iconOf(facts),
    ...own.identifiers,
    column: columnOf(facts),
    section: own.sections[0],
    dialog: dialogOf(facts),
  };
}

/**
 * A control that is the only one of its kind still belongs to its row, unless its own words name the row.
 * @param {Candidate} own
 */
function loneItemOf({ facts, kind, words }) {
  const row = ancestorsOf(facts).find(isItem);
  if (!row || (kind === 'field' && words.length) || facts.dom.closest('nav, [role=grid][aria-labelledby], [role=menu]')) return [];
  const [first] = leadingTexts(textsIn(row));
  const namesRow = words.some(it => first && it.includes(first));
  return namesRow ? [] : leadingTexts(textsIn(row, facts));
}

/**
 * The texts that its row or card has, and not all of the others.
 * @param {Candidate} own
 * @param {Candidate[]} alikes
 */
function itemAmong(own, alikes) {
  const texts = itemTextsOf(alikes);
  const others = alikes.filter(it => it !== own).map(it => texts.get(it) ?? []);
  const telling = (texts.get(own) ?? []).filter(text => others.some(other => !other.includes(text)));
  const item = leadingTexts(telling);
  for (const text of telling) {
    const twins = others.filter(other => item.every(wanted => other.includes(wanted)));
    if (item.length < MOST_ITEM_TEXTS && twins.some(twin => !hasItemText(twin, text))) item.push(text);
  }
  return item;
}

/**
 * @param {Facts} facts
 * @param {boolean} reads
 * @returns {ElementDescription}
 */
export function descriptionOf(facts, reads) {
  const own = new Candidate(facts);
  const description = sketchOf(own);
  const found = peersOf(description, reads, saysOtherThan(description));
  const peers = found.some(it => it.facts === facts) ? found.map(it => (it.facts === facts ? own : it)) : [...found, own];
  const alikes = alikesAmong(peers, description, reads, facts);
  const apartAmong = (/** @type {Candidate[]} */ all) =>
    TELLING.filter(trait => own.agrees(description, trait) && all.every(it => it === own || !it.agrees(description, trait)));
  const isInRow = ancestorsOf(facts).some(isItem);
  // Outside a list, a heading or a field's name says more than whatever text happens to stand near.
  const needsItem = alikes.length > 1 && (isInRow || !apartAmong(alikes).some(trait => ['section', 'field', 'role'].includes(trait)));
  const item = needsItem ? itemAmong(own, alikes) : loneItemOf(own);
  if (item.length && inItem(alikes, { item }).includes(own)) description.item = item.map(text => text.toWellFormed());

  const rivals = inItem(alikes, description);
  if (rivals.length < 2) return description;
  const apartBy = apartAmong(rivals);
  return { ...description, alike: rivals.length, ...apartBy.length ? { apartBy } : { position: rivals.indexOf(own) + 1 } };
}
