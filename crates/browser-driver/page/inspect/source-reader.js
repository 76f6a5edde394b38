// A position in source text, for the parsers of selectors and locators.

export class SourceReader {
  at = 0;

  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }

  /**
   * Skips white space, and takes what a sticky pattern matches there.
   * @param {RegExp} pattern
   */
  take(pattern) {
    while (/\s/.test(this.source[this.at] ?? '')) this.at++;
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.source)?.[0] ?? '';
    this.at += text.length;
    return text;
  }
}
