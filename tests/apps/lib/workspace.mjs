// The client's own folder, for the tasks that upload and download.
import fs from 'node:fs';
import path from 'node:path';

export class Workspace {
  #folder;

  constructor(folder) {
    this.#folder = folder;
  }

  /** The path of a file in it. */
  file(name) {
    return path.resolve(this.#folder, name);
  }

  /** Puts a file in it, and returns its path. */
  write(name, text) {
    fs.writeFileSync(this.file(name), text);
    return this.file(name);
  }
}
