import assert from 'node:assert/strict';

/** Matches as far as the first row of the grid, and takes its order's number. */
const FIRST_ROW = /gridcell "No\. (\d+)"/;

export default {
  'add an order with a select and a date picker': {
    async perform(user, { enter, url }) {
      await enter(user, url);
      await user.click(/combobox "Product"/, { shows: /option "Rivets"/ });
      await user.click(/option "Rivets"/, { shows: /combobox "Product".*: Rivets/ });
      await user.on(/spinbutton "Quantity"/, 'type', { text: '64' });
      await user.click(/button "Choose date/, { shows: /grid "March 2024"/ });
      await user.click(/button "Next month"/, { shows: /^(?![^]*gridcell "31")[^]*grid "April 2024"/ });
      await user.click(/gridcell "18"/, { shows: /selected date is Apr 18, 2024/ });
      await user.click(/button "Add order"/, { shows: /Added order 121/ });
    },
    judge(orders, before) {
      assert.deepEqual(orders, [...before, { id: 121, product: 'Rivets', quantity: 64, delivery: '2024-04-18' }]);
    },
  },

  'sort the data grid, and double the smallest order': {
    async perform(user, { enter, url }) {
      await enter(user, url);
      await user.click(/columnheader "Quantity"/, { shows: /^(?![^]*gridcell "No\. 2")[^]*gridcell "No\./ });
      const [, id, quantity] = await user.read(/gridcell "No\. (\d+)"[^]*?gridcell "(\d+)"/);
      await user.on(/gridcell "\d+"/, 'click', { doubleClick: true }, { shows: /gridcell.*\n(.*\n)?.*spinbutton/ });
      const doubled = { text: `${quantity * 2}`, submit: true };
      await user.on(/gridcell[^]*?spinbutton/, 'type', doubled, { shows: new RegExp(`Saved order ${id}\\b`) });
    },
    judge(orders, before) {
      const [smallest] = before.toSorted((a, b) => a.quantity - b.quantity);
      const doubled = before.map(order => (order === smallest ? { ...order, quantity: order.quantity * 2 } : order));
      assert.deepEqual(orders, doubled);
    },
  },

  'search the data grid, and delete from its second page': {
    async perform(user, { enter, url }) {
      await enter(user, url);
      await user.click(/button "Search"/, { shows: /searchbox "Search…" \[active\]/ });
      await user.on(/searchbox "Search…"/, 'type', { text: 'Hinges', submit: true }, { shows: /1–25 of 30/ });
      await user.click(/button "Go to next page"/, { shows: /26–30 of 30/ });
      const [, id] = await user.read(FIRST_ROW);
      await user.click(/checkbox "Select row"/, { shows: /1 row selected/ });
      await user.click(/button "Delete selected"/, { shows: /Delete the selected orders\?/ });
      await user.click(/button "Delete"/, { shows: new RegExp(`Deleted order ${id}\\b`) });
    },
    judge(orders, before) {
      const deleted = before.filter(({ product }) => product === 'Hinges')[25];
      assert.deepEqual(
        orders,
        before.filter(order => order !== deleted),
      );
    },
  },
};
