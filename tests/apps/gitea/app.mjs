// Gitea with one user, who owns one repository. Its state is that repository's issues.
import fs from 'node:fs';
import path from 'node:path';
import { sqliteAt } from '../lib/sqlite.mjs';

export const USER = 'ada';
export const PASSWORD = 'tea-leaf-52';
/** Gitea refuses to run as root. It needs only this of its installation. */
export const UNPRIVILEGED = 'bin/gitea';

const ISSUES = 'SELECT name AS title, content AS body FROM issue ORDER BY id';

/** `shows` matches the page at `url`. */
async function logIn(user, url, shows) {
  const { origin, pathname } = new URL(url);
  await user.act('navigate', { url: `${origin}/user/login?redirect_to=${pathname}` }, { shows: /button "Sign In"/ });
  await user.fill([/textbox "Username/, 'textbox', USER], [/textbox "Password/, 'textbox', PASSWORD]);
  await user.click(/button "Sign In"/, { shows });
}

async function createRepository(origin) {
  const response = await fetch(`${origin}/api/v1/user/repos`, {
    method: 'POST',
    headers: { authorization: `Basic ${btoa(`${USER}:${PASSWORD}`)}`, 'content-type': 'application/json' },
    body: JSON.stringify({ name: 'shop', auto_init: true }),
  });
  if (!response.ok) throw new Error(`Gitea did not create the repository: ${await response.text()}`);
}

export async function start({ folder, source, installed, origin, port, run, serve, write }) {
  const template = fs.readFileSync(path.join(source, 'app.ini'), 'utf8');
  const config = write('app.ini', template.replaceAll('$FOLDER', folder).replaceAll('$PORT', port));
  const gitea = [path.join(installed, 'bin/gitea'), '--work-path', folder, '--config', config];
  await run([...gitea, 'migrate']);
  const account = ['--username', USER, '--password', PASSWORD, '--email', `${USER}@example.test`];
  await run([...gitea, 'admin', 'user', 'create', ...account, '--must-change-password=false']);
  await serve([...gitea, 'web']);
  await createRepository(origin);
  const database = sqliteAt(run, path.join(folder, 'gitea.sqlite3'));
  return {
    path: `/${USER}/shop/issues`,
    enter: (user, url) => logIn(user, url, /menu "Profile and Settings/),
    reset: await database.checkpoint(),
    state: () => database.query(ISSUES),
    query: database.query,
    expireLogins: () => database.query('DELETE FROM session'),
  };
}
