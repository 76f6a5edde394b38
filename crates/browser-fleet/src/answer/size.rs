//! Keeps an answer within the bytes that clients and models take. What does not fit goes to a file that the answer names.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use forge_primitives::{BrowserAnswer, BrowserPart};

use super::link_to;
use crate::{Error, caller::Caller, error::Result};

/// The longest base64 of one image. Claude refuses one over 5 MiB, and then every later turn of the conversation.
pub(crate) const MAX_IMAGE_BYTES: usize = 5_000_000;
/// The same for all images of an answer. It leaves room for a text that has been cut.
const MAX_TOTAL_IMAGE_BYTES: usize = 8_000_000;
/// The most bytes of JSON in an answer's parts. The TypeScript SDK closes its connection on a message over 10 MiB.
pub(super) const MAX_ANSWER_BYTES: usize = 9 << 20;
/// A text that does not fit is cut to this many characters. No model reads megabytes, and the file has the rest.
pub(super) const CHARS_AFTER_CUT: usize = 100_000;
/// The longest that JSON spells one byte: `\u0001`.
const LONGEST_ESCAPE: usize = 6;
/// Room for a block's keys and for the notes that are added here.
const BLOCK_OVERHEAD: usize = 512;

/// The length of `text` in a JSON string.
fn json_length(text: &str) -> usize {
    let spelled = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => LONGEST_ESCAPE,
        _ => 1,
    };
    text.bytes().map(spelled).sum()
}

fn size_of(part: &BrowserPart, length: impl Fn(&str) -> usize) -> usize {
    BLOCK_OVERHEAD
        + match part {
            BrowserPart::Text(text) => length(text),
            BrowserPart::Image { data, .. } => data.len(),
            BrowserPart::Link { uri, name, .. } => length(uri) + length(name),
            _ => 0,
        }
}

/// Whether a text of this many bytes, beside images, could be too long. It spares small answers the exact count.
pub(super) fn may_overflow(text_bytes: usize) -> bool {
    text_bytes * LONGEST_ESCAPE > MAX_ANSWER_BYTES - MAX_TOTAL_IMAGE_BYTES
}

/// Whether `text` fits into one answer with these attachments.
pub(super) fn fits(text: &str, attachments: &[BrowserPart]) -> bool {
    let attached: usize = attachments.iter().map(|part| size_of(part, json_length)).sum();
    BLOCK_OVERHEAD + json_length(text) + attached.min(MAX_TOTAL_IMAGE_BYTES) <= MAX_ANSWER_BYTES
}

/// Replaces each part that is too large with a note on the file that holds it. Every answer of the fleet passes here.
pub(crate) async fn bound(answer: BrowserAnswer, caller: &Caller) -> BrowserAnswer {
    let at_most: usize = answer.parts.iter().map(|part| size_of(part, |text| text.len() * LONGEST_ESCAPE)).sum();
    if at_most <= MAX_IMAGE_BYTES {
        return answer;
    }
    let bounded = caller.off_thread(|caller| Ok(bound_here(answer, caller))).await;
    bounded.unwrap_or_else(|error| BrowserAnswer::error(error.for_agent()))
}

fn bound_here(mut answer: BrowserAnswer, caller: &Caller) -> BrowserAnswer {
    let mut total = 0;
    let mut images = 0;
    for part in std::mem::take(&mut answer.parts) {
        let size = size_of(&part, json_length);
        let image = if let BrowserPart::Image { data, .. } = &part { data.len() } else { 0 };
        if image <= MAX_IMAGE_BYTES && images + image <= MAX_TOTAL_IMAGE_BYTES && total + size <= MAX_ANSWER_BYTES {
            total += size;
            images += image;
            answer.parts.push(part);
            continue;
        }
        let saved = save(&part, caller);
        let place = match &saved {
            Ok(path) => format!("It is in {}.", caller.files.show(path)),
            Err(error) => format!("It was not saved. {error}"),
        };
        let kind = if image > 0 { "An image" } else { "A text" };
        let megabytes = size as f64 / 1e6;
        let note = format!("### Notes\n- {kind} of {megabytes:.1} MB is too large for this answer. {place}");
        answer.parts.push(BrowserPart::Text(note));
        answer.parts.extend(saved.ok().filter(|_| caller.slot.remote).as_deref().and_then(link_to));
        total += 2 * BLOCK_OVERHEAD;
    }
    answer
}

fn save(part: &BrowserPart, caller: &Caller) -> Result<PathBuf> {
    match part {
        BrowserPart::Image { data, mime_type } => {
            let bytes = BASE64_STANDARD.decode(data).map_err(|_| Error::refused("It is not valid base64."))?;
            let known = ["png", "jpeg", "webp", "gif"].into_iter().find(|it| mime_type.ends_with(it));
            caller.files.write(None, "image", known.unwrap_or("bin"), &bytes)
        }
        BrowserPart::Text(text) => {
            let extension = if text.starts_with(['{', '[']) { "json" } else { "md" };
            caller.files.write(None, "answer", extension, text.as_bytes())
        }
        other => caller.files.write(None, "answer", "json", serde_json::json!(other).to_string().as_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use forge_primitives::{Role, SessionSlot};

    use super::*;

    #[tokio::test]
    async fn images_over_either_limit_go_to_files_and_the_others_stay() {
        let folder = tempfile::tempdir().unwrap();
        let slot = SessionSlot::named("p", "s", Role::Worker);
        let caller = Caller::new(slot, Default::default(), Some(folder.path().into()), Default::default());
        let image = |length| BrowserPart::Image { data: "A".repeat(length), mime_type: "image/png".into() };
        let parts = [6_000_000, 4_800_000, 4_000_000, 400].map(image);
        let bounded = bound(BrowserAnswer::new(parts.to_vec()), &caller).await.parts;
        assert!(bounded[1] == parts[1] && bounded[3] == parts[3]);
        for (index, bytes) in [(0, 4_500_000), (2, 3_000_000)] {
            let BrowserPart::Text(note) = &bounded[index] else { panic!("image {index} was kept") };
            let file = note.split_once("It is in ").unwrap().1.trim_end_matches('.');
            assert_eq!(folder.path().join(file).metadata().unwrap().len(), bytes);
        }
    }

    #[test]
    fn a_text_is_measured_as_json_spells_it() {
        let text = "é\"\\\n\u{1}😀/";
        assert_eq!(json_length(text), serde_json::json!(text).to_string().len() - 2);
    }
}
