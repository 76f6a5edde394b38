// The tools that a document registers through WebMCP. This runs in the main world, where a polyfill lives too.

/** @returns {any} */
const modelContext = () => /** @type {any} */ (document).modelContext ?? /** @type {any} */ (navigator).modelContext;

/**
 * A document also sees the tools of its frames, which are asked separately.
 * @returns {Promise<any[]>}
 */
const ownTools = async () => [...(await modelContext().getTools())].filter((tool) => (tool.window ?? window) === window);

/** @param {any} tool */
function describeTool({ name, title, description, inputSchema, annotations }) {
  /** @param {string} hint */
  const has = (hint) => !!(annotations?.[`${hint}Hint`] ?? annotations?.[hint]);
  return {
    name: String(name),
    title: String(title || name),
    description: String(description ?? ''),
    schema: typeof inputSchema === 'string' ? inputSchema : JSON.stringify(inputSchema),
    readOnly: has('readOnly'),
    consequential: has('consequential'),
    untrustedContent: has('untrustedContent'),
  };
}

/**
 * @param {string} name
 * @param {object} input
 */
async function execute(name, input) {
  const tool = (await ownTools()).find((candidate) => candidate.name === name);
  if (!tool) throw new Error(`WebMCP tool "${name}" is not registered in this frame`);
  try {
    return await modelContext().executeTool(tool, input);
  } catch (error) {
    // Some versions of Chromium want JSON text, and say so before the tool has run.
    if (!String(error).includes('Failed to parse input arguments')) throw error;
    return modelContext().executeTool(tool, JSON.stringify(input));
  }
}

export const api = {
  list: () => (modelContext()?.getTools ? ownTools().then((tools) => tools.map(describeTool)) : []),

  /**
   * Gives the tool's output as text.
   * @param {{ name: string, input: object }} call
   */
  async call({ name, input }) {
    if (!modelContext()) throw new Error('WebMCP is not available on this page');
    if (!modelContext().executeTool) return JSON.stringify((await modelContext().invokeTool(name, input)) ?? null);
    const output = await execute(name, input);
    return typeof output === 'string' ? output : JSON.stringify(output ?? null);
  },
};
