import { SHORT_TIMEOUT, click, evaluate, field, fixture, press, snapshot, type } from '../lib/steps.mjs';

const form = fixture('form');
const fill = (...fields) => ['fill_form', { fields }];
const select = (target, ...values) => ['select_option', { target, values }];
const upload = (...paths) => ['file_upload', { paths }];

export default {
  'core: type and keys': {
    fast: true,
    page: form,
    steps: [
      type('@textbox "Name"', 'Zoë 山田 😀'),
      type('@textbox "Bio"', "it's", { slowly: true }),
      press('Backspace'),
      press('Shift+Tab'),
      snapshot,
      type('@textbox "Mail"', 'a@b.example', { submit: true }),
      press('NoSuchKey'),
    ],
  },
  'core: editing keys': {
    page: form,
    steps: [
      type('@textbox "Bio"', 'one\ntwo \\ "three"'),
      ...['Home', 'Delete', 'End', 'Enter', 'Space', 'Shift+KeyA', '+'].map(press),
      evaluate('() => document.forms[0].bio.value'),
      press('ControlOrMeta+a'),
      press('x'),
      type('@textbox "Name"', ''),
      snapshot,
    ],
  },
  'core: the events of typing': {
    page: fixture('events'),
    steps: [
      type('@textbox', 'ab'),
      type('@textbox', 'Cé', { slowly: true }),
      press('ArrowLeft'),
      press('Tab'),
      evaluate('() => seen'),
    ],
  },
  'core: type into each kind of field': {
    flags: SHORT_TIMEOUT,
    page: fixture('inputs'),
    steps: [
      type('#amount', '12.5'),
      type('#day', '2024-02-29'),
      type('#shade', '#ff8800'),
      type('#short', 'abcdef'),
      type('#editor', 'New words'),
      type('#label', 'Lima'),
      snapshot,
      type('#amount', 'many'),
      type('#day', 'tomorrow'),
      type('#agree', 'yes'),
      type('h1', 'text'),
      type('#fixed', 'text'),
    ],
  },
  'core: fill a form': {
    fast: true,
    page: form,
    steps: [
      fill(
        field('textbox', 'Name', 'Ada'),
        field('checkbox', 'Newsletter', 'true'),
        field('radio', 'Paid', 'true'),
        field('combobox', 'Country', 'Peru'),
        field('slider', 'Level', '7'),
      ),
      click('@button "Send"'),
      fill(field('checkbox', 'Newsletter', 'false'), field('radio', 'Paid', 'true')),
      fill(field('textbox', 'Name', 'Kept'), { type: 'textbox', name: 'Gone', target: 'e999', value: 'x' }),
      fill({ type: 'checkbox', name: 'Name', target: '@textbox "Name"', value: 'true' }),
      snapshot,
    ],
  },
  'core: select options': {
    fast: true,
    flags: SHORT_TIMEOUT,
    page: `<select multiple aria-label=Tags onchange="say([...selectedOptions].map(option => option.value))">
      <option value=1>One<option value=2>Two<optgroup label=More><option value=3>Three</select>$LOG`,
    steps: [select('@listbox', 'One', '3'), select('@listbox'), select('@listbox', 'Nine'), select('body', 'One')],
  },
  'core: upload': {
    fast: true,
    files: { 'a.txt': 'hello', '../outside.txt': 'private' },
    page: '<input type=file aria-label=Attach onchange="files[0].text().then(say)">$LOG',
    steps: [
      upload('a.txt'),
      click('@button "Attach"'),
      upload('a.txt'),
      click('@button "Attach"'),
      upload('../outside.txt'),
    ],
  },
  'core: upload several files, or cancel': {
    files: { 'a.txt': 'hello', 'b.json': '{}' },
    page: `<input id=picker type=file multiple hidden onchange="say([...files].map(file => file.name + ' ' + file.type))">
      <button onclick="picker.click()">Choose</button>$LOG`,
    steps: [
      click('@button'),
      click('button'),
      upload('$WORKSPACE/a.txt', 'b.json'),
      click('@button'),
      ['file_upload'],
      snapshot,
    ],
  },
};
