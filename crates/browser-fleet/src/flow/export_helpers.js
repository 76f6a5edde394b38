/**
 * Returns a function that waits for the answer to a write, and gives its status. Each answer counts once.
 * @param {{ on: (event: 'response', listener: (answer: any) => void) => unknown }} context
 */
export function watchWrites(context) {
  /** @type {any[]} */
  const answers = [];
  context.on('response', answer => answers.push(answer));
  return async (/** @type {string} */ method, /** @type {RegExp} */ url, /** @type {number} */ timeout) => {
    for (const deadline = Date.now() + timeout; Date.now() < deadline;) {
      const index = answers.findIndex(it => it.request().method() === method && url.test(it.url()));
      if (index >= 0) return answers.splice(index, 1)[0].status();
      await new Promise(resolve => setTimeout(resolve, 50));
    }
    throw new Error(`There was no answer to ${method} ${url}`);
  };
}

/**
 * The lines of a page's text, as their letters alone.
 * @param {{ innerText: (selector: string) => Promise<string> }} page
 */
export async function linesOf(page) {
  return (await page.innerText('body')).split('\n').map(line => line.toLowerCase().replace(/\P{L}/gu, ''));
}
