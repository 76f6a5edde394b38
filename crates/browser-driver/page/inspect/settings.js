// How a bundle reads its document.

export const settings = {
  // The driver says these once, right after loading the bundle.
  refPrefix: '',
  testIdAttribute: 'data-testid',
  hasSecrets: false,
  /** Whether names stay as they are while a page is `aria-hidden` behind a menu or a dialog. */
  seesBehindModals: false,
  /** Asking for a pseudo-element's style this many times costs about as much as reading a small style sheet. */
  asksBeforeReadingSheets: 100,
};
