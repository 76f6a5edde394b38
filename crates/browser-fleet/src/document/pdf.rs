//! The text of a PDF, page by page.

use std::{collections::BTreeMap, panic::catch_unwind};

use pdf_inspector::{PdfError, extract_pages_markdown_mem, extractor};

use super::{
    holds,
    word_gaps::{count_run_ons, with_narrow_spaces},
};
use crate::view::DocumentPart;

const MAX_PAGES: u32 = 1000;
const NO_TEXT: &str = "(This page has no text that can be read. It is blank, or only a screenshot shows it.)";

/// Fails with the cause, in words that can follow the file's name.
pub(crate) fn read(bytes: &[u8]) -> Result<Vec<DocumentPart>, String> {
    let damaged = |cause: &dyn std::fmt::Display| format!("it is damaged, or is no PDF ({cause})");
    let (pages, count) = match catch_unwind(|| spaced_pages_of(bytes)).map_err(|_| damaged(&"its reader failed"))? {
        // The library does not always tell a locked file from a damaged one.
        Ok((_, 0)) | Err(_) if holds(bytes, b"/Encrypt") => return Err("it is locked with a password".into()),
        Ok((_, 0)) => return Err(damaged(&"it has no pages")),
        Ok(read) => read,
        Err(error) => return Err(damaged(&error)),
    };
    if pages.iter().all(String::is_empty) {
        return Err("it has no text, only pictures, as a scan does. Open it in a tab, and take screenshots".into());
    }
    let parts = (1..).zip(pages).flat_map(|(number, text)| {
        [format!("## Page {number} of {count}"), if text.is_empty() { NO_TEXT.to_owned() } else { text }]
    });
    let rest = (count > MAX_PAGES).then(|| format!("(Only the first {MAX_PAGES} pages are read.)"));
    Ok(parts.chain(rest).map(DocumentPart::Text).collect())
}

/// Like `pages_of`, but a page whose words run together is read again, and the better reading is kept.
fn spaced_pages_of(bytes: &[u8]) -> Result<(Vec<String>, u32), PdfError> {
    let count = pdf_inspector::detect_pdf_mem(bytes)?.page_count;
    let mut wanted = Vec::from_iter(0..count.min(MAX_PAGES));
    let mut pages = pages_of(bytes, &wanted)?;
    wanted.retain(|&index| pages.get(index as usize).is_some_and(|page| count_run_ons(page) > 0));
    if !wanted.is_empty()
        && let Some(again) = with_narrow_spaces(bytes).and_then(|mended| pages_of(&mended, &wanted).ok())
    {
        for (index, again) in wanted.into_iter().zip(again) {
            let page = &mut pages[index as usize];
            if count_run_ons(&again) < count_run_ons(page) && again.len() > page.len() / 2 {
                *page = again;
            }
        }
    }
    Ok((pages, count))
}

/// The Markdown of the pages with these indexes, which count from 0.
fn pages_of(bytes: &[u8], wanted: &[u32]) -> Result<Vec<String>, PdfError> {
    let pages = extract_pages_markdown_mem(bytes, Some(wanted))?.pages;
    let mut texts = Vec::from_iter(pages.into_iter().map(|page| page.markdown.trim().to_owned()));
    // The library gives no Markdown for a page that it takes for a scan, though such a page may have text too.
    if texts.iter().any(String::is_empty) {
        let mut items = extractor::extract_text_with_positions_mem(bytes)?;
        items.retain(|item| !matches!(item.item_type, pdf_inspector::types::ItemType::Image));
        let mut plain = BTreeMap::<u32, Vec<String>>::new();
        for line in extractor::group_into_lines_preserving_all_text(items) {
            plain.entry(line.page).or_default().push(line.text());
        }
        for (index, text) in wanted.iter().zip(&mut texts).filter(|(_, text)| text.is_empty()) {
            *text = plain.remove(&(index + 1)).unwrap_or_default().join("\n").trim().to_owned();
        }
    }
    Ok(texts)
}
