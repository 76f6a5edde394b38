// A few hundred real pages, as paths of the site in tests/support/site.mjs.
import fs from 'node:fs';
import path from 'node:path';
import { MODULES, rustDocs } from '../../support/programs.mjs';

const RUST_SECTIONS = ['book', 'cargo', 'nomicon', 'reference', 'rust-by-example', 'std'];
const PAGES_PER_RUST_SECTION = 10;
/** These need a server of their own. */
const HOSTED_TODO_APPS = /derby|firebase|meteor|socketstream/;

const filesIn = (folder, pattern) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter(file => pattern.test(file))
    .sort();

/** Each source lists its pages. An `app` goes on building itself after its load event. */
const SOURCES = {
  govuk() {
    const folder = 'govuk-frontend/dist/govuk/components';
    return filesIn(path.join(MODULES, folder), /template-.*\.html$/).map(file => ({ url: `/npm/${folder}/${file}` }));
  },
  todomvc() {
    const files = filesIn(path.join(MODULES, 'todomvc/examples'), /^[^/]+\/index\.html$/);
    return files
      .filter(file => !HOSTED_TODO_APPS.test(file))
      .map(file => ({ url: `/npm/todomvc/examples/${file}`, app: true }));
  },
  rust() {
    return RUST_SECTIONS.flatMap(section => {
      const folder = path.join(rustDocs(), section);
      // The smallest files only redirect, and the largest hold a whole book.
      const isPage = ({ size }) => size > 5000 && size < 500_000;
      const files = filesIn(folder, /\.html$/).filter(file => isPage(fs.statSync(path.join(folder, file))));
      const stride = Math.ceil(files.length / PAGES_PER_RUST_SECTION);
      return files
        .filter((_, index) => index % stride === 0)
        .map(file => ({ url: `/rust/${section}/${file}`, app: true }));
    });
  },
};

/** The pages whose path matches. */
export const realPages = pattern =>
  Object.values(SOURCES)
    .flatMap(list => list())
    .filter(({ url }) => pattern.test(url));
