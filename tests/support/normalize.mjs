// Reduces an answer to what a client can rely on, and shows where two of them part.

const OUR_SECTIONS = /^### (Page ids|Notes)\n/;
const EVENTS = /^### Events\n/;

const CHANGES = /^### Snapshot changes/;

const sectionsOf = text => text.split(/^(?=### )/m).map(section => section.trimEnd());

const withoutTimes = text =>
  text
    .replace(/\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z/g, 'TIME')
    .replace(/\b(trace|session)-\d{13}\b/g, '$1-TIME')
    .replace(/\[ *\d+ms\]/g, '[ELAPSED]');

/**
 * Which answer reports a console message or a download depends on timing, so the console count and the Events
 * section are left out unless `events` is set. Of an error, only the first line counts.
 *
 * The newest upstream has a diff format of its own, and shortens the URLs of links. So of a diff only the heading counts,
 * and only with `changes`, and a link's URL does not.
 */
export function normalize({ isError, text, images }, { app, events, only, anyError, newest, changes } = {}) {
  if (isError)
    return anyError ? 'error' : `error: ${withoutTimes(text.replace(/^[^]*?### Error\n/, '').split('\n')[0])}`;
  const sections = sectionsOf(text).filter(section => !OUR_SECTIONS.test(section) && (events || !EVENTS.test(section)));
  const compared = sections.filter(section => changes || !CHANGES.test(section));
  const withoutDiff = section => (CHANGES.test(section) ? section.replace(/\n```diff[^]*/, '') : section);
  let kept = withoutTimes([...compared.map(withoutDiff), ...images].join('\n'));
  if (newest) kept = kept.replace(/(- \/url:) .*/g, '$1');
  if (!events) kept = kept.replace(/\n- Console: .*/, '');
  if (app) kept = kept.replace(/\[ref=\w+\]/g, '[ref]');
  return only ? (kept.match(only) ?? []).join('\n') : kept;
}

/** The events of a whole scenario, whichever answers carried them. Console entries come in uneven batches. */
export function eventsOf(answers) {
  const sections = answers.flatMap(({ text }) => sectionsOf(text)).filter(section => EVENTS.test(section));
  const lines = sections.flatMap(section => section.split('\n').slice(1));
  return withoutTimes(lines.filter(line => !line.startsWith('- New console entries')).join('\n'));
}

/** A few lines of each text from where they first differ, or nothing if they are the same. */
export function difference(expected, actual) {
  if (expected === actual) return undefined;
  const want = expected.split('\n');
  const got = actual.split('\n');
  let line = 0;
  while (want[line] === got[line]) line++;
  const show = (mark, lines) => lines.slice(line, line + 4).map(text => `${mark} ${text.slice(0, 240)}`);
  return [`line ${line + 1} of ${want.length}`, ...show('upstream:', want), ...show('subject: ', got)].join('\n');
}
