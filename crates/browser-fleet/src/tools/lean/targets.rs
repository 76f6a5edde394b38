//! What a lean answer says of a call's targets: what a selector matched, and what is like a control that is gone.

use std::time::Duration;

use browser_driver::{Error as DriverError, Page, Target, is_ref};
use serde_json::Value;

use super::trouble::shortened;
use crate::{
    Error,
    error::Result,
    tools::{Context, Origin},
};

/// A page that takes longer to answer is not asked about, since the call matters more.
const ASKING_LIMIT: Duration = Duration::from_secs(1);
const LONGEST_MATCH: usize = 60;

/// Passes on the outcome of a search for a target, or fails with more to say about it.
pub(in crate::tools) async fn explain(
    cx: &Context<'_>,
    page: &Page,
    text: &str,
    found: browser_driver::Result<Target>,
) -> Result<browser_driver::Result<Target>> {
    let short = |text: &str| shortened(text, "", cx.caller);
    match &found {
        Ok(target) if cx.origin == Origin::Batch && !is_ref(text) && !cx.tool.only_looks() => {
            if let Some((role, words)) = ask(page, page.reader.summary(target)).await {
                let words = Value::from(format!("{:.LONGEST_MATCH$}", short(&words)));
                cx.matches.lock().push(format!("{role} {words}"));
            }
        }
        Err(error @ DriverError::UnknownRef(_)) if cx.caller.config().lean && cx.origin != Origin::Step => {
            let rivals = ask(page, page.reader.rivals_of(text)).await.unwrap_or_default();
            if !rivals.is_empty() {
                let rivals = String::from_iter(rivals.iter().map(|rival| format!("\n- {}", short(rival))));
                let why = "The page has been redrawn, and no control is that one beyond doubt. These are like it:";
                return Err(Error::Refused(format!("{error} {why}{rivals}")));
            }
        }
        _ => {}
    }
    Ok(found)
}

async fn ask<T>(page: &Page, question: impl Future<Output = browser_driver::Result<T>>) -> Option<T> {
    tokio::time::timeout(ASKING_LIMIT, page.dialogs.unless_modal(question)).await.ok()??.ok()
}
