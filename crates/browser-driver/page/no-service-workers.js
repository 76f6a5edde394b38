// Runs in every document when service workers are blocked. The warning is the one that clients of upstream match.
// The prototype is changed, because a sandboxed frame throws when it is asked for `navigator.serviceWorker`.
if (window.ServiceWorkerContainer) {
  const warn = console.warn;
  Object.assign(ServiceWorkerContainer.prototype, {
    register: async () => warn('Service Worker registration blocked by Playwright'),
  });
}
