import { click, fixture, snapshot, type } from '../lib/steps.mjs';

const todoApp = framework => ({
  app: true,
  start: `/npm/todomvc/examples/${framework}/index.html`,
  steps: [
    type('#new-todo', 'Buy milk', { submit: true }),
    type('#new-todo', 'Walk the dog', { submit: true }),
    click('#todo-list li:first-child .toggle'),
    snapshot,
  ],
});
const govuk = component => ({ start: `/npm/govuk-frontend/dist/govuk/components/${component}/template-default.html` });

export default {
  'core: real TodoMVC in React': { fast: true, ...todoApp('react') },
  'core: real TodoMVC in Vue': todoApp('vue'),
  'core: real Swagger UI': {
    app: true,
    page: fixture('swagger'),
    steps: [
      ['wait_for', { text: 'List pets' }],
      click('@button "GET /pets'),
      click('@button "Try it out"'),
      type('@textbox "limit"', '5'),
      snapshot,
    ],
  },
  'core: real GOV.UK date input': govuk('date-input'),
  'core: real GOV.UK summary list': govuk('summary-list'),
  'core: real Rust book chapter': { app: true, start: '/rust/book/ch04-01-what-is-ownership.html' },
  'core: real Rust API page': { app: true, start: '/rust/std/option/enum.Option.html' },
};
