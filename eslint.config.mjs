import js from '@eslint/js';
import globals from 'globals';

const IN_PAGE = ['crates/**/page/**'];
const IN_EXTENSION = ['**/extension/**'];
const IN_APPLICATION = ['**/*.jsx', 'tests/apps/widgets/pages/**'];

export default [
  { ignores: ['target/', '**/.playwright-mcp/'] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', varsIgnorePattern: '^_$', ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { ignores: [...IN_PAGE, ...IN_EXTENSION, ...IN_APPLICATION], languageOptions: { globals: globals.node } },
  // Page tests run in Node and hand functions to the browser, so they see both sets.
  { files: [...IN_PAGE, 'tests/features/page/**'], languageOptions: { globals: globals.browser } },
  { files: IN_EXTENSION, languageOptions: { globals: { ...globals.browser, ...globals.webextensions } } },
  {
    files: IN_APPLICATION,
    languageOptions: { globals: globals.browser, parserOptions: { ecmaFeatures: { jsx: true } } },
    // ESLint 9 does not count a JSX tag as a use of its component.
    rules: { 'no-unused-vars': ['error', { argsIgnorePattern: '^_', varsIgnorePattern: '^[A-Z][a-z]' }] },
  },
];
