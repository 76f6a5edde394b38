//! Going to pages.

use forge_primitives::Upstream;

use super::{Context, Nothing, arguments};
use crate::{Error, answer::code::Step, caller::check_url, error::Result, fence::Event, url_pattern::destination_of};

/// The hosts besides `localhost` that upstream, from 0.0.86 on, takes to have no TLS.
const LOCAL_HOSTS: [&str; 3] = ["127.0.0.1", "0.0.0.0", "[::1]"];

arguments! {
    Navigate { url: String }
}

impl Context<'_> {
    /// Opens the address that the caller gave in the current tab.
    pub async fn open_address(&mut self, given: &str) -> Result<()> {
        let is_local = self.caller.follows(Upstream::V0_0_86) && LOCAL_HOSTS.iter().any(|host| given.starts_with(host));
        let scheme = if is_local { "http://" } else { "" };
        self.go_to(&check_url(&format!("{scheme}{given}"), &self.caller.files)?).await
    }

    /// Opens a checked URL in the current tab.
    pub async fn go_to(&mut self, url: &str) -> Result<()> {
        if let Some(to) = destination_of(url).filter(|to| !self.live.config.policies.admit(to)) {
            let request = self.caller.redact(to.to_string());
            self.session.audit(self.caller, Event::Blocked { request: &request, by: "allow" });
            self.session.note(format!("The policy blocked {request}: it is not among the origins that are allowed."));
            return Err(Error::Refused(format!("The policy does not allow {request}, so the tab stays where it is.")));
        }
        let tab = self.tab().await?;
        tab.page.give_up_held_document();
        self.show_page();
        self.step(Step::Navigate(url));
        // As upstream does, the answer then shows what has to be answered first.
        if tab.page.modals().is_empty() {
            tab.page.forget_requests();
            tab.log.lock().restart_console(&tab.page);
            self.act_in_passing(&tab.page, tab.page.navigate(url, self.timeouts().navigation())).await?;
        } else {
            self.session.note(format!(
                "The tab did not go to {url}, because of its modal state. Handle that, and navigate again."
            ));
        }
        Ok(())
    }
}

pub(super) async fn navigate(cx: &mut Context<'_>, Navigate { url }: Navigate) -> Result<()> {
    cx.open_address(&url).await
}

pub(super) async fn back(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let page = cx.unblocked_page().await?;
    cx.show_page();
    cx.code("await page.goBack();");
    cx.act_in_passing(&page, page.go_back(cx.timeouts().navigation())).await.map(drop)
}
