//! The mouse by coordinates, for agents that work from screenshots.

use std::time::Duration;

use browser_driver::{Button, Click};
use forge_primitives::catalogue::{MouseClick, MouseDrag, MouseMove, MouseWheel, WithButton};
use serde_json::{Value, json};

use super::{Context, whole};
use crate::{Error, answer::code::literal, error::Result};

/// The options that were given, as a literal.
fn given(mut options: Value) -> Option<String> {
    let fields = options.as_object_mut()?;
    fields.retain(|_, value| !value.is_null());
    (!fields.is_empty()).then(|| literal(&options, false))
}

pub(super) async fn move_to(cx: &mut Context<'_>, MouseMove { x, y }: MouseMove) -> Result<()> {
    let page = cx.page().await?;
    cx.code(format!("// Move mouse to ({x}, {y})\nawait page.mouse.move({x}, {y});"));
    cx.act_briefly(&page, page.input.mouse_move(x, y)).await.map(drop)
}

fn checked_count(clicks: f64) -> Result<u8> {
    let clicks = whole("clickCount", clicks).map_err(|fraction| Error::refused(fraction.to_string()))?;
    u8::try_from(clicks).map_err(|_| Error::Argument(format!("clickCount: it is between 0 and {}", u8::MAX)))
}

pub(super) async fn click(
    cx: &mut Context<'_>,
    MouseClick { x, y, button, click_count, delay }: MouseClick<Button>,
) -> Result<()> {
    let page = cx.page().await?;
    let click_count = click_count.map(checked_count).transpose()?;
    let options = given(json!({ "button": button, "clickCount": click_count, "delay": delay }))
        .map(|options| format!(", {options}"));
    cx.show_page();
    cx.code(format!(
        "// Click mouse at coordinates ({x}, {y})\nawait page.mouse.click({x}, {y}{});",
        options.unwrap_or_default()
    ));
    let delay = Duration::try_from_secs_f64(delay.unwrap_or_default() / 1000.0).unwrap_or_default();
    let click = Click {
        button: button.unwrap_or_default(),
        count: click_count.unwrap_or(1).into(),
        modifiers: Vec::new(),
        delay,
    };
    cx.act(&page, page.input.mouse_click(x, y, &click)).await.map(drop)
}

pub(super) async fn drag(cx: &mut Context<'_>, MouseDrag { start_x, start_y, end_x, end_y }: MouseDrag) -> Result<()> {
    let page = cx.page().await?;
    cx.show_page();
    cx.code(format!("// Drag mouse from ({start_x}, {start_y}) to ({end_x}, {end_y})"));
    for call in [&format!("move({start_x}, {start_y})"), "down()", &format!("move({end_x}, {end_y})"), "up()"] {
        cx.code(format!("await page.mouse.{call};"));
    }
    let dragging = async {
        page.input.mouse_move(start_x, start_y).await?;
        page.input.mouse_down(Button::Left).await?;
        page.input.mouse_move(end_x, end_y).await?;
        page.input.mouse_up(Button::Left).await
    };
    cx.act(&page, dragging).await.map(drop)
}

pub(super) async fn button<const DOWN: bool>(
    cx: &mut Context<'_>,
    WithButton { button }: WithButton<Button>,
) -> Result<()> {
    let page = cx.page().await?;
    let way = if DOWN { "down" } else { "up" };
    cx.code(format!(
        "// Press mouse {way}\nawait page.mouse.{way}({});",
        given(json!({ "button": button })).unwrap_or_default()
    ));
    let button = button.unwrap_or_default();
    cx.act_briefly(&page, async {
        if DOWN { page.input.mouse_down(button).await } else { page.input.mouse_up(button).await }
    })
    .await
    .map(drop)
}

pub(super) async fn wheel(cx: &mut Context<'_>, MouseWheel { delta_x, delta_y }: MouseWheel) -> Result<()> {
    let page = cx.page().await?;
    cx.code(format!("// Scroll mouse wheel\nawait page.mouse.wheel({delta_x}, {delta_y});"));
    cx.act_briefly(&page, page.input.mouse_wheel(delta_x, delta_y)).await.map(drop)
}
