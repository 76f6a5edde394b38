// JupyterLab with a Python kernel. Its state is the folder that it serves.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

const FILES = {
  'draft.txt': 'A first draft.\n',
  'readings.csv': 'day,level\nMonday,12\nTuesday,47\nWednesday,31\n',
  'station.txt': 'The station code is QX-4417.\n',
};
/** The file browser shows an old date as a date, and a recent one as an age that keeps changing. */
const MODIFIED = new Date('2024-03-01T12:00:00Z');

/** A notebook's cells without their random ids, or any other file's text. */
function contentOf(file) {
  const text = fs.readFileSync(file, 'utf8');
  if (!file.endsWith('.ipynb') || !text) return text;
  const results = outputs =>
    outputs.map(({ data, text, ename }) => ename ?? [data?.['text/plain'] ?? text].flat().join(''));
  return JSON.parse(text).cells.map(({ source, outputs = [] }) => ({
    source: source.join(''),
    results: results(outputs),
  }));
}

const WHOLE_PAGE = /^(?=[^]*station\.txt)[^]*Python 3/;
const enter = (user, url) => user.act('navigate', { url }, { shows: WHOLE_PAGE, late: true });

export async function start({ folder, source, origin, port, python, serve }) {
  const token = randomUUID();
  const files = path.join(folder, 'files');
  const settings = path.join(folder, 'settings');
  fs.mkdirSync(files);
  fs.cpSync(path.join(source, 'config'), path.join(folder, 'config'), { recursive: true });
  // Only at this level does it log the requests that succeed.
  const logging = ['--ServerApp.log_level=DEBUG', '--LabApp.log_level=DEBUG'];
  await serve([python, '-m', 'jupyterlab', `--port=${port}`, `--ServerApp.root_dir=${files}`, ...logging], {
    JUPYTER_TOKEN: token,
    JUPYTER_CONFIG_DIR: path.join(folder, 'config'),
    JUPYTERLAB_SETTINGS_DIR: path.join(settings, 'user'),
    JUPYTERLAB_WORKSPACES_DIR: path.join(settings, 'workspaces'),
  });
  const api = (route, method) =>
    fetch(`${origin}/api/${route}`, { method, headers: { authorization: `token ${token}` } });

  async function reset() {
    for (const { id } of await (await api('sessions')).json()) await api(`sessions/${id}`, 'DELETE');
    fs.rmSync(settings, { recursive: true, force: true });
    for (const name of fs.readdirSync(files)) fs.rmSync(path.join(files, name), { recursive: true });
    for (const [name, text] of Object.entries(FILES)) {
      fs.writeFileSync(path.join(files, name), text);
      fs.utimesSync(path.join(files, name), MODIFIED, MODIFIED);
    }
  }

  function state() {
    const names = fs.readdirSync(files, { recursive: true }).filter(name => !/(^|\/)\./.test(name));
    const describe = file => (fs.statSync(file).isDirectory() ? null : contentOf(file));
    return Object.fromEntries(names.sort().map(name => [name, describe(path.join(files, name))]));
  }

  return { path: `/lab?token=${token}`, credentials: { token }, enter, reset, state };
}
