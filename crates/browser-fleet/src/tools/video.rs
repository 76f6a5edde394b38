//! Video, and what is drawn over the page for whoever watches: highlights, chapters and shown actions.

use std::time::Duration;

use browser_driver::{ActionStyle, ShownActions, Size, Spot, Target};
use forge_primitives::{Arguments, Upstream};
use serde_json::Value;

use super::{Context, Nothing, arguments};
use crate::{
    Error,
    error::Result,
    video::{Plan, VideoFormat},
};

const LONGEST_SHOWING_MS: f64 = 60_000.0;

arguments! {
    Highlight { target: String, element: Option<String>, style: Option<String> }
    HideHighlight { target: Option<String>, element: Option<String> }
    Start { filename: Option<String>, size: Option<Size>, fps: Option<u32>, cursor: Option<bool> }
    Chapter { title: String, description: Option<String>, duration: Option<f64> }
    ShowActions { duration: Option<f64>, position: Option<String>, cursor: Option<String>, style: Option<ActionStyle> }
}

pub(super) async fn highlight(cx: &mut Context<'_>, Highlight { target, element, style }: Highlight) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    page.highlight(&target, style.as_deref()).await?;
    cx.result(format!("Highlighted {}", as_named(&target, element)));
    Ok(())
}

pub(super) async fn hide_highlight(
    cx: &mut Context<'_>,
    HideHighlight { target, element }: HideHighlight,
) -> Result<()> {
    let page = cx.page().await?;
    let target = cx.optional_target(&page, target).await?;
    page.hide_highlight(target.as_ref()).await;
    cx.result(
        target
            .map_or("Hid page highlight".into(), |target| format!("Hid highlight for {}", as_named(&target, element))),
    );
    Ok(())
}

/// How these two answers name an element: a ref by the caller's description of it, if there is one.
fn as_named(target: &Target, description: Option<String>) -> String {
    match (target.as_ref_selector(), description.filter(|text| !text.is_empty())) {
        (None, _) => target.locator.clone(),
        (Some(_), Some(description)) => description,
        (Some(selector), None) => format!("locator('{selector}')"),
    }
}

pub(super) async fn start(cx: &mut Context<'_>, Start { filename, size, fps, cursor }: Start) -> Result<()> {
    let file = match filename.filter(|name| !name.is_empty()) {
        Some(name) => Some(cx.caller.resolve(&name).await?),
        None => None,
    };
    cx.tab().await?;
    let prefers_mp4 = cx.caller.follows(Upstream::V0_0_88) && !cx.caller.config().extension;
    let format = if prefers_mp4 { VideoFormat::Mp4 } else { VideoFormat::Webm };
    let plan = Plan { file, folder: None, format, size, fps, pointer: cursor == Some(true) };
    cx.session.retained.recorder.start(plan, cx.caller, &cx.live.pages())?;
    cx.result("Video recording started.");
    Ok(())
}

pub(super) async fn stop(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let outcomes = cx.session.retained.recorder.finish().await;
    if outcomes.is_empty() {
        cx.result("No videos were recorded.");
    }
    let mut failures = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(file) => {
                let link = cx.link("Video", file);
                cx.result(link);
            }
            Err(error) => failures.push(error.for_agent()),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(Error::Reported(failures.join("\n"))) }
}

pub(super) async fn chapter(cx: &mut Context<'_>, Chapter { title, description, duration }: Chapter) -> Result<()> {
    let duration = showing_time(duration.unwrap_or(2000.0))?;
    let page = cx.page().await?;
    page.unless_modal(page.show_chapter(&title, description.as_deref(), duration)).await.transpose()?;
    cx.result(format!("Chapter '{title}' added."));
    Ok(())
}

pub(super) async fn show_actions(cx: &mut Context<'_>, arguments: ShowActions) -> Result<()> {
    let how = ShownActions {
        duration: showing_time(arguments.duration.unwrap_or(500.0))?,
        position: arguments.position.unwrap_or_else(|| "top-right".into()),
        pointer: arguments.cursor.as_deref() != Some("none"),
        style: arguments.style.unwrap_or_default(),
    };
    let page = cx.tab().await?.page;
    if !how.pointer {
        page.hide_actions().await;
    }
    page.show_actions(how);
    cx.result("Action annotations enabled.");
    Ok(())
}

pub(super) async fn hide_actions(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    cx.tab().await?.page.hide_actions().await;
    cx.result("Action annotations disabled.");
    Ok(())
}

fn showing_time(milliseconds: f64) -> Result<Duration> {
    if !(0.0..=LONGEST_SHOWING_MS).contains(&milliseconds) {
        return Err(Error::Argument(format!("duration: {milliseconds} is not between 0 and {LONGEST_SHOWING_MS}")));
    }
    Ok(Duration::from_millis(milliseconds as u64))
}

impl Context<'_> {
    /// Shows what the tool is about to do, in a tab that shows its actions. Typed text is left out: it may be a password.
    pub(super) async fn announce(&self, arguments: &Arguments) {
        let Some(page) = self.live.current_tab().map(|tab| tab.page).filter(|page| page.shows_actions()) else {
            return;
        };
        let text = |name| arguments.get(name).and_then(Value::as_str);
        let Some(title) = (self.tool.caption)(arguments) else { return };
        let limit = self.timeouts().action();
        if let Some(target) = text("target").or(text("startTarget")) {
            if let Ok(target) = self.target(&page, target).await {
                page.announce(&format!("{title} {}", target.locator), Spot::Element(&target), limit).await;
            }
            return;
        }
        let number = |names: [&str; 2]| names.iter().find_map(|name| arguments.get(*name)?.as_f64());
        let point = number(["x", "startX"]).zip(number(["y", "startY"]));
        page.announce(&title, point.map_or(Spot::Nowhere, |(x, y)| Spot::Point(x, y)), limit).await;
    }
}
