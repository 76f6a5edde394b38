//! Clicking, hovering and dragging elements.

use browser_driver::{Button, Click};
use forge_primitives::catalogue::{self, Drag, OnElement};

use super::Context;
use crate::{Error, answer::code::Step, error::Result};

pub(super) async fn click(cx: &mut Context<'_>, arguments: catalogue::Click<Button>) -> Result<()> {
    let (page, target) = cx.page_and_target(&arguments.target).await?;
    let click = Click {
        button: arguments.button.unwrap_or_default(),
        count: if arguments.double_click == Some(true) { 2 } else { 1 },
        modifiers: arguments.modifiers.unwrap_or_default(),
        ..Click::default()
    };
    cx.show_page();
    cx.step(Step::Click(&target.code, &click));
    cx.act(&page, page.elements.click(&target, &click, cx.timeouts().action())).await.map(drop)
}

pub(super) async fn hover(cx: &mut Context<'_>, OnElement { target, .. }: OnElement) -> Result<()> {
    let (page, target) = cx.page_and_target(&target).await?;
    cx.show_page();
    cx.step(Step::Hover(&target.code));
    cx.act_briefly(&page, page.elements.hover(&target, cx.timeouts().action())).await.map(drop)
}

pub(super) async fn drag(cx: &mut Context<'_>, Drag { start_target, end_target, .. }: Drag) -> Result<()> {
    let page = cx.page().await?;
    // Of this tool alone, upstream words a selector that does not parse without the name of a call.
    let without_call = |error| match error {
        Error::Browser(browser_driver::Error::Script(text) | browser_driver::Error::Ambiguous(text)) => {
            Error::Refused(text)
        }
        other => other,
    };
    let from = cx.target(&page, &start_target).await.map_err(without_call)?;
    let to = cx.target(&page, &end_target).await.map_err(without_call)?;
    cx.show_page();
    cx.code(format!("await page.{}.dragTo(page.{});", from.locator, to.locator));
    cx.act(&page, page.elements.drag(&from, &to, cx.timeouts().action())).await.map(drop)
}
