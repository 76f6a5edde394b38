// A Streamlit script, whose results come over a WebSocket. Its state is what its latest run wrote down.
import fs from 'node:fs';
import path from 'node:path';

const OPTIONS = [
  '--server.address=127.0.0.1',
  '--server.headless=true',
  '--server.fileWatcherType=none',
  '--browser.serverAddress=127.0.0.1',
  '--browser.gatherUsageStats=false',
  // The full toolbar leads to Streamlit's cloud.
  '--client.toolbarMode=minimal',
];

export const WHOLE_PAGE =
  /^(?=[^]*spinbutton "Seats")(?=[^]*radio "Team")(?=[^]*combobox)(?=[^]*checkbox)(?=[^]*slider)[^]*Total: 10 /;
const enter = (user, url) => user.act('navigate', { url }, { shows: WHOLE_PAGE, late: true });

export async function start({ folder, source, port, python, serve }) {
  const quote = path.join(folder, 'quote.json');
  const server = path.join(source, 'server.py');
  await serve([python, server, 'run', path.join(source, 'quote.py'), `--server.port=${port}`, ...OPTIONS]);
  return {
    path: '/',
    enter,
    reset: () => fs.writeFileSync(quote, '{}'),
    state: () => JSON.parse(fs.readFileSync(quote, 'utf8')),
  };
}
