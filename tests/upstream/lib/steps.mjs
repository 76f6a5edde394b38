// Shorthand for writing scenarios.
import fs from 'node:fs';

export const fixture = name => fs.readFileSync(new URL(`../fixtures/${name}.html`, import.meta.url), 'utf8');
export const plainText = (body, delay) => ({ headers: { 'content-type': 'text/plain' }, body, delay });

export const snapshot = ['snapshot'];
export const navigate = url => ['navigate', { url }];
export const click = (target, more) => ['click', { target, ...more }];
export const type = (target, text, more) => ['type', { target, text, ...more }];
export const press = key => ['press_key', { key }];
export const evaluate = (source, more) => ['evaluate', { function: source, ...more }];
export const tabs = (action, more) => ['tabs', { action, ...more }];
export const screenshot = more => ['take_screenshot', { scale: 'css', ...more }];
export const field = (type, name, value) => ({ type, name, value, target: `@${type} "${name}"` });

/** Compares a file in the workspace. */
export const read = file => ['$read', { file }];
/** Both servers must refuse, in words of their own. */
export const anyError = ([tool, args]) => [tool, args, { anyError: true }];
/** Compares only what a global regular expression matches. */
export const only = (pattern, [tool, args]) => [tool, args, { only: pattern }];

/** For cases that wait for an action to time out. Long enough for one that should succeed on a busy machine. */
export const SHORT_TIMEOUT = ['--timeout-action', '1500'];
