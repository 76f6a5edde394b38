//! Going to pages.

use browser_driver::Destination;
use forge_primitives::{Upstream, catalogue::Navigate};

use super::{Context, Nothing};
use crate::{Error, answer::code::Step, caller::check_url, error::Result, url_pattern::destination_of};

/// The hosts besides `localhost` that upstream, from 0.0.86 on, takes to have no TLS.
const LOCAL_HOSTS: [&str; 3] = ["127.0.0.1", "0.0.0.0", "[::1]"];

/// Opens the address that the caller gave in the current tab.
pub(super) async fn open_address(cx: &mut Context<'_>, given: &str) -> Result<()> {
    let is_local = cx.caller.follows(Upstream::V0_0_86) && LOCAL_HOSTS.iter().any(|host| given.starts_with(host));
    let scheme = if is_local { "http://" } else { "" };
    go_to(cx, &check_url(&format!("{scheme}{given}"), &cx.caller.files)?).await
}

/// Reports a destination that the session's policies do not admit. `consequence` ends the refusal.
pub(super) fn blocked_by_policy(cx: &Context<'_>, to: &Destination, consequence: &str) -> Error {
    let request = cx.caller.redact(to.to_string());
    cx.session.trail(cx.caller).add_blocked(&request, "allow");
    cx.session.note(format!("The policy blocked {request}: it is not among the origins that are allowed."));
    Error::Refused(format!("The policy does not allow {request}, so {consequence}."))
}

/// Opens a checked URL in the current tab.
pub(super) async fn go_to(cx: &mut Context<'_>, url: &str) -> Result<()> {
    if let Some(to) = destination_of(url).filter(|to| !cx.live.config.policies.admit(to)) {
        return Err(blocked_by_policy(cx, &to, "the tab stays where it is"));
    }
    let tab = cx.tab().await?;
    tab.page.dialogs.give_up_held_document();
    cx.show_page();
    cx.step(Step::Navigate(url));
    // As upstream does, the answer then shows what has to be answered first.
    if tab.page.dialogs.modals().is_empty() {
        tab.page.network.forget_requests();
        tab.log.lock().restart_console(&tab.page);
        cx.act_in_passing(&tab.page, tab.page.navigation.navigate(url, cx.timeouts().navigation())).await?;
    } else {
        cx.session
            .note(format!("The tab did not go to {url}, because of its modal state. Handle that, and navigate again."));
    }
    Ok(())
}

pub(super) async fn navigate(cx: &mut Context<'_>, Navigate { url }: Navigate) -> Result<()> {
    open_address(cx, &url).await
}

pub(super) async fn back(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let page = cx.unblocked_page().await?;
    cx.show_page();
    cx.code("await page.goBack();");
    cx.act_in_passing(&page, page.navigation.go_back(cx.timeouts().navigation())).await.map(drop)
}
