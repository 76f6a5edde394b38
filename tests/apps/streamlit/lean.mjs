// The tasks as an agent does them with lean answers.
import { WHOLE_PAGE } from './app.mjs';

const total = async (user, steps, terms) => Number((await user.do(steps, new RegExp(`Total: (\\d+) for ${terms}`)))[1]);

export default {
  async 'set a number and a radio button'(user, { url }) {
    await user.enter(url, WHOLE_PAGE);
    const seats = user.on(/spinbutton "Seats"/, 'type', { text: '12', submit: true });
    return total(user, [seats, user.on(/button "Increment"/), user.on(/radio "Business"/)], '13 x Business');
  },

  async 'choose from a select and tick a checkbox'(user, { url }) {
    await user.enter(url, WHOLE_PAGE);
    const region = user.on(/combobox "Region"/, 'select_option', { values: ['West'] });
    return total(user, [region, user.on(/checkbox "Priority support"/)], '.*West.*with support');
  },

  async 'move a slider'(user, { url }) {
    await user.enter(url, WHOLE_PAGE);
    const months = user.on(/slider "Months/, 'type', { text: '9' });
    const [, sum] = await user.do([months, user.on(/summary "Schedule"/)], /Total: (\d+) for .*North, 9 mo[^]*row: 90/);
    return Number(sum);
  },
};
