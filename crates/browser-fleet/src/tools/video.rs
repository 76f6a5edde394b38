//! Video, and what is drawn over the page for whoever watches: highlights, chapters and shown actions.

use std::time::Duration;

use browser_driver::{ActionStyle, ShownActions, Size, Spot, Target};
use forge_primitives::{
    Arguments, Upstream,
    catalogue::{HideHighlight, Highlight, Role, ShowActions, StartVideo, VideoChapter},
};

use super::{Context, Nothing};
use crate::{
    Error,
    error::Result,
    video::{Plan, VideoFormat},
};

const LONGEST_SHOWING_MS: f64 = 60_000.0;

pub(super) async fn highlight(cx: &mut Context<'_>, Highlight { target, element, style }: Highlight) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    page.overlay.highlight(&target, style.as_deref()).await?;
    cx.result(format!("Highlighted {}", as_named(&target, element)));
    Ok(())
}

pub(super) async fn hide_highlight(
    cx: &mut Context<'_>,
    HideHighlight { target, element }: HideHighlight,
) -> Result<()> {
    let page = cx.page().await?;
    let target = cx.optional_target(&page, target).await?;
    page.overlay.hide_highlight(target.as_ref()).await;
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

pub(super) async fn start(
    cx: &mut Context<'_>,
    StartVideo { filename, size, fps, cursor }: StartVideo<Size>,
) -> Result<()> {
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

pub(super) async fn chapter(
    cx: &mut Context<'_>,
    VideoChapter { title, description, duration }: VideoChapter,
) -> Result<()> {
    let duration = showing_time(duration.unwrap_or(2000.0))?;
    let page = cx.page().await?;
    page.dialogs.unless_modal(page.overlay.show_chapter(&title, description.as_deref(), duration)).await.transpose()?;
    cx.result(format!("Chapter '{title}' added."));
    Ok(())
}

pub(super) async fn show_actions(cx: &mut Context<'_>, arguments: ShowActions<ActionStyle>) -> Result<()> {
    let how = ShownActions {
        duration: showing_time(arguments.duration.unwrap_or(500.0))?,
        position: arguments.position.unwrap_or_else(|| "top-right".into()),
        pointer: arguments.cursor.as_deref() != Some("none"),
        style: arguments.style.unwrap_or_default(),
    };
    let page = cx.tab().await?.page;
    if !how.pointer {
        page.overlay.hide_actions().await;
    }
    page.overlay.show_actions(how);
    cx.result("Action annotations enabled.");
    Ok(())
}

pub(super) async fn hide_actions(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    cx.tab().await?.page.overlay.hide_actions().await;
    cx.result("Action annotations disabled.");
    Ok(())
}

fn showing_time(milliseconds: f64) -> Result<Duration> {
    if !(0.0..=LONGEST_SHOWING_MS).contains(&milliseconds) {
        return Err(Error::Argument(format!("duration: {milliseconds} is not between 0 and {LONGEST_SHOWING_MS}")));
    }
    Ok(Duration::from_millis(milliseconds as u64))
}

/// Shows what a call is about to do, in a tab that shows its actions. Typed text is left out, since it may be a password.
pub(super) async fn announce(cx: &Context<'_>, arguments: &Arguments) {
    let Some(page) = cx.live.current_tab().map(|tab| tab.page).filter(|page| page.overlay.shows_actions()) else {
        return;
    };
    let Some(title) = (cx.tool.caption)(arguments) else { return };
    let limit = cx.timeouts().action();
    if let Some(target) = cx.tool.roles.text(Role::Target, arguments) {
        if let Ok(target) = cx.target(&page, target).await {
            page.overlay.announce(&format!("{title} {}", target.locator), Spot::Element(&target), limit).await;
        }
        return;
    }
    let spot = cx.tool.roles.point(arguments).map_or(Spot::Nowhere, |(x, y)| Spot::Point(x, y));
    page.overlay.announce(&title, spot, limit).await;
}
