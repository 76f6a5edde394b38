// Django's admin on its development server. Its state is its database.
import fs from 'node:fs';
import path from 'node:path';

export const PASSWORD = 'shelf-mark-41';

export async function start({ folder, source, port, python, run, serve }) {
  const env = { PYTHONPATH: source, DJANGO_SETTINGS_MODULE: 'library.settings' };
  const database = path.join(folder, 'library.sqlite3');
  await run([python, path.join(source, 'seed.py'), PASSWORD], env);
  const seeded = fs.readFileSync(database);
  await serve([python, '-m', 'django', 'runserver', '--noreload', `127.0.0.1:${port}`], env);
  return {
    path: '/admin/',
    ready: /button "Log in"/,
    reset: () => fs.writeFileSync(database, seeded),
    state: async () => JSON.parse(await run([python, path.join(source, 'state.py')])),
  };
}
