// Generates recipes: JSON that `app.mjs` cooks into a structured value inside the page.
import fc from 'fast-check';

const unit = fc.oneof(fc.integer({ min: 0, max: 127 }), fc.integer({ min: 0xd7f0, max: 0xe010 }));
const bytes = fc.array(fc.integer({ min: 0, max: 255 }), { maxLength: 24 });
const tagged = (tag, ...parts) => fc.tuple(fc.constant(tag), ...parts);
const number = fc
  .oneof(fc.double(), fc.constantFrom(NaN, -0, 0, Infinity))
  .map(n => (Object.is(n, -0) ? '-0' : String(n)));
const views = [
  'Int8',
  'Uint8',
  'Uint8Clamped',
  'Int16',
  'Uint16',
  'Int32',
  'Uint32',
  'Float32',
  'Float64',
  'BigInt64',
  'BigUint64',
];

/** Text with lone surrogates, and the names that mean something to JavaScript or to the format. */
export const anyText = fc.oneof(
  fc.string({ unit: unit.map(code => String.fromCharCode(code)), maxLength: 6 }),
  fc.constantFrom('', '__proto__', 'constructor', 'toJSON', 'length', 'getItem', 'then', 'ref', 'v', 'kind', '0'),
);

export const recipes = fc.letrec(tie => {
  const many = item => fc.array(item, { maxLength: 4 });
  return {
    value: fc.oneof({ maxDepth: 4 }, tie('leaf'), tie('container'), tie('container')),
    leaf: fc.oneof(
      tagged('json', fc.oneof(anyText, fc.boolean(), fc.constant(null), fc.integer())),
      tagged('undefined'),
      tagged('number', number),
      tagged('bigint', fc.bigInt().map(String)),
      tagged('date', number),
      tagged('regexp', fc.constantFrom('a+/', '^\\d$', '\n'), fc.constantFrom('', 'gi', 'su')),
      tagged('buffer', bytes),
      tagged('view', fc.constantFrom('DataView', ...views.map(name => `${name}Array`)), bytes),
      tagged('blob', bytes, fc.constantFrom('', 'image/png')),
      tagged('file', bytes, fc.string(), fc.nat()),
      tagged('again', fc.nat()),
    ),
    container: fc.oneof(
      tagged('array', many(fc.option(tie('value')))),
      tagged('object', many(fc.tuple(anyText, tie('value')))),
      tagged('map', many(fc.tuple(tie('value'), tie('value')))),
      tagged('set', many(tie('value'))),
    ),
  };
}).value;
