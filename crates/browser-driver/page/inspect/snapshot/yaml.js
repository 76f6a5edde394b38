// YAML scalars as snapshots quote them.

/** Reads as a comment, a mapping or a flow collection, or holds a character that YAML forbids. */
// eslint-disable-next-line no-control-regex
const UNSAFE_WITHIN = /[\x00-\x08\x0a-\x1f\x7f-\x9f{}`]|:\s|\s#/;
const UNSAFE_AT_EDGES = /^[\s\-&*[\],?!>|@"'#%]|[\s:]$|^(?:y|n|yes|no|true|false|on|off|null)$/i;

/** @type {Record<string, string>} */
const YAML_ESCAPES = { '\\': '\\\\', '"': '\\"', '\b': '\\b', '\f': '\\f', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** @param {string} text */
export function yamlValue(text) {
  if (!UNSAFE_WITHIN.test(text) && !UNSAFE_AT_EDGES.test(text) && Number.isNaN(Number(text))) return text;
  return `"${text.replace(/[\\"\p{Cc}]/gu, char => YAML_ESCAPES[char] ?? `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`)}"`;
}

/**
 * `role "name" [marks]`, quoted as a whole where the name makes that necessary.
 * @param {string} role
 * @param {string} name
 * @param {string} marks
 */
export function yamlKey(role, name, marks) {
  if (!name) return role + marks;
  const quoted = JSON.stringify(name);
  const key = `${role} ${quoted}${marks}`;
  return UNSAFE_WITHIN.test(quoted) ? `'${key.replaceAll("'", "''")}'` : key;
}
