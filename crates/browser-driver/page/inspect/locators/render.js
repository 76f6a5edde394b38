// Writes a selector as the locator calls that would build it.
import { parseConditions } from '../selectors/conditions.js';
import { readText } from '../selectors/spell.js';
import { entersFrame, joinSteps, parseSteps } from '../selectors/steps.js';
import { DIALECTS, Spelled, capitalized, stringLiteral } from './dialects.js';
/** @import { Step } from '../selectors/steps.js' */
/** @import { Argument, Dialect, Options } from './dialects.js' */

/** @typedef {{ method: string, args?: Argument[], options?: Options }} Invocation With neither list, it is a property in some languages. */

const METHOD_BY_ATTRIBUTE = new Map([['alt', 'getByAltText'], ['placeholder', 'getByPlaceholder'], ['title', 'getByTitle']]);

/**
 * @param {string} method
 * @param {Argument} text
 * @param {boolean} exact
 * @returns {Invocation}
 */
function byWording(method, text, exact) {
  return { method, args: [text], options: exact && !(text instanceof RegExp) ? [['exact', true]] : [] };
}

/**
 * @param {string} body
 * @param {Dialect} dialect
 * @returns {Invocation}
 */
function byRole(body, dialect) {
  const { subject, conditions } = parseConditions(body);
  const wording = ['name', 'description'].flatMap(wanted => conditions.findLast(({ name }) => name === wanted) ?? []);
  const exactness = new Set(wording.filter(({ value }) => typeof value === 'string').map(({ exact }) => exact));
  if (exactness.size > 1) throw new Error('One call cannot be both exact and not');
  /** @type {Options} */
  const options = wording.map(({ name, value }) => [name, value]);
  if (exactness.has(true)) options.push(['exact', true]);
  for (const { name, value } of conditions) {
    if (name === 'name' || name === 'description') continue;
    options.push([name === 'include-hidden' ? 'includeHidden' : name, name === 'level' ? Number(value) : value]);
  }
  return { method: 'getByRole', args: [dialect.role(subject)], options };
}

/**
 * Null for a step that has no method of its own.
 * @param {Step} step
 * @param {Dialect} dialect
 * @returns {Invocation | null}
 */
function invocationFor(step, dialect) {
  const { engine, body } = step;
  const inner = new Spelled(step.inner ? spellSteps(step.inner, dialect) : '');
  switch (engine) {
    case 'nth':
      if (body === '0' || body === '-1') return { method: body === '0' ? 'first' : 'last' };
      return { method: 'nth', args: [new Spelled(body)] };
    case 'visible': return body === 'true' ? { method: 'visible' } : { method: 'filter', options: [['visible', false]] };
    case 'internal:role': return byRole(body, dialect);
    case 'internal:text': case 'internal:label': {
      const { text, exact } = readText(body, true);
      return byWording(engine === 'internal:text' ? 'getByText' : 'getByLabel', text, exact);
    }
    case 'internal:has-text': case 'internal:has-not-text': {
      const { text, exact } = readText(body, true);
      return exact ? null : { method: 'filter', options: [[engine === 'internal:has-text' ? 'hasText' : 'hasNotText', text]] };
    }
    case 'internal:testid': return { method: 'getByTestId', args: [parseConditions(body).conditions[0].value] };
    case 'internal:attr': {
      const [{ name, value, exact }] = parseConditions(body).conditions;
      const method = METHOD_BY_ATTRIBUTE.get(name);
      return method ? byWording(method, value, exact) : null;
    }
    case 'internal:has': return { method: 'filter', options: [['has', inner]] };
    case 'internal:has-not': return { method: 'filter', options: [['hasNot', inner]] };
    case 'internal:and': return { method: 'and', args: [inner] };
    case 'internal:or': return { method: 'or', args: [inner] };
    case 'internal:chain': return { method: 'locator', args: [inner] };
    default: return entersFrame(step) ? { method: 'contentFrame' } : null;
  }
}

/**
 * @param {Invocation} invocation
 * @param {Dialect} dialect
 * @param {string} receiver The class that is called, after which Java names the options.
 */
function spellInvocation({ method, args, options }, dialect, receiver) {
  const name = dialect.method(method);
  if (!args && !options && dialect.hasProperties) return name;
  /** @param {Argument} value */
  const spell = value => {
    if (value instanceof Spelled) return value.code;
    if (value instanceof RegExp) return dialect.pattern(value);
    if (typeof value === 'boolean') return dialect.booleans[Number(value)];
    return typeof value === 'string' ? stringLiteral(value, dialect.quote) : String(value);
  };
  const spelled = (args ?? []).map(spell);
  if (options?.length) spelled.push(dialect.options(options, spell, `${receiver}.${capitalized(method)}Options`));
  return `${name}(${spelled.join(', ')})`;
}

/**
 * @param {Step[]} steps
 * @param {Dialect} dialect
 * @returns {string}
 */
function spellSteps(steps, dialect) {
  return steps.flatMap((step, index) => {
    if (step.engine === 'internal:describe') return [];
    const receiver = index === 0 ? 'Page' : entersFrame(steps[index - 1]) ? 'FrameLocator' : 'Locator';
    const invocation = invocationFor(step, dialect) ?? { method: 'locator', args: [joinSteps([{ ...step, captures: false }])] };
    return spellInvocation(invocation, dialect, receiver);
  }).join('.');
}

/**
 * A selector that no calls can express is shown as it is.
 * @param {string} selector
 * @param {string} language
 */
export function renderLocator(selector, language) {
  if (!Object.hasOwn(DIALECTS, language)) throw new Error(`Unknown language "${language}"`);
  try {
    return spellSteps(parseSteps(selector), DIALECTS[language]);
  } catch {
    return selector;
  }
}
