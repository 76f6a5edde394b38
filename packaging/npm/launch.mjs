// Starts the binary for this system, of those that the package holds.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { fileURLToPath } from 'node:url';

const isWindows = process.platform === 'win32';
// Windows on Arm runs x64 programs.
const system = `${process.platform}-${isWindows ? 'x64' : process.arch}`;
const binary = fileURLToPath(new URL(`bin/${system}/forge-mcp${isWindows ? '.exe' : ''}`, import.meta.url));

/** @param {string} cause */
function fail(cause) {
  console.error(`forge-mcp: ${cause}`);
  process.exit(1);
}

/**
 * Runs the binary with this process's arguments. This process ends when the binary has, with its exit status.
 * @param {'inherit' | 'pipe'} stdio
 */
export function launch(stdio) {
  if (!fs.existsSync(binary)) fail(`this package has no binary for ${system}. Build one with cargo.`);
  try {
    // Some hosts of bundles unpack them without their modes.
    fs.chmodSync(binary, 0o755);
  } catch {
    // It is another user's, whose installer has kept the mode.
  }
  const child = spawn(binary, process.argv.slice(2), { stdio, windowsHide: true });
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP']))
    process.on(signal, () => child.kill(signal));
  child.on('error', error => fail(`cannot run ${binary}: ${error.message}`));
  child.on('close', (code, signal) => {
    const exit = () => process.exit(signal ? 128 + os.constants.signals[signal] : code);
    if (process.stdout.writableLength) process.stdout.write('', exit);
    else exit();
  });
  return child;
}
