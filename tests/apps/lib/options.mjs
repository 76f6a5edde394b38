// The command line that the bench, the walk and `serve` share: options, then at most one pattern.
import { parseArgs } from 'node:util';

/**
 * `defaults` maps each option to its default, whose type is the option's: a boolean, a string or a count.
 * The result also has `pattern`, and `refuse(reason)`, which prints the usage and exits.
 */
export function readOptions(usage, defaults) {
  function refuse(reason) {
    console.error(`${reason}\n${usage}`);
    process.exit(2);
  }
  const kind = value => ({ type: typeof value === 'boolean' ? 'boolean' : 'string' });
  const options = Object.fromEntries(
    Object.entries({ help: false, ...defaults }).map(([name, value]) => [name, kind(value)]),
  );
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    if (values.help) {
      console.log(usage);
      process.exit(0);
    }
    if (positionals.length > 1) refuse('Give one pattern at most.');
    for (const name of Object.keys(values).filter(name => typeof defaults[name] === 'number')) {
      if (!/^[1-9]\d*$/.test(values[name])) refuse(`--${name} takes a whole number from 1.`);
      values[name] = Number(values[name]);
    }
    return { ...defaults, ...values, pattern: new RegExp(positionals[0] ?? ''), refuse };
  } catch (error) {
    return refuse(error.message);
  }
}

/** The words of an option such as `--flags='--snapshot-mode diff'`. */
export const wordsOf = text => text.split(/\s+/).filter(Boolean);
