// What differs between two captures, a line each.

/**
 * @typedef {object} Capture
 * @property {{ capability: string, tool: any }[]} tools
 * @property {Record<string, string>} flags
 * @property {Record<string, string>} keys
 * @property {string[]} variables
 * @property {string[]} devices
 */

/**
 * Everything in a capture that can come, go or change, by a name that says what it is.
 * @param {Capture} capture
 */
function facts({ tools, flags, keys, variables, devices }) {
  /** @type {Map<string, string>} */
  const all = new Map();
  for (const { capability, tool } of tools) {
    const { name, description, inputSchema, ...rest } = tool;
    const { properties, ...schema } = inputSchema;
    all.set(`tool ${name}`, description);
    all.set(`traits of ${name}`, JSON.stringify({ capability, ...schema, ...rest }));
    for (const [argument, value] of Object.entries(properties)) all.set(`argument ${name}.${argument}`, JSON.stringify(value));
  }
  for (const [flag, help] of Object.entries(flags)) all.set(`flag ${flag}`, help);
  for (const [key, help] of Object.entries(keys)) all.set(`key ${key}`, help);
  for (const name of variables) all.set(`variable ${name}`, '');
  for (const name of devices) all.set(`device ${name}`, '');
  return all;
}

/**
 * @param {Capture} older
 * @param {Capture} newer
 */
export function differences(older, newer) {
  const before = facts(older);
  const after = facts(newer);
  const addedOrChanged = [...after].flatMap(([name, text]) => {
    if (!before.has(name)) return [text ? `+ ${name}: ${text}` : `+ ${name}`];
    return before.get(name) === text ? [] : [`~ ${name}\n    was: ${before.get(name)}\n    now: ${text}`];
  });
  const removed = [...before.keys()].filter(name => !after.has(name)).map(name => `- ${name}`);
  return [...addedOrChanged, ...removed];
}
