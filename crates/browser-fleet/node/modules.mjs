// Loads a user's module, whether it is CommonJS, an ES module or TypeScript.
import fs from 'node:fs';
import Module, { createRequire } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);

/**
 * @param {string} file
 * @param {string} core The folder of playwright-core.
 */
export async function loadModule(file, core) {
  try {
    return require(file);
  } catch (error) {
    const code = String(/** @type {any} */ (error)?.code);
    if (/^ERR_REQUIRE_(ESM|ASYNC_MODULE)$/.test(code) && file.endsWith('js')) return import(pathToFileURL(file).href);
    // Only newer versions of Node read TypeScript, and not all of it. The `playwright` package has a compiler.
    const compiler = path.join(core, '../playwright/lib/transform/babelBundle.js');
    const isUnreadable = error instanceof SyntaxError || /^ERR_.*(TYPESCRIPT|MODULE|ESM|EXTENSION)/.test(code);
    if (!isUnreadable || !fs.existsSync(compiler)) throw error;
    return compiled(file, require(compiler).babelTransform);
  }
}

/**
 * @param {string} file
 * @param {(source: string, name: string, isModule: boolean, plugins: []) => { code: string }} transform
 */
function compiled(file, transform) {
  /** @type {(module: any, name: string) => void} */
  const compile = (module, name) =>
    module._compile(transform(fs.readFileSync(name, 'utf8'), name, false, []).code, name, 'commonjs');
  for (const extension of ['.ts', '.cts', '.mts']) require.extensions[extension] = compile;
  const module = Object.assign(new Module(file), { filename: file, paths: createRequire(file).resolve.paths('-') });
  compile(module, file);
  require.cache[file] = Object.assign(module, { loaded: true });
  return module.exports;
}
