// The tools that a document registers through WebMCP. This runs in the main world, where a polyfill lives too.

/**
 * The drafts of WebMCP differ in where the context is and in how a tool is run. This is one face for them all.
 * @typedef {object} Registry
 * @property {() => Promise<any[]>} tools
 * @property {(name: string, input: object) => Promise<string>} run
 */

/** @returns {Registry | undefined} */
function findRegistry() {
  const context = /** @type {any} */ (document).modelContext ?? /** @type {any} */ (navigator).modelContext;
  if (!context) return undefined;
  // A document also sees the tools of its frames, which are asked separately.
  const tools = async () => [...(await context.getTools?.()) ?? []].filter((tool) => (tool.window ?? window) === window);
  /** @type {Registry['run']} */
  const runByName = async (name, input) => JSON.stringify((await context.invokeTool(name, input)) ?? null);
  /** @type {Registry['run']} */
  const runByObject = async (name, input) => {
    const tool = (await tools()).find((candidate) => candidate.name === name);
    if (!tool) throw new Error(`WebMCP tool "${name}" is not registered in this frame`);
    let refusal;
    // Some versions of Chromium want JSON text, and say so before the tool has run.
    for (const form of [input, JSON.stringify(input)]) {
      try {
        const output = await context.executeTool(tool, form);
        return typeof output === 'string' ? output : JSON.stringify(output ?? null);
      } catch (error) {
        refusal = error;
        if (!String(error).includes('Failed to parse input arguments')) break;
      }
    }
    throw refusal;
  };
  return { tools, run: context.executeTool ? runByObject : runByName };
}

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

export const api = {
  list: () => findRegistry()?.tools().then((tools) => tools.map(describeTool)) ?? [],

  /**
   * Gives the tool's output as text, or only its length if that is over `limit`.
   * @param {{ name: string, input: object, limit: number }} call
   */
  async call({ name, input, limit }) {
    const registry = findRegistry();
    if (!registry) throw new Error('WebMCP is not available on this page');
    const output = await registry.run(name, input);
    return output?.length > limit ? output.length : output;
  },
};
