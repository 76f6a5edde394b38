// Roundup's classic tracker, with its admin. Its state is its issues, each with its first message.
import fs from 'node:fs';
import path from 'node:path';
import { sqliteAt } from '../lib/sqlite.mjs';

export const USER = 'admin';
export const PASSWORD = 'corral-gate-63';
/** Roundup refuses to run as root. It needs all of its installation. */
export const UNPRIVILEGED = '.';

const ISSUES = `
  SELECT _title AS title, _priority._name AS priority,
    (SELECT min(linkid) FROM issue_messages WHERE nodeid = _issue.id) AS message
  FROM _issue LEFT JOIN _priority ON _priority.id = _issue._priority ORDER BY _issue.id`;

/** `shows` matches the page at `url`. */
async function logIn(user, url, shows) {
  await user.act('navigate', { url }, { shows: /button "Login"/ });
  const field = (name, value) => ({ name, type: 'textbox', target: `[name=__login_${name}]`, value });
  await user.act('fill_form', { fields: [field('name', USER), field('password', PASSWORD)] });
  await user.click(/button "Login"/, { shows });
}

export async function start({ folder, installed, origin, port, python, run, serve }) {
  const home = path.join(folder, 'tracker');
  const admin = [python, path.join(installed, 'bin/roundup-admin'), '-i', home];
  const settings = [
    `tracker_web=${origin}/shop/`,
    'mail_domain=example.test',
    'mail_host=127.0.0.1',
    // Mail is written to this file, and none is sent.
    `mail_debug=${path.join(folder, 'mail.log')}`,
  ];
  await run([...admin, 'install', 'classic', 'sqlite', settings.join()]);
  await run([...admin, 'initialise', PASSWORD]);
  await serve([python, path.join(installed, 'bin/roundup-server'), '-n', '127.0.0.1', '-p', `${port}`, `shop=${home}`]);
  // The first page that is served creates the database of sessions.
  await (await fetch(`${origin}/shop/`)).text();
  const database = sqliteAt(run, path.join(home, 'db/db'));
  const sessions = sqliteAt(run, path.join(home, 'db/db-session'));
  const restore = await database.checkpoint();
  const textOf = id => fs.readFileSync(path.join(home, `db/files/msg/${Math.floor(id / 1000)}/msg${id}`), 'utf8');
  const expireLogins = () => sessions.query('DELETE FROM sessions');
  return {
    path: '/shop/',
    enter: (user, url) => logIn(user, url, /link "Logout"/),
    async reset() {
      await restore();
      await expireLogins();
      fs.rmSync(path.join(home, 'db/files'), { recursive: true, force: true });
    },
    async state() {
      const issues = await database.query(ISSUES);
      return issues.map(({ message, ...issue }) => ({ ...issue, body: message ? textOf(message) : '' }));
    },
    query: database.query,
    expireLogins,
  };
}
