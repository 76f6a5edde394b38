#!/usr/bin/env node
// The command of the npm package. The binary gets this process's own streams, and so its terminal.
import { launch } from './launch.mjs';

launch('inherit');
