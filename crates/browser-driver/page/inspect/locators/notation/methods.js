// Locator methods and selector steps are two notations for one thing. Each row here says how one method and one step
// stand for each other, in both directions.
import { parseConditions } from '../../selectors/conditions.js';
import { readText, spellCondition, spellText } from '../../selectors/spell.js';
import { Chain, ENTER_FRAME, spellSteps } from '../../selectors/steps.js';
import { settings } from '../../settings.js';
/** @import { Step } from '../../selectors/steps.js' */

/** @typedef {string | number | boolean | RegExp | Call[]} Value A list of calls is a nested locator. */
/** @typedef {Record<string, Value>} Options */
/** @typedef {{ method: string, value?: Value, options?: Options }} Call In JavaScript's names. No method takes two values. */

/**
 * @typedef {object} Codec How a call's arguments are kept in the body of a step.
 * @property {string[]} [options] Those that it takes.
 * @property {(value: Value | undefined, options: Options) => string} pack
 * @property {(step: Step) => Omit<Call, 'method'> | false} unpack False if the method cannot say what the step does.
 */

/** Each level of nesting doubles the backslashes. */
const LONGEST_NESTED_SELECTOR = 1e6;

/**
 * @template {'string' | 'number' | 'boolean'} T
 * @param {T} type
 * @param {Value | undefined} value
 */
function expect(type, value) {
  if (typeof value !== type) throw new Error(`Expected a ${type}`);
  return /** @type {{ string: string, number: number, boolean: boolean }[T]} */ (value);
}

/** @param {Value | undefined} value */
const textOrPattern = value => value instanceof RegExp ? value : expect('string', value);
/** @param {Options} options */
const wantsExact = options => expect('boolean', options.exact ?? false);
/** @type {(value: Value, exact: boolean) => Omit<Call, 'method'>} */
const worded = (value, exact) => exact && typeof value === 'string' ? { value, options: { exact } } : { value };

/** @type {(body: string) => Codec} */
const fixedBody = body => ({
  pack(value) {
    if (value !== undefined) throw new Error('Expected no argument');
    return body;
  },
  unpack: step => step.body === body && {},
});

/** @type {(name: string) => Codec} */
const attributeBody = name => ({
  options: ['exact'],
  pack: (value, options) => spellCondition(name, textOrPattern(value), wantsExact(options)),
  unpack({ body }) {
    const [condition] = parseConditions(body).conditions;
    return condition.name === name && worded(condition.value, condition.exact);
  },
});

/** @type {Codec} */
const TEXT_BODY = {
  options: ['exact'],
  pack: (value, options) => spellText(textOrPattern(value), wantsExact(options)),
  unpack({ body }) {
    const { text, exact } = readText(body, true);
    return worded(text, exact);
  },
};

/** @type {Codec} */
const LOOSE_TEXT_BODY = {
  pack: TEXT_BODY.pack,
  unpack({ body }) {
    const { text, exact } = readText(body, true);
    return !exact && { value: text };
  },
};

/** @type {Codec} */
const NESTED_BODY = {
  pack(value) {
    if (!Array.isArray(value)) throw new Error('Expected a locator');
    const selector = selectorOfCalls(value);
    if (selector.length > LONGEST_NESTED_SELECTOR) throw new Error('The locator is nested too deeply');
    return JSON.stringify(selector);
  },
  unpack: ({ inner = [] }) => ({ value: callsOfSteps(inner) }),
};

const ROLE_WORDS = ['name', 'description'];

/** @type {Codec} */
const ROLE_BODY = {
  options: [...ROLE_WORDS, 'exact', 'checked', 'disabled', 'expanded', 'includeHidden', 'level', 'pressed', 'selected'],
  pack: (role, options) => expect('string', role) + Object.entries(options).map(([name, value]) => {
    if (ROLE_WORDS.includes(name)) return spellCondition(name, textOrPattern(value), wantsExact(options));
    const state = value === 'mixed' ? value : expect(name === 'level' ? 'number' : 'boolean', value);
    return name === 'exact' ? '' : `[${name.replace('Hidden', '-hidden')}=${state}]`;
  }).join(''),
  unpack({ body }) {
    const { subject, conditions } = parseConditions(body);
    const words = ROLE_WORDS.flatMap(word => conditions.findLast(({ name }) => name === word) ?? []);
    const strings = words.filter(({ value }) => typeof value === 'string');
    if (strings.some(({ exact }) => exact !== strings[0].exact)) throw new Error('One call cannot be both exact and not');
    const states = conditions.filter(({ name }) => !ROLE_WORDS.includes(name));
    const shown = [...words, ...strings[0]?.exact ? [{ name: 'exact', value: true }] : [], ...states];
    const options = shown.map(({ name, value }) => [name.replace('-hidden', 'Hidden'), name === 'level' ? Number(value) : value]);
    return { value: subject, options: Object.fromEntries(options) };
  },
};

/** @type {[method: string, engine: string, codec: Codec][]} `filter.x` is the option `x` of `filter`. */
const METHODS = [
  ['getByRole', 'internal:role', ROLE_BODY],
  ['getByText', 'internal:text', TEXT_BODY],
  ['getByLabel', 'internal:label', TEXT_BODY],
  ['getByAltText', 'internal:attr', attributeBody('alt')],
  ['getByPlaceholder', 'internal:attr', attributeBody('placeholder')],
  ['getByTitle', 'internal:attr', attributeBody('title')],
  ['getByTestId', 'internal:testid', {
    pack: value => spellCondition(settings.testIdAttribute.replace(/.*,.*/, '"$&"'), textOrPattern(value), true),
    unpack: ({ body }) => ({ value: parseConditions(body).conditions[0].value }),
  }],
  ['getByRef', 'aria-ref', { pack: value => expect('string', value), unpack: () => false }],
  ['first', 'nth', fixedBody('0')],
  ['last', 'nth', fixedBody('-1')],
  ['nth', 'nth', { pack: value => String(expect('number', value)), unpack: ({ body }) => ({ value: Number(body) }) }],
  ['visible', 'visible', fixedBody('true')],
  ['contentFrame', 'internal:control', fixedBody('enter-frame')],
  ['filter.hasText', 'internal:has-text', LOOSE_TEXT_BODY],
  ['filter.hasNotText', 'internal:has-not-text', LOOSE_TEXT_BODY],
  ['filter.has', 'internal:has', NESTED_BODY],
  ['filter.hasNot', 'internal:has-not', NESTED_BODY],
  ['filter.visible', 'visible', { pack: value => String(expect('boolean', value)), unpack: () => ({ value: false }) }],
  ['and', 'internal:and', NESTED_BODY],
  ['or', 'internal:or', NESTED_BODY],
  ['locator', 'internal:chain', NESTED_BODY],
  ['describe', 'internal:describe', { pack: value => JSON.stringify(expect('string', value)), unpack: () => false }],
];

const FILTER_OPTIONS = METHODS.flatMap(([method]) => method.split('.').slice(1));

/**
 * @param {Step[]} steps
 * @returns {Call[]}
 */
export function callsOfSteps(steps) {
  return steps.filter(({ engine }) => engine !== 'internal:describe').map(step => {
    for (const [name, engine, codec] of METHODS) {
      const unpacked = engine === step.engine && codec.unpack(step);
      if (!unpacked) continue;
      const [method, option] = name.split('.');
      return option ? { method, options: { [option]: unpacked.value ?? '' } } : { method, ...unpacked };
    }
    return { method: 'locator', value: step.text };
  });
}

/**
 * @param {Call} call
 * @param {string[]} [known]
 */
function refuseOtherOptions({ method, options = {} }, known = []) {
  const other = Object.keys(options).find(name => !known.includes(name));
  if (other !== undefined) throw new Error(`${method}() has no option "${other}"`);
}

/** @param {Call} call */
function stepOfCall(call) {
  const { method, value, options = {} } = call;
  if (method === 'locator' && !Array.isArray(value)) return spellSteps(new Chain(expect('string', value)).steps);
  const row = METHODS.find(([name]) => name === method);
  if (!row) throw new Error(`${method}() is not a locator method`);
  const [, engine, codec] = row;
  refuseOtherOptions(call, codec.options);
  return `${engine}=${codec.pack(value, options)}`;
}

/**
 * Methods that have no row are shorthand for those that have.
 * @param {Call[]} calls
 * @returns {string}
 */
export function selectorOfCalls(calls) {
  /** @type {string[]} */
  let steps = [];
  for (const call of calls) {
    const { method, value, options = {} } = call;
    const atFrame = steps.at(-1) === ENTER_FRAME;
    if (method === 'locator' || method === 'filter') {
      refuseOtherOptions(call, FILTER_OPTIONS);
      if (method === 'locator') steps.push(stepOfCall({ method, value }));
      else if (value !== undefined) throw new Error('filter() takes only options');
      for (const name of FILTER_OPTIONS) if (name in options) steps.push(stepOfCall({ method: `filter.${name}`, value: options[name] }));
    } else if (method === 'frameLocator') {
      refuseOtherOptions(call);
      steps.push(stepOfCall({ method: 'locator', value: expect('string', value) }), ENTER_FRAME);
    } else if (method === 'within') {
      refuseOtherOptions(call);
      steps = [JSON.parse(NESTED_BODY.pack(value, {})), `internal:chain=${JSON.stringify(steps.join(' >> '))}`];
      if (steps[1].length > LONGEST_NESTED_SELECTOR) throw new Error('The locator is nested too deeply');
    } else if (method === 'owner' && atFrame) {
      steps.pop();
    } else {
      const step = stepOfCall(call);
      // On a frame locator a position chooses among the iframes, and so comes before entering one.
      steps.splice(atFrame && step.startsWith('nth=') ? -1 : steps.length, 0, step);
    }
  }
  return steps.join(' >> ');
}
