//! Tabs, their size and media, and their dialogs.

use browser_driver::Size;
use forge_primitives::{
    Arguments,
    catalogue::{HandleDialog, Resize, TabAction as Action, Tabs},
};
use serde_json::Value;

use super::{Context, Nothing, Renderer, navigation, reply::headers, webmcp, whole};
use crate::{
    Error,
    answer::{code::literal, tab_rows},
    engine::native::{Tab, isolated_name, new_isolated_tab},
    error::Result,
};

pub(super) async fn manage(cx: &mut Context<'_>, Tabs { action, index, url, isolated_context }: Tabs) -> Result<()> {
    let isolated = isolated_name(isolated_context.as_deref());
    if isolated.is_some() && !matches!(action, Action::New) {
        cx.session
            .note("Ignored: isolatedContext, which only the action \"new\" takes. Indices count all tabs.".into());
    }
    if !matches!(action, Action::List) {
        cx.show_changes();
    }
    match action {
        Action::List => {
            cx.live.borrow_tabs(Vec::new()).await;
            cx.live.ready_tab().await?;
        }
        Action::New => {
            match isolated {
                Some(name) => new_isolated_tab(cx.live, name).await?,
                None => cx.live.new_tab().await?,
            };
            if let Some(url) = url.filter(|url| !url.is_empty()) {
                navigation::open_address(cx, &url).await?;
            }
        }
        Action::Close => tab_at(cx, index)?.page.close().await,
        Action::Select => {
            let page = tab_at(cx, Some(index.ok_or_else(|| Error::refused("Tab index is required"))?))?.page;
            // A popup shares its opener's window, where only the front tab is drawn. Headed, that would steal focus.
            if !page.context().options().has_windows {
                page.bring_to_front().await?;
            }
            let tab = cx.live.select(&page)?;
            if cx.renderer == Renderer::View {
                tab.log.lock().forget_shown();
            }
            webmcp::with_page_tools(cx, &page, async {}).await;
        }
    }
    cx.reply.shows_page_ids = true;
    list(cx).await;
    Ok(())
}

fn tab_at(cx: &Context<'_>, index: Option<f64>) -> Result<Tab> {
    let (tabs, current) = cx.live.tabs();
    let wanted = index.unwrap_or(current as f64);
    let found = tabs.into_iter().enumerate().find(|(at, _)| *at as f64 == wanted);
    let shown = index.map_or("undefined".to_owned(), |index| index.to_string());
    found.map(|(_, tab)| tab).ok_or_else(|| Error::Refused(format!("Tab {shown} not found")))
}

async fn list(cx: &mut Context<'_>) {
    let (tabs, current) = cx.live.tabs();
    cx.reply.results.extend(tab_rows(&headers(&tabs, current, None, cx.caller).await));
}

pub(super) async fn close(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    if let Some(tab) = cx.live.current_tab() {
        tab.page.close().await;
    }
    cx.code("await page.close()");
    cx.show_changes();
    list(cx).await;
    Ok(())
}

fn side(name: &str, pixels: f64) -> browser_driver::Result<u32> {
    u32::try_from(whole(&format!("viewportSize.{name}"), pixels)?).map_err(|_| browser_driver::Error::Protocol {
        method: "Emulation.setDeviceMetricsOverride".into(),
        message: "Screen width and height values must be positive, not greater than 10000000".into(),
    })
}

pub(super) async fn resize(cx: &mut Context<'_>, Resize { width, height }: Resize) -> Result<()> {
    let page = cx.page().await?;
    let width = side("width", width)?;
    let height = side("height", height)?;
    cx.code(format!("await page.setViewportSize({{ width: {width}, height: {height} }});"));
    cx.act_briefly(&page, page.emulation.set_viewport(Size { width, height })).await.map(drop)
}

/// An absent feature stays as it is, and a null one is cleared.
pub(super) async fn emulate_media(cx: &mut Context<'_>, mut changes: Arguments) -> Result<()> {
    let page = cx.page().await?;
    let mut media = page.emulation.media();
    let features = [
        ("media", &mut media.media),
        ("colorScheme", &mut media.color_scheme),
        ("reducedMotion", &mut media.reduced_motion),
        ("forcedColors", &mut media.forced_colors),
        ("contrast", &mut media.contrast),
    ];
    changes.retain(|name, _| features.iter().any(|(known, _)| known == name));
    if changes.is_empty() {
        return Err(Error::Reported("Error: Specify at least one media feature to emulate.".into()));
    }
    for (name, feature) in features {
        if let Some(value) = changes.get(name) {
            *feature = value.as_str().map(str::to_owned);
        }
    }
    cx.code(format!("await page.emulateMedia({});", literal(&Value::Object(changes), true)));
    cx.act_briefly(&page, page.emulation.set_media(media)).await.map(drop)
}

pub(super) async fn handle_dialog(
    cx: &mut Context<'_>,
    HandleDialog { accept, prompt_text }: HandleDialog,
) -> Result<()> {
    let page = cx.page_with_modal(true).await?;
    cx.act(&page, page.dialogs.answer_dialog(accept, prompt_text.as_deref())).await.map(drop)
}
