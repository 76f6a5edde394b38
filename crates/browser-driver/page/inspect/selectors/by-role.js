// The `role` engines.
import { evidentName, nameOf, traceDescription } from '../aria/name.js';
import { cssForRole, roleOf } from '../aria/roles.js';
import { STATES, isDisabled, stateOf } from '../aria/states.js';
import { factsOf, oncePerSurvey } from '../dom/facts.js';
import { selectAll } from '../dom/search.js';
import { isHidden } from '../dom/visibility.js';
import { patternFinds, tidy } from '../strings.js';
import { parseConditions } from './conditions.js';
/** @import { Facts } from '../dom/facts.js' */
/** @import { Scope } from '../dom/search.js' */
/** @import { Condition } from './conditions.js' */

const ROLE_CONDITIONS = ['checked', 'description', 'disabled', 'expanded', 'include-hidden', 'level', 'name', 'pressed', 'selected'];

/** @type {Record<string, (found: string, wanted: string) => boolean>} */
const STRING_OPERATORS = {
  '=': (found, wanted) => found === wanted,
  '*=': (found, wanted) => found.includes(wanted),
  '^=': (found, wanted) => found.startsWith(wanted),
  '$=': (found, wanted) => found.endsWith(wanted),
  '|=': (found, wanted) => `${found}-`.startsWith(`${wanted}-`),
  '~=': (found, wanted) => found.split(' ').includes(wanted),
};

/** @param {Iterable<unknown>} values */
function quotedList(values) {
  return Array.from(values, value => JSON.stringify(value)).join(', ');
}

/**
 * @param {Condition} condition
 * @param {boolean} internal `getByRole` takes a name that is not exact as a part of the whole.
 * @returns {(found: string) => boolean}
 */
function wordingTest({ name, operator, value, exact }, internal) {
  if (!operator) throw new Error(`"${name}" attribute must have a value`);
  if (value instanceof RegExp) return found => patternFinds(value, found);
  if (typeof value !== 'string') throw new Error(`"${name}" attribute must be a string or a regular expression`);
  const compare = STRING_OPERATORS[internal && !exact && operator === '=' ? '*=' : operator];
  const wanted = exact ? tidy(value) : tidy(value).toUpperCase();
  return found => compare(exact ? found : found.toUpperCase(), wanted);
}

/**
 * The value that a state must have.
 * @param {Condition} condition
 */
function wantedState({ name, operator, value }) {
  if (name === 'level') {
    if (operator !== '=' || typeof value !== 'string' || Number.isNaN(Number(value))) throw new Error('"level" attribute must be compared to a number');
    return Number(value);
  }
  /** @type {unknown[]} */
  const allowed = name === 'checked' || name === 'pressed' ? [true, false, 'mixed'] : [true, false];
  if (!allowed.includes(value)) throw new Error(`"${name}" must be one of ${quotedList(allowed)}`);
  if (operator && operator !== '=') throw new Error(`"${name}" does not support "${operator}" matcher`);
  return value;
}

/**
 * @param {Condition} condition
 * @param {string} role
 * @param {boolean} internal
 * @param {boolean} includeHidden
 * @returns {(facts: Facts) => boolean}
 */
function conditionTest(condition, role, internal, includeHidden) {
  const { name } = condition;
  if (!ROLE_CONDITIONS.includes(name)) throw new Error(`Unknown attribute "${name}", must be one of ${quotedList(ROLE_CONDITIONS)}.`);
  if (name === 'name' || name === 'description') {
    const test = wordingTest(condition, internal);
    if (name === 'description') return facts => test(tidy(traceDescription(facts, includeHidden).text));
    const matchesNameless = test('');
    return facts => {
      const evident = matchesNameless || facts.name !== undefined ? null : evidentName(facts);
      return (evident === null || test(evident)) && test(nameOf(facts, includeHidden));
    };
  }
  const state = /** @type {import('../aria/states.js').State} */ (name);
  if (state !== 'disabled' && !STATES[state].roles.has(role)) {
    throw new Error(`"${name}" attribute is only supported for roles: ${quotedList(STATES[state].roles)}`);
  }
  const wanted = wantedState(condition);
  return facts => (state === 'disabled' ? isDisabled(facts) : stateOf(facts, state)) === wanted;
}

/**
 * @param {string} body
 * @param {boolean} internal
 * @returns {(scope: Scope) => Iterable<Element>}
 */
export function roleSearch(body, internal) {
  const { subject, conditions } = parseConditions(body);
  const role = subject.toLowerCase();
  if (!role) throw new Error('Role must not be empty');
  const includeHidden = conditions.some(condition => condition.name === 'include-hidden' && wantedState(condition));
  const tests = conditions.filter(({ name }) => name !== 'include-hidden').map(condition => conditionTest(condition, role, internal, includeHidden));
  return function* (scope) {
    const search = () => selectAll(scope, cssForRole(role));
    // Choosing a locator tries one role with several names.
    for (const element of scope === document ? oncePerSurvey(`role ${role}`, search) : search()) {
      const facts = factsOf(element);
      if (roleOf(facts) === role && tests.every(test => test(facts)) && (includeHidden || !isHidden(facts))) yield element;
    }
  };
}
