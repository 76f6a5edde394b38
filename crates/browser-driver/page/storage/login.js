// What a person's tab tells of itself when its login is lent, besides what its origin has stored.

/** As for a session's own state, larger databases are caches and no logins. */
const MOST_DATABASE_BYTES = 32 * 1024 * 1024;
const MOST_USED_ORIGINS = 50;

/** @param {(wanted: { local: boolean, session: boolean, indexedDB: boolean }) => Promise<{ skipped: string[] }>} capture */
export async function readTabLogin(capture) {
  /** @type {(StorageEstimate & { usageDetails?: { indexedDB?: number } }) | undefined} */
  const estimate = await navigator.storage?.estimate().catch(() => undefined);
  const fits = (estimate?.usageDetails?.indexedDB ?? 0) <= MOST_DATABASE_BYTES;
  const stored = await capture({ local: true, session: true, indexedDB: fits });
  if (!fits) stored.skipped.push('IndexedDB of over 32 MiB');
  const loaded = performance.getEntriesByType('resource').filter(({ name }) => /^https?:/.test(name));
  return {
    ...stored,
    origin: location.origin,
    url: location.href,
    uses: [...new Set(loaded.map(({ name }) => new URL(name).origin))].slice(0, MOST_USED_ORIGINS),
    hasPasswordField: [...document.querySelectorAll('input[type=password]')].some(field => field.checkVisibility()),
  };
}
