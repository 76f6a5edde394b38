//! Clicking, hovering and dragging elements.

use browser_driver::{Button, Click, Clicked, DragEnd, Point};
use forge_primitives::catalogue::{self, Drag, OnElement, Pair};

use super::{Context, lean::within};
use crate::{Error, answer::code::Step, error::Result};

const LONGEST_PHRASE: usize = 10_000;
const LONGEST_WAY: f64 = 100_000.0;
const CLICK_LOST: &str = "The page replaced the element while the button was down, so it got the press and no click. \
    If nothing happened, click again.";

fn checked(name: &str, pair: Option<Pair>, limits: std::ops::RangeInclusive<f64>) -> Result<Option<Point>> {
    within(&format!("{name}.x"), pair.map(|pair| pair.x), limits.clone())?;
    within(&format!("{name}.y"), pair.map(|pair| pair.y), limits)?;
    Ok(pair.map(|Pair { x, y }| Point { x, y }))
}

pub(super) async fn click(cx: &mut Context<'_>, arguments: catalogue::Click<Button>) -> Result<()> {
    let at = checked("at", arguments.at, 0.0..=1.0)?;
    let phrase = arguments.select.filter(|phrase| !phrase.trim().is_empty());
    match &phrase {
        Some(_) if at.is_some() => return Err(Error::refused("Give at or select, not both.")),
        Some(phrase) if phrase.chars().count() > LONGEST_PHRASE => {
            return Err(Error::Argument(format!("select: it has at most {LONGEST_PHRASE} characters")));
        }
        _ => {}
    }
    let (page, target) = cx.page_and_target(&arguments.target).await?;
    let limit = cx.timeouts().action();
    cx.show_page();
    if let Some(phrase) = phrase {
        return cx.act(&page, page.elements.select_phrase(&target, &phrase, limit)).await.map(drop);
    }
    let click = Click {
        button: arguments.button.unwrap_or_default(),
        count: if arguments.double_click == Some(true) { 2 } else { 1 },
        modifiers: arguments.modifiers.unwrap_or_default(),
        ..Click::default()
    };
    cx.step(Step::Click(&target.code, &click));
    if cx.act(&page, page.elements.click(&target, &click, at, limit)).await? == Some(Clicked::PressOnly) {
        cx.session.note(CLICK_LOST.to_owned());
    }
    Ok(())
}

pub(super) async fn hover(cx: &mut Context<'_>, OnElement { target, .. }: OnElement) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    cx.show_page();
    cx.step(Step::Hover(&target.code));
    cx.act_briefly(&page, page.elements.hover(&target, cx.timeouts().action())).await.map(drop)
}

pub(super) async fn drag(cx: &mut Context<'_>, Drag { start_target, end_target, at, by, .. }: Drag) -> Result<()> {
    let at = checked("at", at, 0.0..=1.0)?;
    let by = checked("by", by, -LONGEST_WAY..=LONGEST_WAY)?;
    let page = cx.page().await?;
    // Of this tool alone, upstream words a selector that does not parse without the name of a call.
    let without_call = |error| match error {
        Error::Browser(browser_driver::Error::Script(text) | browser_driver::Error::Ambiguous(text)) => {
            Error::Refused(text)
        }
        other => other,
    };
    let from = cx.target(&page, &start_target).await.map_err(without_call)?;
    let to = match end_target.filter(|text| by.is_none() || !text.is_empty()) {
        Some(text) => Some(cx.target(&page, &text).await.map_err(without_call)?),
        None => None,
    };
    let end = match (&to, by) {
        (Some(to), None) => {
            cx.code(format!("await page.{}.dragTo(page.{});", from.locator, to.locator));
            DragEnd::On(to, at)
        }
        (None, Some(way)) if at.is_none() => DragEnd::By(way),
        _ => return Err(Error::refused("Give either endTarget, with or without at, or by.")),
    };
    cx.show_page();
    cx.act(&page, page.elements.drag(&from, end, cx.timeouts().action())).await.map(drop)
}
