// As much of CSS Syntax 3 as selectors and `content` values need.

/**
 * @typedef {object} CssToken
 * @property {'space' | 'string' | 'url' | 'number' | 'function' | 'ident' | 'hash' | 'other'} kind
 * @property {string} raw
 * @property {string} value A string's text or a name, with escapes resolved.
 */

export const CSS_STRING = String.raw`"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'`;
const CSS_ESCAPE = String.raw`\\(?:[\da-f]{1,6}[ \t\n]?|[^\n])`;
const CSS_NAME_CHAR = String.raw`(?:[\w\-\u0080-\uffff]|${CSS_ESCAPE})`;
const CSS_IDENT = String.raw`(?:--|-?(?:[a-z_\u0080-\uffff]|${CSS_ESCAPE}))${CSS_NAME_CHAR}*`;

/** @type {[CssToken['kind'] | 'comment', string][]} */
const CSS_TOKEN_FORMS = [
  ['comment', String.raw`/\*[^]*?(?:\*/|$)`],
  ['space', String.raw`[ \t\n\r\f]+`],
  ['string', CSS_STRING],
  ['url', String.raw`url\((?!\s*["'])[^)]*\)?`],
  ['number', String.raw`[+-]?(?:\d*\.\d+|\d+)(?:e[+-]?\d+)?`],
  ['ident', String.raw`${CSS_IDENT}\(?`],
  ['hash', `#${CSS_NAME_CHAR}+`],
  ['other', '[^]'],
];
const CSS_TOKEN = new RegExp(CSS_TOKEN_FORMS.map(([, form]) => `(${form})`).join('|'), 'gi');

/** @param {string} text */
export function unescapeCss(text) {
  return text.replace(/\\(?:([\da-f]{1,6})[ \t\n]?|([^]))/gi, (_, hex, char) => {
    if (!hex) return char === '\n' ? '' : char;
    const point = parseInt(hex, 16);
    return point > 0 && point <= 0x10ffff ? String.fromCodePoint(point) : '\ufffd';
  });
}

/**
 * @param {string} source
 * @returns {CssToken[]}
 */
export function cssTokens(source) {
  /** @type {CssToken[]} */
  const tokens = [];
  for (const [raw, ...groups] of source.matchAll(CSS_TOKEN)) {
    const [kind] = CSS_TOKEN_FORMS[groups.findIndex(group => group !== undefined)];
    if (kind === 'comment') continue;
    if (kind === 'string') tokens.push({ kind, raw, value: unescapeCss(raw.slice(1, -1)) });
    else if (kind === 'ident' && /(?<!\\)(?:\\\\)*\($/.test(raw)) tokens.push({ kind: 'function', raw, value: unescapeCss(raw.slice(0, -1)) });
    else tokens.push({ kind, raw, value: unescapeCss(raw) });
  }
  return tokens;
}
