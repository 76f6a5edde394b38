// How each language spells the parts of a call, as templates. `%` stands for the part.

/**
 * @typedef {object} Language
 * @property {'camel' | 'snake' | 'pascal'} casing Of methods.
 * @property {string} [role] The template of a role, where it is a constant and not a string.
 * @property {string} options The template of all options. `@` is the class of the method's options.
 * @property {string} option The template of one option's value. `@` is its name.
 * @property {string} [between] What parts two options, if not a comma.
 * @property {string} [pattern] The template of a regular expression, where it has no literal.
 * @property {string[]} flags The constants for the flags in `PORTABLE_FLAGS`.
 * @property {boolean} [properties] Whether a method with no arguments goes without brackets.
 */

export const PORTABLE_FLAGS = 'ims';

/** @type {Record<string, Language>} */
export const LANGUAGES = {
  javascript: { casing: 'camel', options: '{ % }', option: '@: %', flags: [] },
  python: {
    casing: 'snake', options: '%', option: '@=%', properties: true,
    pattern: 're.compile(r%)', flags: ['re.IGNORECASE', 're.MULTILINE', 're.DOTALL'],
  },
  java: {
    casing: 'camel', role: 'AriaRole.%', options: 'new @()%', option: '.set@(%)', between: '',
    pattern: 'Pattern.compile(%)', flags: ['Pattern.CASE_INSENSITIVE', 'Pattern.MULTILINE', 'Pattern.DOTALL'],
  },
  csharp: {
    casing: 'pascal', role: 'AriaRole.%', options: 'new() { % }', option: '@ = %', properties: true,
    pattern: 'new Regex(%)', flags: ['RegexOptions.IgnoreCase', 'RegexOptions.Multiline', 'RegexOptions.Singleline'],
  },
};

/**
 * @param {string} name In any of the casings.
 * @param {Language['casing']} casing
 */
export function recase(name, casing) {
  if (casing === 'snake') return name.replace(/(?<=[a-z\d])[A-Z]/g, '_$&').toLowerCase();
  const joined = name.replace(/_([a-z]?)/g, (_, letter) => letter.toUpperCase());
  return (casing === 'pascal' ? joined.charAt(0).toUpperCase() : joined.charAt(0).toLowerCase()) + joined.slice(1);
}
