//! Mends PDFs whose words the reader runs together, such as those that XeTeX writes.
//!
//! The reader measures gaps against a font's space, which it takes to be glyph 32. In a font that numbers its glyphs
//! otherwise, that may be a wide letter, beside which no gap between words counts.

use lopdf::{Document, Object};

/// Hardly any word in Latin letters is longer.
const LONGEST_WORD: usize = 24;
const SPACE_GLYPH: i64 = 32;
/// In thousandths of the font's size.
const SPACE_WIDTH: i64 = 250;

/// How many runs of letters are too long to be words.
pub(super) fn count_run_ons(text: &str) -> usize {
    text.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|run| run.len() > LONGEST_WORD).count()
}

/// The same PDF, with glyph 32 of each composite font as narrow as a space. `None` if it has no such font.
pub(super) fn with_narrow_spaces(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut document = Document::load_mem(bytes).ok()?;
    let fonts = document.objects.iter().filter_map(|(id, object)| {
        let font = object.as_dict().ok()?;
        font.get(b"Subtype").and_then(Object::as_name).ok().filter(|kind| kind.starts_with(b"CIDFontType"))?;
        Some((*id, font.get_deref(b"W", &document).and_then(Object::as_array).ok()?.clone()))
    });
    let fonts = Some(Vec::from_iter(fonts)).filter(|fonts| !fonts.is_empty())?;
    for (id, mut widths) in fonts {
        widths.extend([SPACE_GLYPH.into(), vec![Object::from(SPACE_WIDTH)].into()]);
        document.get_dictionary_mut(id).ok()?.set("W", widths);
    }
    let mut mended = Vec::new();
    document.save_to(&mut mended).ok()?;
    Some(mended)
}
