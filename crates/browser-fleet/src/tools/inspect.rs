//! Looking at a page: its snapshot, its console, and JavaScript run in it.

use browser_driver::{ConsoleCounts, ConsoleLevel, ElementProperty, ResultFormat, SnapshotOptions, Subject};
use forge_primitives::{
    Upstream,
    catalogue::{self, ConsoleMessages, Evaluate, OnElement},
};

use super::{Context, Nothing, Renderer, lean, reply::Snapshot, whole};
use crate::{
    Error,
    answer::{Line, code::quote, console_line},
    error::Result,
};

pub(super) async fn snapshot(
    cx: &mut Context<'_>,
    catalogue::Snapshot { target, filename, depth, boxes }: catalogue::Snapshot,
) -> Result<()> {
    let filename = filename.filter(|name| !name.is_empty());
    let boxes = boxes.unwrap_or(cx.caller.config().snapshot.boxes);
    let depth = depth.map(|depth| whole("depth", depth)).transpose();
    if cx.renderer == Renderer::View && filename.is_none() && !boxes {
        let depth = depth?.and_then(|depth| usize::try_from(depth).ok()).filter(|depth| *depth > 0);
        return lean::snapshot::view(cx, target, depth).await;
    }
    let page = cx.page().await?;
    let root = cx.optional_target(&page, target).await?;
    cx.reply.snapshot = Snapshot::Asked(SnapshotOptions { root, depth: depth?, boxes, ..Default::default() }, filename);
    Ok(())
}

pub(super) async fn inner_text(cx: &mut Context<'_>, OnElement { target, .. }: OnElement) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    let text =
        cx.in_time(&page, page.elements.read(&target, ElementProperty::InnerText, cx.timeouts().action())).await?;
    cx.reply.value = Some(serde_json::json!(text).to_string());
    Ok(())
}

/// The last look at the page, with which a batch or a script ends.
pub(super) async fn changes(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    if let Some(tab) = cx.live.current_tab() {
        cx.check_responsive(&tab.page).await?;
    }
    cx.show_page();
    Ok(())
}

/// A failure as upstream's `browser_evaluate` words it, with no class before it.
fn bare(error: Error) -> Error {
    Error::Reported(error.to_string())
}

pub(super) async fn evaluate(
    cx: &mut Context<'_>,
    Evaluate { function, target, filename, format, .. }: Evaluate<ResultFormat>,
) -> Result<()> {
    let page = cx.page().await?;
    let target = cx.optional_target(&page, target).await?;
    // The function may change things, so a file that cannot be written has to show before it runs.
    if let Some(name) = &filename {
        cx.caller.resolve(name).await.map_err(bare)?;
    }
    let usual = if cx.caller.follows(Upstream::V0_0_86) { ResultFormat::Default } else { ResultFormat::Json };
    let subject = target.as_ref().map_or(Subject::Page, Subject::One);
    let evaluating = page.evaluate(&function, subject, format.unwrap_or(usual), cx.timeouts().navigation());
    let evaluation = match cx.act(&page, evaluating).await {
        Ok(Some(evaluation)) => evaluation,
        Ok(None) => return Ok(()),
        Err(error) if error.is_crash() => return Err(error),
        Err(error @ Error::Browser(browser_driver::Error::Ambiguous(_))) if target.is_some() => {
            return Err(Error::Reported(format!("browserBackend.callTool: {error}")));
        }
        Err(error) => return Err(bare(error)),
    };
    let subject = target.map(|target| format!(".{}", target.locator)).unwrap_or_default();
    let source = if evaluation.was_function { function } else { format!("() => ({function})") };
    cx.code(format!("await page{subject}.evaluate({});", quote(&source)));
    if format == Some(ResultFormat::Json) && evaluation.json.is_none() {
        return Err(Error::Reported("Evaluation result cannot be represented as JSON.".into()));
    }
    cx.reply.value = evaluation.json.as_ref().filter(|_| cx.is_step()).cloned();
    let result = evaluation.text.or(evaluation.json).map_or(Line::own("undefined"), Line::from);
    cx.result_or_file("Evaluation result", vec![result], filename.as_deref()).await.map_err(bare)
}

pub(super) async fn console_messages(
    cx: &mut Context<'_>,
    ConsoleMessages { level, all, filename }: ConsoleMessages<ConsoleLevel>,
) -> Result<()> {
    let page = cx.unblocked_page().await?;
    let level = level.unwrap_or(ConsoleLevel::Info);
    let mut messages = page.console.messages(all == Some(true));
    let ConsoleCounts { total, errors, warnings } = if all == Some(true) && cx.caller.follows(Upstream::V0_0_86) {
        let of_level = |level| messages.iter().filter(|message| message.level == level).count();
        ConsoleCounts {
            total: messages.len(),
            errors: of_level(ConsoleLevel::Error),
            warnings: of_level(ConsoleLevel::Warning),
        }
    } else {
        page.console.counts()
    };
    messages.retain(|message| message.level <= level);
    messages.sort_by_key(|message| message.uncaught);
    if cx.renderer == Renderer::View {
        cx.map_to_sources(&page, &mut messages).await;
    }
    let mut lines = vec![format!("Total messages: {total} (Errors: {errors}, Warnings: {warnings})")];
    lines.extend(
        (messages.len() != total)
            .then(|| format!("Returning {} messages for level {}", messages.len(), serde_json::json!(level))),
    );
    lines.push(String::new());
    let entries = messages.iter().map(|message| console_line(message, cx.caller).into());
    cx.result_or_file("Console", lines.into_iter().map(Line::own).chain(entries).collect(), filename.as_deref()).await
}

pub(super) async fn get_config(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let mut config = cx.caller.settings.written.clone();
    cx.caller.redactor.redact_strings(&mut config);
    cx.result(Line::own(format!("{config:#}")));
    Ok(())
}
