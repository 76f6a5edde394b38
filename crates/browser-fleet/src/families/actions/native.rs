//! Runs a step through the driver, with the calls that the browser tools use.

use std::time::Duration;

use browser_driver::{Click, Modal, Page, Patience, Reading, ResultFormat, ScreenshotArea, ScreenshotOptions};
use forge_primitives::LoadState;
use serde_json::{Value, json};

use super::step::{Kind, Step};
use crate::{
    Error,
    caller::Caller,
    engine::native::Native,
    error::Result,
    session::Session,
    tools::{Entry, format_of},
    url_pattern::AwaitedUrl,
};

/// Gives what the step adds to its result.
pub(super) async fn run(native: &Native, step: &Step, session: &Session, caller: &Caller) -> Result<Value> {
    let page = native.ready_tab().await?.page;
    page.until_attached().await?;
    let result = run_on(&page, step, session, caller).await?;
    // A wait or a settle ends quietly when its page dies, and the next step must not run on a restored one.
    match page.failure() {
        Some(browser_driver::Error::PageClosed) | None => Ok(result),
        Some(crash) => Err(crash.into()),
    }
}

/// No action answers a dialog, so each is dismissed and listed in the result.
async fn run_on(page: &Page, step: &Step, session: &Session, caller: &Caller) -> Result<Value> {
    let mut dialogs = Vec::new();
    let dismiss = async {
        loop {
            page.unless_modal(std::future::pending::<()>()).await;
            if page.awaits_approval() {
                break;
            }
            for modal in page.modals() {
                match modal {
                    Modal::Dialog { kind, message, .. } => {
                        dialogs.extend((dialogs.len() < 10).then(|| json!({ "type": kind, "message": message })));
                        // Staying would undo the navigation that the action asked for.
                        let _ = page.answer_dialog(kind == "beforeunload", None).await;
                    }
                    Modal::FileChooser { .. } => drop(page.choose_files(None).await),
                }
            }
        }
    };
    let mut result = tokio::select! {
        result = act_and_settle(page, step, session, caller) => result?,
        () = dismiss => return Err(Error::refused("The form that this tab has sent waits for a person's approval.")),
    };
    if !dialogs.is_empty() {
        result["dismissedDialogs"] = dialogs.into();
    }
    Ok(result)
}

async fn act_and_settle(page: &Page, step: &Step, session: &Session, caller: &Caller) -> Result<Value> {
    if let Kind::Wait { ms } = step.kind {
        tokio::time::sleep(Duration::from_millis(ms)).await;
        return Ok(json!({}));
    }
    let begun = page.begin_action().await;
    // The driver's own timeouts say more, so they get to come first.
    let limit = step.limit + Duration::from_secs(6);
    let result = tokio::time::timeout(limit, act(page, step, session, caller))
        .await
        .map_err(|_| browser_driver::Error::Unresponsive(limit))??;
    let patience = match step.kind {
        Kind::Click { .. } | Kind::Press { .. } | Kind::Evaluate { .. } => {
            Patience::Drawn(caller.config().timeouts.settle())
        }
        Kind::Navigate { .. } | Kind::Type { .. } => Patience::Glance,
        _ => return Ok(result),
    };
    begun.settle(patience).await;
    Ok(result)
}

async fn act(page: &Page, &Step { ref kind, limit }: &Step, session: &Session, caller: &Caller) -> Result<Value> {
    match kind {
        Kind::Navigate { url } => page.navigate(url, limit).await?,
        Kind::Click { selector } => page.click(&page.first_match(selector).await?, &Click::default(), limit).await?,
        Kind::Type { selector, text } => {
            Entry::of(text, session, caller).await?.fill(page, &page.first_match(selector).await?, limit).await?
        }
        Kind::Press { key, selector } => {
            if let Some(selector) = selector {
                page.focus(&page.first_match(selector).await?, limit).await?;
            }
            page.press(key).await?;
        }
        Kind::Wait { .. } => {}
        Kind::WaitFor { selector, url, load } => {
            if let Some(pattern) = url {
                let awaited = AwaitedUrl::new(pattern)?;
                page.wait_for_url(pattern, |url| awaited.matches(url), limit).await?;
            }
            if let Some(state) = load {
                page.wait_for_load(*state != LoadState::Domcontentloaded, *state == LoadState::Networkidle, limit)
                    .await?;
            }
            if let Some(selector) = selector {
                page.wait_until_visible(&page.first_match(selector).await?, limit).await?;
            }
        }
        Kind::ExtractText { selector, .. } => {
            return Ok(
                json!({ "text": page.read(&page.first_match(selector).await?, Reading::InnerText, limit).await? }),
            );
        }
        Kind::Evaluate { expression } => {
            let json = page.evaluate(expression, None, ResultFormat::Json, limit).await?.json;
            // Text that is nested too deeply, or is not well-formed Unicode, stays text.
            return Ok(json!({ "value": json.map(|json| serde_json::from_str(&json).unwrap_or(Value::String(json))) }));
        }
        Kind::Screenshot { path, full_page } => {
            let name = path.as_ref().and_then(|path| path.to_str());
            let format = name.and_then(format_of).unwrap_or_default();
            let area = if *full_page { ScreenshotArea::FullPage } else { ScreenshotArea::Viewport };
            let shot = page
                .screenshot(ScreenshotOptions { area, format, device_pixels: false, reduce_to: None }, limit)
                .await?;
            let name = name.map(str::to_owned);
            let saved =
                caller.off_thread(move |it| it.files.write(name.as_deref(), "page", format.name(), &shot.bytes));
            return Ok(json!({ "path": saved.await? }));
        }
    }
    Ok(json!({}))
}
