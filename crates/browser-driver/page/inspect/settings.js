// What the driver tells each document once, right after loading the bundle.

export const settings = { refPrefix: '', testIdAttribute: 'data-testid', hasSecrets: false };
