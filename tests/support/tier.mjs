// scripts/test sets TIER=fast, and leaves out what takes long. Without that variable, everything runs at full size.
import { test } from 'node:test';

export const IS_FAST = process.env.TIER === 'fast';

/** Like `test`, for a test that is only in the slow tier. */
export const slowTest = (...args) => (IS_FAST ? undefined : test(...args));

/** How many random cases a test tries: `full`, a quarter of that in the fast tier, or as many as SEEDS says. */
export const seedCount = full => Number(process.env.SEEDS ?? (IS_FAST ? Math.ceil(full / 4) : full));
