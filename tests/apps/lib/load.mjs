// Competition for the processor.
import os from 'node:os';
import { Worker } from 'node:worker_threads';

/** Spins a thread for each core, until this process ends. */
export function keepCoresBusy() {
  for (let core = 0; core < os.availableParallelism(); core++) new Worker('for (;;);', { eval: true }).unref();
}
