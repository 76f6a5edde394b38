//! Waiting for a time, a text, a URL, a load state or an element.

use std::time::Duration;

use browser_driver::Page;
use forge_primitives::{
    LoadState, Upstream,
    catalogue::{self, WaitUntil},
};
use futures_util::future::select_all;
use serde_json::Value;

use super::Context;
use crate::{Error, error::Result, url_pattern::AwaitedUrl};

const MAX_WAIT_SECONDS: f64 = 30.0;

/// A call of `browser_wait_for`.
#[derive(serde::Deserialize)]
pub(super) struct WaitFor(catalogue::WaitFor);

/// A text, and whether it is to be seen or to be gone.
#[derive(Clone, Copy)]
pub(crate) struct Condition<'a> {
    text: &'a str,
    is_visible: bool,
}

impl WaitFor {
    fn asked_seconds(&self) -> Option<f64> {
        self.0.time.filter(|time| *time != 0.0)
    }

    fn seconds(&self) -> Option<f64> {
        self.asked_seconds().map(|asked| asked.min(MAX_WAIT_SECONDS))
    }

    /// `time`, as the limit of a wait for text.
    pub fn limit(&self) -> Option<Duration> {
        self.seconds().map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default())
    }

    /// What is waited for, `text` first.
    pub fn conditions(&self) -> Vec<Condition<'_>> {
        let given = [(&self.0.text, true), (&self.0.text_gone, false)].into_iter();
        let conditions = given.filter_map(|(text, is_visible)| Some(Condition { text: text.as_deref()?, is_visible }));
        conditions.filter(|condition| !condition.text.is_empty()).collect()
    }
}

impl Condition<'_> {
    /// The name of the argument that asks for this condition.
    pub fn argument(self) -> &'static str {
        if self.is_visible { "text" } else { "textGone" }
    }

    /// The Playwright call that waits for it, with `more` among its options.
    pub fn code(self, more: &str) -> String {
        let state = if self.is_visible { "visible" } else { "hidden" };
        format!("page.getByText({}).first().waitFor({{ state: '{state}'{more} }})", Value::from(self.text))
    }

    async fn holds(self, page: &Page, limit: Duration) -> Result<Self> {
        match page.dialogs.unless_modal(page.locator.wait_for_text(self.text, self.is_visible, limit)).await {
            // Upstream words this one timeout without the name of a call.
            Some(Err(timeout @ browser_driver::Error::Timeout { .. })) => {
                Err(Error::Reported(format!("TimeoutError: {timeout}")))
            }
            Some(waited) => Ok(waited.map(|()| self)?),
            None => Err(Error::Reported("Error: The wait ended early, because of the modal state.".into())),
        }
    }
}

pub(super) async fn wait_for(cx: &mut Context<'_>, wait: WaitFor) -> Result<()> {
    let conditions = wait.conditions();
    let waited_for = match (conditions.first(), wait.asked_seconds().zip(wait.seconds())) {
        (Some(_), _) if cx.caller.follows(Upstream::V0_0_86) => first_to_hold(cx, &wait).await?,
        (Some(first), _) => {
            sleep_then_each(cx, &wait).await?;
            first.text.to_owned()
        }
        (None, Some((asked, seconds))) => {
            sleep_then_each(cx, &wait).await?;
            let cut = format!(" (requested {asked}, maximum is {MAX_WAIT_SECONDS})");
            format!("{seconds} seconds{}", if asked == seconds { "" } else { &cut })
        }
        (None, None) => return Err(Error::refused("Either time, text or textGone must be provided")),
    };
    cx.check_responsive(&open_page(cx)?).await?;
    cx.result(format!("Waited for {waited_for}"));
    cx.show_page();
    Ok(())
}

fn open_page(cx: &Context<'_>) -> Result<Page> {
    Ok(cx.live.current_tab().ok_or_else(|| Error::refused("No open pages available."))?.page)
}

/// As 0.0.83 waits: for `time` to pass, then for `textGone`, then for `text`.
async fn sleep_then_each(cx: &mut Context<'_>, wait: &WaitFor) -> Result<()> {
    if let Some((seconds, duration)) = wait.seconds().zip(wait.limit()) {
        cx.code(format!("await new Promise(f => setTimeout(f, {seconds} * 1000));"));
        tokio::time::sleep(duration).await;
    }
    let page = open_page(cx)?;
    for condition in wait.conditions().into_iter().rev() {
        cx.code(format!("await {};", condition.code("")));
        condition.holds(&page, cx.timeouts().action()).await?;
    }
    Ok(())
}

/// As 0.0.86 waits: for whichever comes first, with `time` as the limit. Gives its text.
async fn first_to_hold(cx: &mut Context<'_>, wait: &WaitFor) -> Result<String> {
    let page = open_page(cx)?;
    let limit = wait.limit().unwrap_or(cx.timeouts().action());
    let waits = wait.conditions().into_iter().map(|condition| Box::pin(condition.holds(&page, limit)));
    let first = select_all(waits).await.0?;
    cx.code(format!("await {};", first.code("")));
    Ok(first.text.to_owned())
}

/// Waits for each condition that is given, in turn.
pub(super) async fn wait_until(cx: &mut Context<'_>, WaitUntil { ms, url, load, target }: WaitUntil) -> Result<()> {
    let page = cx.tab().await?.page;
    let limit = cx.timeouts().action();
    if let Some(ms) = ms {
        tokio::time::sleep(Duration::from_millis(ms)).await;
    }
    if let Some(pattern) = url {
        let awaited = AwaitedUrl::new(&pattern)?;
        cx.in_time(&page, page.navigation.wait_for_url(&pattern, |url| awaited.matches(url), limit)).await?;
    }
    if let Some(state) = load {
        let loading =
            page.navigation.wait_for_load(state != LoadState::Domcontentloaded, state == LoadState::Networkidle, limit);
        cx.in_time(&page, loading).await?;
    }
    if let Some(target) = cx.optional_target(&page, target).await? {
        cx.in_time(&page, page.locator.wait_until_visible(&target, limit)).await?;
    }
    Ok(())
}
