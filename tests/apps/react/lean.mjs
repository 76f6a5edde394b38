// The tasks as an agent does them with lean answers.
import { WHOLE_PAGE } from './app.mjs';

export default {
  async 'add an order with a select and a date picker'(user, { url }) {
    await user.enter(url, WHOLE_PAGE);
    const fields = [
      { name: 'Product', target: user.ref(/combobox "Product"/), type: 'combobox', value: 'Rivets' },
      { name: 'Quantity', target: user.ref(/spinbutton "Quantity"/), type: 'textbox', value: '64' },
    ];
    await user.do([['fill_form', { fields }], user.on(/button "Choose date/)], /grid "March 2024"/);
    await user.do([user.on(/button "Next month"/)], /grid "April 2024"[^]*gridcell "18"/);
    await user.do([user.on(/gridcell "18"/), user.on(/button "Add order"/)], /Added order 121/);
  },

  async 'sort the data grid, and double the smallest order'(user, { url }) {
    const [, id, quantity] = await user.enter(url, /gridcell "No\. (\d+)".*?gridcell "(\d+)"/);
    const cell = user.on(/gridcell "\d+"/, 'click', { doubleClick: true });
    // The first row stays first: the answer removes no line before the second.
    await user.do(
      [user.on(/columnheader "Quantity"/)],
      new RegExp(`sort=ascending.*\\n +row: Select row No\\. ${id} `),
    );
    await user.do([cell], /spinbutton/);
    await user.do(
      [user.on(/spinbutton/, 'type', { text: `${quantity * 2}`, submit: true })],
      new RegExp(`Saved order ${id}\\b`),
    );
  },

  async 'search the data grid, and delete from its second page'(user, { url }) {
    await user.enter(url, WHOLE_PAGE);
    const search = [
      user.on(/button "Search"/),
      // The field is folded away until the button opens it.
      ['type', { target: 'role=searchbox', text: 'Hinges', submit: true }],
    ];
    const [, id] = await user.do(
      [...search, user.on(/button "Go to next page"/)],
      /^(?=[^]*26–30 of 30)[^]*?gridcell "No\. (\d+)"/,
    );
    await user.do(
      [user.on(/checkbox "Select row"/), user.on(/button "Delete selected"/)],
      /Delete the selected orders\?/,
    );
    await user.do([user.on(/button "Delete"/)], new RegExp(`Deleted order ${id}\\b`));
  },
};
