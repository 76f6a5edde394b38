// The tasks as an agent does them with lean answers.
import fs from 'node:fs';
import { UPLOAD } from './tasks.mjs';

const WHOLE_PAGE = /^(?=[^]*station\.txt)[^]*Python 3/;
const listed = name => new RegExp(`\\w+ "${name}"`);

export default {
  async 'create a notebook, run a cell and save it'(user, { url }) {
    await user.enter(url, WHOLE_PAGE);
    await user.do(
      [user.on(/heading "Notebook".*\n.*button/), ['wait']],
      /^(?=[^]*button "Save and create)[^]*feed "Cells"[^]*textbox/,
    );
    const code = user.on(/feed "Cells"[^]*?textbox/, 'type', { text: '1234 * 5678' });
    const save = user.on(/button "Save and create/);
    const [, result] = await user.do([code, user.on(/button "Run this cell/), ['wait']], /\b(\d{7})\b/);
    await user.do([save], /textbox "File name"/);
    await user.do(
      [user.on(/textbox "File name"/, 'type', { text: 'product.ipynb' }), user.on(/button "Rename and Save"/)],
      /tab "product\.ipynb"/,
    );
    return result;
  },

  async 'read a file, and rename another after what it says'(user, { url }) {
    await user.enter(url, WHOLE_PAGE);
    const steps = [
      user.on(listed('station.txt'), 'click', { doubleClick: true }),
      user.on(listed('draft.txt'), 'click', { button: 'right' }),
    ];
    const [, code] = await user.do(steps, /^(?=[^]*menuitem "Rename)[^]*The station code is ([\w-]+)/);
    await user.do([user.on(/menuitem "Rename/)], /textbox.*draft\.txt/);
    await user.do(
      [user.on(/textbox(?=.*draft\.txt)/, 'type', { text: `${code}.txt`, submit: true })],
      listed(`${code}.txt`),
    );
  },

  async 'upload a file, and download another'(user, { url }) {
    await user.enter(url, WHOLE_PAGE);
    const upload = [user.on(/button "Upload Files"/), ['file_upload', { paths: [user.write('winds.csv', UPLOAD)] }]];
    await user.do(
      [...upload, ['click', { target: 'text=readings.csv', button: 'right' }]],
      /^(?=[^]*winds\.csv)[^]*menuitem "Download"/,
    );
    const [, file] = await user.do([user.on(/menuitem "Download"/)], /Downloaded file readings\.csv to "(.+)"/);
    return fs.readFileSync(user.file(file), 'utf8');
  },
};
