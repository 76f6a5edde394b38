// `browser_read` of PDFs and files, and of the main content of a page with no landmarks.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { pdf, pdfOf, stream } from '../../support/documents.mjs';
import { foldsOf, range, refOf, useServer } from '../../support/server.mjs';

const server = useServer();
const SAMPLES = new URL('../../../crates/browser-fleet/src/flow/table/tests/samples/', import.meta.url);
const asPdf = body => ({ headers: { 'content-type': 'application/pdf', 'cache-control': 'no-store' }, body });

test('a PDF that answers a form is read page by page, and the form is sent once', async () => {
  const { open, say } = await server.lean();
  let sent = 0;
  server.pages['/bill'] = (_, response) => {
    sent++;
    response.writeHead(200, asPdf().headers).end(pdf('Amount due 731 crowns', '', 'Pay by Friday'));
  };
  await open('<form method=post action=/bill><button>Bill</button></form>');
  const view = await say('click', { target: 'button' });
  // On a busy machine the viewer is still loading it.
  assert.match(view, /A PDF (of 3 pages|that is still loading)/);
  assert.doesNotMatch(view, /Still busy|failed/);
  assert.match(
    await say('read'),
    /Page 1 of 3[^]*731 crowns[^]*Page 2 of 3\n\n\(This page has no text[^]*Pay by Friday/,
  );
  assert.match(await say('snapshot'), /A PDF of 3 pages/);
  assert.equal(sent, 1);
});

test('a PDF in a frame is read through its ref', async () => {
  const { open, say } = await server.lean();
  server.pages['/bill'] = asPdf(pdf('Amount due 731 crowns'));
  await open('<h1>Bill</h1><iframe title=Preview src=/bill></iframe>');
  const view = await say('snapshot');
  assert.match(view, /A PDF (of 1 page|that is still loading)/);
  assert.match(await say('read', { target: refOf(view, 'iframe') }), /731 crowns/);
});

test('a printed page reads back with its table, and without secrets', async () => {
  const { open, say } = await server.lean(
    '--caps',
    'pdf',
    '--secrets',
    server.write('secrets.env', 'KEY=tulip-field\n'),
  );
  const rows = range(6).map(n => `<tr><td>Rope ${n}<td>${n + 2}<td>${n}7.50`);
  await open(`<meta charset=utf-8><h1>Rechnung für Zoë</h1><p>The key is tulip-field.
    <table border=1 width=80% style="border-collapse:collapse"><tr><th>Item<th>Count<th>Price${rows.join('')}</table>`);
  await say('pdf_save', { filename: 'bill.pdf' });
  const text = await say('read', { file: 'bill.pdf' });
  for (const part of [/Rechnung für Zoë/, /<secret>KEY/, /\| ?Rope 5 ?\| ?7 ?\| ?57\.50 ?\|/]) assert.match(text, part);
});

test('the words of a PDF stay apart where its font has no space, and its glyph 32 is wide', async () => {
  const { say } = await server.lean();
  const sentence = 'The purpose of the organization is to develop and distribute free software';
  const glyphs = sentence.split(' ').map(word => `<${Buffer.from(word, 'utf16le').swap16().toString('hex')}>`);
  const letters = `begincmap 1 begincodespacerange <0000> <FFFF> endcodespacerange
    1 beginbfrange <0041> <007A> <0041> endbfrange endcmap`;
  const file = pdfOf([
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Kids[3 0 R]/Count 1>>',
    '<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>',
    stream(`BT /F1 12 Tf 20 100 Td [${glyphs.join('-250')}] TJ ET`),
    '<</Type/Font/Subtype/Type0/BaseFont/Serif/Encoding/Identity-H/DescendantFonts[6 0 R]/ToUnicode 7 0 R>>',
    '<</Type/Font/Subtype/CIDFontType0/BaseFont/Serif/W[32[900] 65 122 500]>>',
    stream(letters),
  ]);
  server.write('typeset.pdf', file);
  assert.match(await say('read', { file: 'typeset.pdf' }), RegExp(sentence));
});

test('sheets and CSV become tables, whose header stands on each page', async () => {
  const { say } = await server.lean();
  const tables = [];
  for (const name of ['orders.xlsx', 'orders.ods']) {
    server.write(name, fs.readFileSync(new URL(name, SAMPLES)));
    tables.push(await say('read', { file: name }));
    assert.match(tables.at(-1), /^## .+\n\n\|.*\|\n\|---\|/m);
  }
  const lines = range(40).map(n => `"Ash, ${n}";${n},50;"a|b"`);
  server.write('sales.csv', Buffer.from(`\ufeffName;Sum;Note\r\n${lines.join('\r\n')}\r\n`, 'utf16le'));
  const first = await say('read', { file: 'sales.csv', maxChars: 600 });
  assert.match(first, /\| Name \| Sum \| Note \|\n.*\n\| Ash, 0 \| 0,50 \| a\\\|b \|/);
  assert.match(await say('read', { target: foldsOf(first)[0] }), /\| Name \| Sum [^]*Ash, 39/);
  server.write('notes.txt', 'One\n\n  two ```\n');
  assert.match(await say('read', { file: 'notes.txt' }), /````markdown\nOne\n\n {2}two ```\n````/);
});

test('a file that cannot be read is refused with the cause', async () => {
  const { refused } = await server.lean();
  const drawsItself = pdfOf([
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Kids[3 0 R]/Count 1>>',
    '<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R/Resources<</XObject<</X 4 0 R>>>>>>',
    stream('/X Do /X Do', '/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X 4 0 R>>>>'),
  ]);
  const encryption = `/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<${'11'.repeat(32)}>/U<${'22'.repeat(32)}>>>/ID[<01><01>]`;
  const files = [
    ['scan.pdf', pdf(''), /no text/],
    ['loop.pdf', drawsItself, /no text/],
    ['cut.pdf', pdf('Lost').subarray(0, 90), /damaged/],
    ['locked.pdf', String(pdf('Lost')).replace('/Root', `${encryption}/Root`), /locked/],
    ['cut.xlsx', 'PK\x03\x04', /cannot be read as a spreadsheet/],
    ['letter.docx', 'PK\x03\x04', /\.docx files are not read/],
  ];
  for (const [file, content, cause] of files) {
    server.write(file, content);
    assert.match(await refused('read', { file }), new RegExp(`${file}: .*${cause.source}`));
  }
  assert.match(await refused('read', { file: '../outside.txt' }), /outside/);
});

const links = (word, count) =>
  range(count)
    .map(n => `<a href=/${word}/${n}>${word} ${n}</a><br>`)
    .join('');
const paragraphs = range(5)
  .map(n => `<p>Paragraph ${n} tells of ${'the tides and the ferries, '.repeat(6)}at length.`)
  .join('');

test('an article with no landmarks is read without what surrounds it, which is one fold', async () => {
  const { open, say } = await server.lean();
  const view = await open(`<div>${links('Section', 150)}</div><div class=cookie-bar>We use cookies.</div>
    <div><h1>Tides</h1>${paragraphs}<ul><li>High water<li>Low water<li>Slack<li>Neap<li>Spring</ul>
    <div><h2>Related stories</h2>${links('Story', 4)}</div></div><div id=footer>Imprint</div>`);
  assert.match(view, /heading "Tides"[^]*Paragraph 0/);
  const text = await say('read');
  assert.match(text, /markdown\n# Tides[^]*Paragraph 4[^]*- Spring\n```/);
  assert.doesNotMatch(text, /Section|cookies|Story|Imprint/);
  assert.match(await say('read', { target: foldsOf(text)[0] }), /Section 149[^]*cookies[^]*Story 3[^]*Imprint/);
});

test('a page of data keeps its short lines, its repeats and its links', async () => {
  const { open, say } = await server.lean();
  const cards = range(4).map(
    n => `<div><a href=/item/${n}>Item ${n}</a><p>Out of stock, and not expected before spring</div>`,
  );
  await open(
    `<div>${links('Section', 5)}</div><h1>Stock</h1><p>4 of 9</p>${cards.join('')}<div class=pager>${links('Page', 3)}</div>`,
  );
  const text = await say('read');
  assert.match(text, /markdown\n# Stock\n\n4 of 9[^]*Item 3[^]*Page 2/);
  assert.equal(text.match(/Out of stock/g).length, 4);
});

test('a page that shows nothing gives the text of its markup, and says so', async () => {
  const { open, say } = await server.lean();
  await open(`<div hidden>${paragraphs}${paragraphs}</div>`);
  assert.match(await say('read'), /shows no text[^]*Paragraph 4/);
});
