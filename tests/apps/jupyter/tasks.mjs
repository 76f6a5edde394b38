import assert from 'node:assert/strict';
import fs from 'node:fs';

const listed = name => new RegExp(`listitem "Name: ${name} `);
const openMenu = (user, name) => user.on(listed(name), 'click', { button: 'right' }, { shows: /menuitem "Rename/ });
export const UPLOAD = 'north,south\n3,4\n';

export default {
  'create a notebook, run a cell and save it': {
    async perform(user, { enter, url }) {
      await enter(user, url);
      await user.click(/heading "Notebook"[^]*?button/, { shows: /feed "Cells"/ });
      await user.read(/\(ipykernel\) \| Idle/);
      await user.on(/feed "Cells"[^]*?textbox/, 'type', { text: '1234 * 5678' });
      await user.click(/button "Run this cell/, { shows: /: "\d{7}"/ });
      const [, result] = await user.read(/: "(\d{7})"/);
      await user.click(/button "Save and create/, { shows: /textbox "File name"/ });
      await user.on(/textbox "File name"/, 'type', { text: 'product.ipynb' });
      await user.click(/button "Rename and Save"/, { shows: /tab "product\.ipynb"/ });
      return result;
    },
    judge(files, _, result) {
      assert.deepEqual(files['product.ipynb']?.[0], { source: '1234 * 5678', results: [result] });
    },
  },

  'read a file, and rename another after what it says': {
    async perform(user, { enter, url }) {
      await enter(user, url);
      await user.on(listed('station.txt'), 'click', { doubleClick: true }, { shows: /The station code is/ });
      const [, code] = await user.read(/The station code is ([\w-]+)/);
      await openMenu(user, 'draft.txt');
      await user.click(/menuitem "Rename/, { shows: /textbox.*: draft\.txt/ });
      const name = { text: `${code}.txt`, submit: true };
      await user.on(/textbox(?=.*: draft\.txt)/, 'type', name, { shows: listed(name.text) });
    },
    judge(files, { 'draft.txt': draft, ...others }) {
      const [code] = /\w+-\d+/.exec(others['station.txt']);
      assert.deepEqual(files, { ...others, [`${code}.txt`]: draft });
    },
  },

  'upload a file, and download another': {
    async perform(user, { enter, url }) {
      await enter(user, url);
      await user.click(/button "Upload Files"/, { shows: /\[File chooser\]/ });
      await user.act('file_upload', { paths: [user.write('winds.csv', UPLOAD)] }, { shows: listed('winds.csv') });
      await openMenu(user, 'readings.csv');
      await user.click(/menuitem "Download"/, { shows: /Downloaded file readings\.csv/ });
      const [, file] = await user.read(/Downloaded file readings\.csv to "(.+)"/);
      return fs.readFileSync(user.file(file), 'utf8');
    },
    judge(files, before, downloaded) {
      assert.deepEqual(files, { ...before, 'winds.csv': UPLOAD });
      assert.equal(downloaded, files['readings.csv']);
    },
  },
};
