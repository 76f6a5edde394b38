// Django's admin on its development server. Its state is its database.
import fs from 'node:fs';
import path from 'node:path';

export const PASSWORD = 'shelf-mark-41';

/** Sessions are in the database, so a reset signs everyone out. `shows` matches the page at `url`. */
export async function logIn(user, url, shows) {
  await user.act('navigate', { url }, { shows: /button "Log in"/ });
  await user.fill([/textbox "Username:"/, 'textbox', 'admin'], [/textbox "Password:"/, 'textbox', PASSWORD]);
  await user.click(/button "Log in"/, { shows });
}

export async function start({ folder, source, port, python, run, serve }) {
  const env = { PYTHONPATH: source, DJANGO_SETTINGS_MODULE: 'library.settings' };
  const database = path.join(folder, 'library.sqlite3');
  await run([python, path.join(source, 'seed.py'), PASSWORD], env);
  const seeded = fs.readFileSync(database);
  await serve([python, '-m', 'django', 'runserver', '--noreload', `127.0.0.1:${port}`], env);
  return {
    path: '/admin/',
    credentials: { password: PASSWORD },
    enter: (user, url) => logIn(user, url, /heading "Site administration"/),
    reset: () => fs.writeFileSync(database, seeded),
    state: async () => JSON.parse(await run([python, path.join(source, 'state.py')])),
  };
}
