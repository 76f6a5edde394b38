import assert from 'node:assert/strict';
import { logIn } from './app.mjs';

const changed = (books, title, change) => books.map(book => (book.title === title ? { ...book, ...change } : book));

export default {
  'log in, and add a book by a new author in a popup': {
    async perform(user, { url }) {
      await logIn(user, url, /heading "Site administration"/);
      await user.click(/link "Books"[^]*?link "Add"/, { shows: /heading "Add book"/ });
      await user.on(/textbox "Title:"/, 'type', { text: 'Tide Tables' });
      // Django 4.2, on which flows are recorded, shows this link with no name.
      const adding = /combobox "Author:"[^]*?link (?:"Add another author"|(?=\[ref))/;
      await user.click(adding, { shows: /- \d+: \[Add author/ });
      const [, index] = await user.read(/- (\d+): \[Add author/);
      await user.act('tabs', { action: 'select', index: Number(index) });
      await user.on(/textbox "Name:"/, 'type', { text: 'Author G' });
      await user.click(/button "Save"/, { shows: /option "Author G" \[selected\]/ });
      await user.click(/button "Save"/, { shows: /was added successfully/ });
    },
    judge({ users, authors, books }) {
      assert.equal(users[0].has_logged_in, 1);
      assert.equal(authors.at(-1).name, 'Author G');
      assert.deepEqual([books.at(-1).title, books.at(-1).author_id], ['Tide Tables', authors.at(-1).id]);
    },
  },

  'put off a due date by a month in the calendar': {
    async perform(user, { url }) {
      await logIn(user, `${url}library/book/17/change/`, /heading "Change book"/);
      const [, day] = await user.read(/textbox "Due:".*: 2024-03-(\d\d)/);
      await user.click(/link "Choose a Date"/, { shows: /March 2024/ });
      await user.click(/link ">"/, { shows: /April 2024/ });
      await user.click(new RegExp(`link "${Number(day)}"`), { shows: /textbox "Due:".*: 2024-04-/ });
      await user.click(/button "Save"/, { shows: /was changed successfully/ });
    },
    judge({ books }, before) {
      const { title, due } = before.books.find(({ id }) => id === 17);
      assert.deepEqual(books, changed(before.books, title, { due: due.replace('-03-', '-04-') }));
    },
  },

  'lend the longest of 300 books': {
    async perform(user, { url }) {
      await logIn(user, `${url}library/book/`, /link "Volume 300"/);
      const [list] = await user.read(/link "Volume 001"[^]*/);
      const rows = [...list.matchAll(/link "(Volume \d+)"[^]*?cell "(\d+)"/g)];
      const [, title] = rows.reduce((longest, row) => (Number(row[2]) > Number(longest[2]) ? row : longest));
      await user.click(new RegExp(`checkbox(?=.*\\n.*rowheader.*\\n.*link "${title}")`), { shows: /1 of 300 selected/ });
      const action = { values: ['Lend selected books'] };
      await user.on(/combobox "Action:"/, 'select_option', action, { shows: /"Lend selected books" \[selected\]/ });
      await user.click(/button "Go"/, { shows: /Books lent: 1/ });
    },
    judge({ books }, before) {
      const [longest] = before.books.toSorted((a, b) => b.pages - a.pages);
      assert.deepEqual(books, changed(before.books, longest.title, { on_loan: 1 }));
    },
  },

  'search for a book and delete it': {
    async perform(user, { url }) {
      await logIn(user, `${url}library/book/?q=001`, /1 result/);
      await user.on(/textbox "Search"/, 'type', { text: '248', submit: true }, { shows: /link "Volume 248"/ });
      await user.click(/link "Volume 248"/, { shows: /heading "Change book"/ });
      await user.click(/link "Delete"/, { shows: /Are you sure/ });
      await user.click(/button "Yes, I.m sure"/, { shows: /was deleted successfully/ });
    },
    judge({ books }, before) {
      assert.deepEqual(
        books,
        before.books.filter(({ title }) => title !== 'Volume 248'),
      );
    },
  },
};
