// Serves a page for each widget library, at /NAME. A page's global `state()` gives what its widgets hold.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../support/programs.mjs';
import { serve } from '../../support/site.mjs';

const FOLDER = path.join(ROOT, 'tests/apps/widgets');
const SOURCES = fs.readdirSync(path.join(FOLDER, 'pages'));
const TYPES = { '.css': 'text/css', '.js': 'text/javascript' };

export const WIDGETS = SOURCES.map(source => path.parse(source).name);

export async function serveWidgets() {
  execFileSync(path.join(ROOT, 'tests/apps/install'), ['widgets'], { stdio: ['ignore', process.stderr, 'inherit'] });
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: SOURCES.map(source => path.join(FOLDER, 'pages', source)),
    outdir: '/',
    write: false,
    bundle: true,
    format: 'esm',
    jsx: 'automatic',
    loader: { '.ttf': 'dataurl' },
    alias: { vue: 'vue/dist/vue.esm-bundler.js' },
    define: { 'process.env.NODE_ENV': '"production"' },
    absWorkingDir: FOLDER,
  });
  const pages = Object.fromEntries(
    outputFiles.map(file => [
      file.path,
      { headers: { 'content-type': `${TYPES[path.extname(file.path)]}; charset=utf-8` }, body: file.contents },
    ]),
  );
  for (const name of WIDGETS) {
    const sheet = pages[`/${name}.css`] ? `<link rel=stylesheet href=/${name}.css>` : '';
    pages[`/${name}`] =
      `<title>${name}</title>${sheet}<body style="font-family:sans-serif"><main id=app></main><script type=module src=/${name}.js></script>`;
  }
  return serve(pages);
}
