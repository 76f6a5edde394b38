import assert from 'node:assert/strict';

const readTotal = async user => Number((await user.read(/Total: (\d+)/))[1]);

export default {
  'set a number and a radio button': {
    async perform(user, { enter, url }) {
      await enter(user, url);
      await user.on(/spinbutton "Seats"/, 'type', { text: '12', submit: true }, { shows: /for 12 x Basic/ });
      await user.click(/button "Increment"/, { shows: /for 13 x Basic/ });
      await user.click(/radio "Business"[^]*?paragraph/, { shows: /for 13 x Business/ });
      return readTotal(user);
    },
    judge: (quote, _, total) => assert.deepEqual([quote.seats, quote.plan, quote.total], [13, 'Business', total]),
  },

  'choose from a select and tick a checkbox': {
    async perform(user, { enter, url }) {
      await enter(user, url);
      await user.click(/combobox "Region"/, { shows: /option "West"/ });
      await user.click(/option "West"/, { shows: /Basic, West/ });
      await user.click(/checkbox "Priority support"[^]*?paragraph/, { shows: /with support/ });
      return readTotal(user);
    },
    judge: (quote, _, total) => assert.deepEqual([quote.region, quote.support, quote.total], ['West', true, total]),
  },

  'move a slider': {
    async perform(user, { enter, url }) {
      await enter(user, url);
      await user.click(/group "Months"/, { shows: /North, [2-8] mo/ });
      const [, reached] = await user.read(/North, (\d+) mo/);
      for (let months = Number(reached); months < 9; months++) await user.act('press_key', { key: 'ArrowRight' });
      await user.read(/North, 9 mo/);
      await user.click(/paragraph(?=.*: Schedule)/, { shows: /"90"/ });
      return readTotal(user);
    },
    judge: (quote, _, total) => assert.deepEqual([quote.months, quote.total], [9, total]),
  },
};
