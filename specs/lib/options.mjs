// The flags, variables and configuration keys that an installed @playwright/mcp documents.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';

/** Deep enough for `browser.contextOptions.locale`. What lies below that is one value. */
const KEY_DEPTH = 3;

/** @param {string} folder */
export function readOptions(folder) {
  const readme = fs.readFileSync(path.join(folder, 'README.md'), 'utf8');
  const variables = [...new Set(readme.match(/PLAYWRIGHT_MCP_[A-Z_]+/g))].sort();
  return { flags: readFlags(folder), variables, keys: readKeys(folder) };
}

/**
 * Each flag with its help.
 * @param {string} folder
 */
function readFlags(folder) {
  const help = execFileSync(process.execPath, [path.join(folder, 'cli.js'), '--help'], { encoding: 'utf8' });
  const entries = help.split(/^ {2}(?:-\w, )?(?=--)/m).slice(1);
  const words = entries.map(entry => entry.trim().split(/\s+/));
  return Object.fromEntries(words.map(([flag, ...rest]) => [flag, rest.join(' ')]));
}

/**
 * A type that `config.d.ts` exports.
 * @param {string} folder
 * @param {string} name
 */
function exportedType(folder, name) {
  const file = path.join(folder, 'config.d.ts');
  const program = ts.createProgram([file], { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const source = program.getSourceFile(file);
  const module = source && checker.getSymbolAtLocation(source);
  const symbol = module && checker.tryGetMemberInModuleExports(name, module);
  if (!symbol) throw new Error(`${file} exports no ${name}.`);
  return { checker, type: checker.getDeclaredTypeOfSymbol(symbol) };
}

/** @param {string} folder */
export function readCapabilities(folder) {
  const { type } = exportedType(folder, 'ToolCapability');
  return (type.isUnion() ? type.types : []).flatMap(member => (member.isStringLiteral() ? [member.value] : []));
}

/**
 * Each dotted key with its documentation. Playwright's own options have pages of it, and get none.
 * @param {string} folder
 */
function readKeys(folder) {
  const { checker, type } = exportedType(folder, 'Config');
  /** @type {(section: ts.Type, parents: string[]) => [string, string][]} */
  const keysOf = (section, parents) =>
    section.getProperties().flatMap(property => {
      const names = [...parents, property.name];
      const value = checker.getTypeOfSymbol(property);
      const isDeepest = names.length === KEY_DEPTH;
      const isSection = !isDeepest && value.flags & ts.TypeFlags.Object && !checker.isArrayType(value);
      if (isSection && value.getProperties().length) return keysOf(value, names);
      const help = isDeepest ? '' : ts.displayPartsToString(property.getDocumentationComment(checker));
      return [[names.join('.'), help.replace(/\s+/g, ' ')]];
    });
  return Object.fromEntries(keysOf(type, []));
}
