// A test finds the extension's id by this worker.
