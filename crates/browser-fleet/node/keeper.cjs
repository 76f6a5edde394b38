// The first --init-page module of an @playwright/mcp child, which loads those with `require`.

/** @param {{ page: import('playwright-core').Page }} tab */
exports.default = async ({ page }) => (await import('./keeper.mjs')).keep(page);
