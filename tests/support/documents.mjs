// PDFs for tests of reading.

/** A PDF of these objects, numbered from 1. The first is the catalogue. */
export function pdfOf(objects) {
  let body = '%PDF-1.4\n';
  const table = objects.map((object, index) => {
    const entry = `${String(body.length).padStart(10, '0')} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
    return entry;
  });
  const size = objects.length + 1;
  const end = `trailer\n<</Size ${size}/Root 1 0 R>>\nstartxref\n${body.length}\n%%EOF`;
  return Buffer.from(`${body}xref\n0 ${size}\n0000000000 65535 f \n${table.join('')}${end}`, 'latin1');
}

export const stream = (content, entries = '') =>
  `<<${entries}/Length ${content.length}>>\nstream\n${content}\nendstream`;

/** A PDF with a page for each text. */
export function pdf(...texts) {
  const font = '/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>';
  const kids = texts.map((_, index) => `${3 + 2 * index} 0 R`).join(' ');
  const pages = texts.flatMap((text, index) => [
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents ${4 + 2 * index} 0 R${font}>>`,
    stream(text ? `BT /F1 14 Tf 20 100 Td (${text}) Tj ET` : '0 0 50 50 re f'),
  ]);
  return pdfOf(['<</Type/Catalog/Pages 2 0 R>>', `<</Type/Pages/Kids[${kids}]/Count ${texts.length}>>`, ...pages]);
}
