//! Makes the activity record's entries of calls.

use std::time::Duration;

use browser_driver::{ImageFormat, ScreenshotArea, ScreenshotOptions};
use forge_primitives::{Arguments, catalogue::ToolId};

use crate::{
    Error,
    activity::{Entry, OpenEntry, Outcome},
    answer::{Answer, Title},
    caller::Caller,
    config::EngineName,
    engine::Engine,
    error::Result,
    session::Session,
    tools::{Call, Origin},
};

const PICTURE_LIMIT: Duration = Duration::from_secs(2);

/// The entry of a call that has its turn.
pub(super) struct CallEntry<'a> {
    call: Call<'a>,
    open: OpenEntry,
}

/// Runs the work of a call within its entry.
pub(super) async fn around(entry: Option<CallEntry<'_>>, work: impl Future<Output = Result<Answer>>) -> Result<Answer> {
    let outcome = work.await;
    if let Some(entry) = entry {
        entry.end(&outcome).await;
    }
    outcome
}

/// Records that a session's call was not carried out.
pub(crate) fn note_refusal(session: &Session, caller: &Caller, tool: &str, error: &Error) {
    session.trail(caller).add(of_refusal(tool, error));
}

impl<'a> CallEntry<'a> {
    /// Gives nothing for a script's reads and for the look that ends a batch, which are no calls of an agent.
    pub fn begin(call: Call<'a>, arguments: &Arguments) -> Option<Self> {
        let Call { session, caller, tool, .. } = call;
        if tool.id == ToolId::Batch || tool.part_of.is_some() && !tool.causes_requests(arguments) {
            return None;
        }
        let mut entry = Entry::new(call.name, Outcome::Unfinished);
        entry.page = address_of(session).filter(|_| tool.url_to_open(arguments).is_none() || !tool.navigates());
        entry.writes_unseen = session.engine_for(caller) != EngineName::Native && tool.effect.touches_page();
        entry.part_of = match call.origin {
            Origin::Batch => Some("a batch".to_owned()),
            Origin::Action => Some("a list of actions".to_owned()),
            _ => None,
        };
        Some(Self { call, open: session.trail(caller).begin_call(entry, tool, arguments) })
    }

    async fn end(self, answer: &Result<Answer>) {
        let Self { call: Call { session, caller, .. }, open } = self;
        let (outcome, reason) = outcome_of(answer.as_ref(), caller);
        if let Some(address) = address_of(session).filter(|_| outcome == Outcome::Ok) {
            open.set_page(&address);
        }
        if caller.config().activity_pictures
            && (outcome == Outcome::Error && session.retained.trail.is_kept() || open.has_writes())
            && let Some(engine) = session.engine()
            && let Some(jpeg) = picture_of(&*engine).await
        {
            open.add_picture(jpeg);
        }
        open.end(outcome, reason.as_deref());
    }
}

fn address_of(session: &Session) -> Option<String> {
    session.engine()?.describe().page.map(|(address, _)| address)
}

/// A page that hangs, or is behind a dialog, has none.
async fn picture_of(engine: &dyn Engine) -> Option<Vec<u8>> {
    let (pages, current) = engine.visible_tabs();
    let page = pages.get(current).filter(|page| !page.dialogs.awaits_approval())?;
    let area = ScreenshotArea::Viewport;
    let options = ScreenshotOptions { area, format: ImageFormat::Jpeg, device_pixels: false, reduce_to: None };
    let taking = page.dialogs.unless_modal(page.capture.screenshot(options, PICTURE_LIMIT));
    Some(tokio::time::timeout(PICTURE_LIMIT, taking).await.ok()??.ok()?.bytes)
}

fn outcome_of(answer: std::result::Result<&Answer, &Error>, caller: &Caller) -> (Outcome, Option<String>) {
    match answer {
        Ok(answer) if !answer.is_error => (Outcome::Ok, None),
        _ if caller.cancelled.is_cancelled() => (Outcome::Cancelled, None),
        Ok(answer) => (Outcome::Error, answer.text(Title::Error)),
        Err(error) => (Outcome::Error, Some(error.to_string())),
    }
}

/// The entry of a call that has ended, and whose steps have entries of their own.
pub(crate) fn of_whole(tool: &str, answer: &Answer, caller: &Caller) -> Entry {
    let (outcome, reason) = outcome_of(Ok(answer), caller);
    Entry::new(tool, outcome).because(reason)
}

/// The entry of a call that was not carried out.
pub(crate) fn of_refusal(tool: &str, error: &Error) -> Entry {
    match error {
        Error::Cancelled => Entry::new(tool, Outcome::Cancelled),
        _ => Entry::new(tool, Outcome::Refused).because(error.to_string()),
    }
}
