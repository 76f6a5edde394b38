// Runs in every document when service workers are blocked. The warning is the one that clients of upstream match.
if (navigator.serviceWorker) {
  Object.assign(navigator.serviceWorker, {
    register: async () => console.warn('Service Worker registration blocked by Playwright'),
  });
}
