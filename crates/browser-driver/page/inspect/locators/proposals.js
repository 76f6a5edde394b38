// The selectors that might single out an element, each with a cost: the cheaper, the better it reads
// and the longer it is likely to hold.
import { labelTexts, traceDescription, traceName } from '../aria/name.js';
import { isPresentational, roleOf } from '../aria/roles.js';
import { textOf } from '../dom/text.js';
import { doubleQuoted, spellCondition, spellText } from '../selectors/spell.js';
import { settings } from '../settings.js';
import { escapePattern, flatString, wordSet } from '../strings.js';
import { idCss, tagCss } from './css-path.js';
import { LONGEST_PHRASE, looksGenerated, phrasesOf } from './phrases.js';
/** @import { Facts } from '../dom/facts.js' */

/** @typedef {{ engine: string, body: string, cost: number }} Clue */
/** @typedef {Clue[]} Proposal */

/** These decide which locator is shown, so they are part of the output format. */
export const COST = {
  testId: 1, foreignTestId: 2, frameAttribute: 10,
  roleAndName: 100, placeholder: 120, label: 140, alt: 160, text: 180, title: 200, wholeText: 250,
  id: 500, role: 510, formAttribute: 520, formTag: 521, tag: 530,
  position: 1e4, path: 1e7,
  exactness: 5, description: 1,
};

const USUAL_TEST_IDS = ['data-testid', 'data-test-id', 'data-test'];
const NAMED_TAGS = wordSet('button fieldset form input keygen map meta object output param select textarea');
const ALT_TAGS = wordSet('applet area img input');

/**
 * @param {string} body
 * @param {number} cost
 * @returns {Clue}
 */
export function cssClue(body, cost) {
  return { engine: 'css', body, cost };
}

/**
 * A clue that quotes the page, and costs a little more the longer it is.
 * @param {string} engine
 * @param {string} body
 * @param {number} cost
 * @returns {Clue}
 */
function wordedClue(engine, body, cost) {
  return { engine: `internal:${engine}`, body, cost: cost + Math.min(10, Math.floor(body.length / 10)) };
}

/**
 * One proposal for the whole text, matched exactly, and then one for each of its phrases.
 * @param {string} engine
 * @param {string} text
 * @param {number} cost
 * @param {(text: string, exact: boolean) => string} spell
 * @returns {Proposal[]}
 */
function wordings(engine, text, cost, spell) {
  const loose = phrasesOf(text).map(({ phrase, merit }) => [wordedClue(engine, spell(phrase, false), cost - merit)]);
  return [[wordedClue(engine, spell(text, true), cost + COST.exactness)], ...loose];
}

/**
 * @param {Facts} facts
 * @param {'alt' | 'placeholder' | 'title'} name
 */
function attributeWordings(facts, name) {
  const value = facts.attribute(name);
  return value ? wordings('attr', value, COST[name], (text, exact) => spellCondition(name, text, exact)) : [];
}

/**
 * Narrows a clue that many elements share by the text inside.
 * @param {Clue} kind
 * @param {string} text
 * @param {boolean} offerWhole
 * @returns {Proposal[]}
 */
function narrowedByText(kind, text, offerWhole) {
  const filters = text ? wordings('has-text', text, COST.text, spellText).slice(1) : [];
  if (offerWhole && text.length <= LONGEST_PHRASE) {
    const whole = new RegExp(`^${escapePattern(text)}$`);
    filters.push([wordedClue('has-text', spellText(whole, false), COST.wholeText)]);
  }
  return filters.map(filter => [kind, ...filter]);
}

/** @param {Facts} facts */
function usableRole(facts) {
  const role = roleOf(facts);
  return isPresentational(role) ? '' : role;
}

/**
 * @param {Facts} facts
 * @param {string} text
 * @param {boolean} isTarget
 * @param {boolean} useContent
 * @returns {Proposal[]}
 */
function roleProposals(facts, text, isTarget, useContent) {
  const role = usableRole(facts);
  if (!role) return [];
  const [name, description] = [traceName(facts), traceDescription(facts)].map(traced => traced.fromContent && !useContent ? '' : flatString(traced.text));
  // Icon fonts draw their glyphs from the private use area.
  if (!/\P{Co}/u.test(name)) {
    const described = { engine: 'internal:role', body: role + spellCondition('description', description, true), cost: COST.role + COST.description };
    return [...description ? [[described]] : [], ...narrowedByText({ engine: 'internal:role', body: role, cost: COST.role }, text, isTarget)];
  }
  /** @type {(text: string, exact: boolean) => string} */
  const named = (phrase, exact) => role + spellCondition('name', phrase, exact);
  const proposals = wordings('role', name, COST.roleAndName, named);
  if (!description) return proposals;
  const cost = COST.roleAndName + COST.description;
  return [...proposals, ...wordings('role', name, cost, (phrase, exact) => named(phrase, exact) + spellCondition('description', description, exact))];
}

/**
 * Proposals that go by what the element says.
 * @param {Facts} facts
 * @param {boolean} isTarget False for an ancestor that only narrows the search.
 * @param {boolean} useContent False where the target's clue already quotes the content.
 * @returns {Proposal[]}
 */
export function wordedProposals(facts, isTarget, useContent) {
  if (facts.tag === 'select') return [];
  const text = useContent ? textOf(facts).tidied : '';
  return [
    ...useContent ? attributeWordings(facts, 'title') : [],
    ...useContent && ALT_TAGS.has(facts.tag) ? attributeWordings(facts, 'alt') : [],
    ...text && isTarget ? wordings('text', text, COST.text, spellText).slice(text.length > LONGEST_PHRASE ? 1 : 0) : [],
    ...text ? narrowedByText(cssClue(tagCss(facts), COST.tag), text, isTarget) : [],
    ...roleProposals(facts, text, isTarget, useContent),
  ];
}

/**
 * Proposals that go by what the element is.
 * @param {Facts} facts
 * @param {boolean} useContent
 * @returns {Proposal[]}
 */
export function structuralProposals(facts, useContent) {
  const tag = tagCss(facts);
  const testIds = settings.testIdAttribute.split(',');
  /** @type {(prefix: string, names: string[], cost: number) => Proposal[]} */
  const byAttributes = (prefix, names, cost) => names.flatMap(name => {
    const value = facts.attribute(name);
    return value ? [[cssClue(`${prefix}[${name}=${doubleQuoted(value)}]`, cost)]] : [];
  });

  const proposals = byAttributes('', USUAL_TEST_IDS.filter(name => !testIds.includes(name)), COST.foreignTestId);
  const id = facts.attribute('id');
  if (id && !looksGenerated(id)) proposals.push([cssClue(idCss(id), COST.id)]);
  proposals.push([cssClue(tag, COST.tag)]);
  if (facts.tag === 'iframe' || facts.tag === 'frame') {
    return [...proposals, ...byAttributes(tag, ['name', 'title'], COST.frameAttribute), ...byAttributes('', testIds, COST.testId)];
  }

  for (const name of testIds) {
    const value = facts.attribute(name);
    if (value) proposals.push([{ engine: 'internal:testid', body: spellCondition(name, value, true), cost: COST.testId }]);
  }
  const typable = facts.tag === 'input' || facts.tag === 'textarea';
  if (typable) proposals.push(...attributeWordings(facts, 'placeholder'));
  for (const label of labelTexts(facts, !useContent)) proposals.push(...wordings('label', label.tidied, COST.label, spellText));
  if (usableRole(facts)) proposals.push([{ engine: 'internal:role', body: usableRole(facts), cost: COST.role }]);
  if (NAMED_TAGS.has(facts.tag)) proposals.push(...byAttributes(tag, ['name'], COST.formAttribute));
  if ((typable || facts.tag === 'select') && facts.attribute('type') !== 'hidden') {
    proposals.push(...byAttributes(tag, typable ? ['type'] : [], COST.formAttribute), [cssClue(tag, COST.formTag)]);
  }
  return proposals;
}
