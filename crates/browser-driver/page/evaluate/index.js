// Runs the caller's JavaScript in the page's own world, and words the result as upstream does.

/**
 * What stands in JSON for a value that has no plain form.
 * @param {string} _key
 * @param {unknown} value
 * @returns {unknown}
 */
function standIn(_key, value) {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Window) return 'ref: <Window>';
  if (value instanceof Document) return 'ref: <Document>';
  if (value instanceof Node) return 'ref: <Node>';
  if (value instanceof Error) return { name: value.name };
  return value;
}

export const api = {
  /**
   * @param {string} source a function or an expression
   * @param {...Element} element
   * @returns {Promise<{ json: string | undefined, wasFunction: boolean }>}
   */
  async run(source, ...element) {
    // Indirect, so that the source sees the page's globals and none of our names. A trailing comment needs the break.
    const value = (0, eval)(`(${source}\n)`);
    const wasFunction = typeof value === 'function';
    const result = await (wasFunction ? value(...element) : value);
    return { json: JSON.stringify(result, standIn, 2), wasFunction };
  },
};
