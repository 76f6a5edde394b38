// The tasks as an agent does them with lean answers.
import { PASSWORD } from './app.mjs';

async function logIn(user, url, effect) {
  await user.do([['navigate', { url }]], /button "Log in"/);
  const field = (name, value) => ({ name, target: user.ref(new RegExp(`textbox "${name}:"`)), type: 'textbox', value });
  return user.do(
    [['fill_form', { fields: [field('Username', 'admin'), field('Password', PASSWORD)] }], user.on(/button "Log in"/)],
    effect,
  );
}

export default {
  async 'log in, and add a book by a new author in a popup'(user, { url }) {
    await logIn(user, url, /heading "Site administration"/);
    await user.do([user.on(/link "Books".*link "Add"/)], /heading "Add book"/);
    const steps = [user.on(/textbox "Title:"/, 'type', { text: 'Tide Tables' }), user.on(/link "Add another author"/)];
    const saveBook = user.on(/button "Save"/);
    const [, index] = await user.do(steps, /- (\d+): \[Add author/);
    await user.do([['tabs', { action: 'select', index: Number(index) }]], /textbox "Name:"/);
    await user.do(
      [user.on(/textbox "Name:"/, 'type', { text: 'Author G' }), user.on(/button "Save"/)],
      /combobox "Author:".*: Author G/,
    );
    await user.do([saveBook], /was added successfully/);
  },

  async 'put off a due date by a month in the calendar'(user, { url }) {
    const [, day] = await logIn(user, `${url}library/book/17/change/`, /textbox "Due:".*2024-03-(\d\d)/);
    await user.do([user.on(/link "Choose a Date"/)], /March 2024/);
    await user.do([user.on(/link ">"/)], /April 2024/);
    await user.do([user.on(new RegExp(`link "${Number(day)}"`)), user.on(/button "Save"/)], /was changed successfully/);
  },

  async 'lend the longest of 300 books'(user, { url }) {
    await logIn(user, `${url}library/book/`, /"Volume 300"/);
    const target = user.ref(/- table(?= \[)/);
    const [list] = await user.do([['read', { target, maxChars: 50_000 }]], /Volume 001[^]*Volume 300.*/);
    const rows = [...list.matchAll(/(Volume \d+).*?\| (\d+) \|/g)];
    const [, title] = rows.reduce((longest, row) => (Number(row[2]) > Number(longest[2]) ? row : longest));
    // The view has shown that each row's checkbox is named after its title.
    const tick = ['click', { target: `getByRole('checkbox', { name: '${title}' })` }];
    const choose = user.on(/combobox "Action:"/, 'select_option', { values: ['Lend selected books'] });
    await user.do([tick, choose, user.on(/button "Go"/)], /Books lent: 1/);
  },

  async 'search for a book and delete it'(user, { url }) {
    await logIn(user, `${url}library/book/?q=001`, /1 result/);
    const search = user.on(/textbox "Search"/, 'type', { text: '248', submit: true });
    await user.do([search, ['click', { target: 'text=Volume 248' }]], /heading "Change book"/);
    await user.do([user.on(/link "Delete"/)], /Are you sure/);
    await user.do([user.on(/button "Yes, I.m sure"/)], /was deleted successfully/);
  },
};
