//! `browser_wait`: until something shows, or until the page is quiet.

use std::time::Duration;

use browser_driver::{Page, SettleMode};
use forge_primitives::catalogue::Wait;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};

use super::{trouble::work_of, within};
use crate::{Error, engine::native::Tab, error::Result, tools::Context, url_pattern::AwaitedUrl};

const USUAL_LIMIT_MS: f64 = 30_000.0;
const LONGEST_LIMIT_MS: f64 = 600_000.0;
const POLL: Duration = Duration::from_millis(50);
/// After each check the page is left alone for this many times as long as the check took.
const REST_FACTOR: u32 = 3;
/// A page with no sign of work is quiet once it has not changed for the first time. One that keeps changing, as a
/// clock does, is quiet after the second.
const QUIET_TIME: Duration = Duration::from_millis(500);
const RESTLESS_TIME: Duration = Duration::from_secs(5);

enum Condition<'a> {
    /// Whether the text is to show, and the element that it is sought in.
    Text(&'a str, bool, Option<&'a str>),
    Visible(&'a str),
    Address(AwaitedUrl<'a>),
}

fn conditions_of(wait: &Wait) -> Result<Vec<Condition<'_>>> {
    fn given(text: &Option<String>) -> Option<&str> {
        text.as_deref().filter(|text| !text.trim().is_empty())
    }
    let target = given(&wait.target);
    let texts = [(&wait.text, true), (&wait.text_gone, false)].into_iter();
    let mut all: Vec<_> =
        texts.filter_map(|(text, shows)| Some(Condition::Text(given(text)?, shows, target))).collect();
    if all.is_empty() {
        all.extend(target.map(Condition::Visible));
    }
    if let Some(url) = given(&wait.url) {
        all.push(Condition::Address(AwaitedUrl::new(url)?));
    }
    Ok(all)
}

impl Condition<'_> {
    fn words(&self) -> String {
        match self {
            Self::Text(text, true, _) => format!("{} to show", Value::from(*text)),
            Self::Text(text, false, _) => format!("{} to go", Value::from(*text)),
            Self::Visible(target) => format!("{target} to show"),
            Self::Address(url) => format!("the address {}", url.pattern),
        }
    }

    async fn holds(&self, page: &Page) -> browser_driver::Result<bool> {
        use browser_driver::Error::{NoMatch, UnknownRef};
        let element = async |text| match page.locator.unworded_target(text).await {
            Err(NoMatch(_)) => Ok(None),
            // The element of a ref never comes back, so only its going can be waited for.
            Err(UnknownRef(_)) if matches!(self, Self::Text(_, false, _)) => Ok(None),
            found => found.map(Some),
        };
        match *self {
            Self::Text(text, shows, None) => Ok(page.locator.shows_text(text, None).await? == shows),
            Self::Text(text, shows, Some(target)) => match element(target).await? {
                Some(target) => Ok(page.locator.shows_text(text, Some(&target)).await? == shows),
                None => Ok(!shows),
            },
            Self::Visible(target) => match element(target).await? {
                Some(target) => page.locator.has_visible_match(&target).await,
                None => Ok(false),
            },
            Self::Address(ref url) => Ok(url.matches(&page.url())),
        }
    }
}

pub(in crate::tools) async fn wait(cx: &mut Context<'_>, wait: Wait) -> Result<()> {
    let limit_ms = within("timeoutMs", wait.timeout_ms, 0.0..=LONGEST_LIMIT_MS)?
        .filter(|given| *given > 0.0)
        .unwrap_or(USUAL_LIMIT_MS);
    let conditions = conditions_of(&wait)?;
    let page = cx.unblocked_page().await?;
    let tab = cx.tab().await?;
    cx.show_page();
    let waiting =
        async { if conditions.is_empty() { until_quiet(cx, &tab).await } else { until_any(&page, &conditions).await } };
    let deadline = Instant::now() + Duration::from_secs_f64(limit_ms / 1000.0);
    match timeout_at(deadline, page.dialogs.unless_modal(waiting)).await {
        Ok(Some(Ok(words))) => {
            // What came with it may take another frame to be drawn.
            cx.act_with(
                &page,
                Some(SettleMode::Glance),
                page.navigation.wait_for_load(false, false, cx.timeouts().navigation()),
            )
            .await?;
            cx.result(format!("Waited for {words}."));
            Ok(())
        }
        Ok(Some(Err(error))) => Err(error),
        Ok(None) => Err(Error::Reported("Error: The wait ended early, because of the modal state.".into())),
        Err(_) => {
            cx.check_responsive(&page).await?;
            let wanted: Vec<_> = conditions.iter().map(Condition::words).collect();
            let wanted = if wanted.is_empty() { "the page to be quiet".into() } else { wanted.join(", or ") };
            Err(Error::Reported(format!("TimeoutError: Waited {limit_ms} ms in vain for {wanted}.")))
        }
    }
}

async fn until_any(page: &Page, conditions: &[Condition<'_>]) -> Result<String> {
    loop {
        let began = Instant::now();
        for condition in conditions {
            match condition.holds(page).await {
                Ok(true) => return Ok(condition.words()),
                Ok(false) | Err(browser_driver::Error::DocumentGone) => {}
                Err(error) => return Err(error.into()),
            }
        }
        sleep(POLL.max(began.elapsed() * REST_FACTOR).min(QUIET_TIME)).await;
    }
}

async fn until_quiet(cx: &Context<'_>, tab: &Tab) -> Result<String> {
    let mut last_busy = Instant::now();
    let mut last_change = Instant::now();
    loop {
        let began = Instant::now();
        let look = cx.look_or_fail(tab).await?;
        if tab.page.is_navigating() || !work_of(&tab.page, look.busy).is_empty() {
            last_busy = Instant::now();
        }
        if look.has_changed {
            last_change = Instant::now();
        }
        if began >= last_change.max(last_busy) + QUIET_TIME {
            return Ok("the page to be quiet".into());
        }
        if began >= last_busy + RESTLESS_TIME {
            return Ok("the page to have no work under way. It keeps changing by itself".into());
        }
        sleep((2 * POLL).max(began.elapsed() * REST_FACTOR).min(QUIET_TIME)).await;
    }
}
