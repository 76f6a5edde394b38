// The same library on an older Django, on which flows are recorded.
import path from 'node:path';
import * as django from '../django/app.mjs';

export const start = options => django.start({ ...options, source: path.join(options.source, '../django') });
