//! `browser_read` of a file, and of the PDF that a tab shows.

use std::time::Duration;

use browser_driver::{Page, PdfState};

use crate::{
    Error,
    caller::Caller,
    document::{self, MAX_BYTES},
    error::Result,
    tools::Context,
    view::{DocumentPart, Passage},
};

const READING_LIMIT: Duration = Duration::from_secs(45);

pub(super) async fn of_file(cx: &Context<'_>, name: String) -> Result<Passage> {
    passage_of(cx.caller, move |caller| document::read_file(&caller.files.resolve(&name)?, &name)).await
}

pub(super) async fn of_frame(cx: &Context<'_>, page: &Page, (frame, state): (&str, PdfState)) -> Result<Passage> {
    let refusal = |fault: &str| Error::Refused(format!("The PDF cannot be read: {fault}."));
    match state {
        PdfState::Locked => return Err(refusal("it is locked with a password")),
        PdfState::Damaged => return Err(refusal("it is damaged")),
        PdfState::Loading | PdfState::Pages(_) => {}
    }
    let taking = page.reader.pdf_bytes(frame, MAX_BYTES, cx.timeouts().navigation());
    let bytes = cx.in_time(page, taking).await?.ok_or_else(|| cx.blocked())?;
    passage_of(cx.caller, move |_| document::read_pdf(&bytes).map_err(|fault| refusal(&fault))).await
}

async fn passage_of(
    caller: &Caller,
    read: impl FnOnce(&Caller) -> Result<Vec<DocumentPart>> + Send + 'static,
) -> Result<Passage> {
    let reading = caller.off_thread(|caller| Ok(Passage::of_document(read(caller)?, |text| caller.redact(text))));
    let too_slow = |_| Error::Refused(format!("It could not be read within {} s.", READING_LIMIT.as_secs()));
    tokio::time::timeout(READING_LIMIT, reading).await.map_err(too_slow)?
}
